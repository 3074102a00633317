/** The picker's top-level view: routes keys to the search, the reader or a dialog, and draws the status lines. */
import { type KeyId, matchesKey, type TuiMouseEvent } from "@earendil-works/pi-tui";
import type { Notice } from "../core/notice.ts";
import { maskSecrets } from "../core/secrets.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { formatCount } from "../lib/text.ts";
import { formatError, formatNotices } from "../render/notices/index.ts";
import { createTextViewer, type DialogFactory, TextInput } from "./dialogs.ts";
import { formatKeyHelp } from "./key-help.ts";
import { fitToHeight, type KeyHint, renderKeyHints, renderRule, wrapLines } from "./lines.ts";
import { ListView } from "./list-view.ts";
import { READER_KEY_HINTS, Reader } from "./reader.ts";
import type { Screen, View } from "./screen.ts";
import { type ActionContext, type PickerChoice, SESSION_ACTIONS } from "./session-actions.ts";
import type { SessionList } from "./session-list.ts";
import { STYLE } from "./theme.ts";

const HEADER_HEIGHT = 2;
const MAX_MESSAGE_LINES = 3;
/** The empty state, the progress display and the rows' marks say the same. */
const HIDDEN_NOTICE_CODES: Notice["code"][] = [
  "app.noTranscripts",
  "search.toolOutputPending",
  "search.partialMatches",
];
/** The keys that act on the selected row. */
const ROW_KEYS: KeyId[] = ["right", "ctrl+o", ...SESSION_ACTIONS.map(({ key }) => key)];
const SEARCH_KEY_HINTS: KeyHint[] = [
  ["Enter", "resume"],
  ["→", "read"],
  ["Tab", "project"],
  ["Esc", "quit"],
  ["Shift+Tab", "harness"],
  ["^Y", "copy command"],
  ["F2", "rename"],
  ["^S", "star"],
  ["^E", "export"],
  ["^G", "hand over"],
  ["F1", "keys"],
];

export class Picker implements View, ActionContext {
  private readonly input: TextInput;
  private readonly listView: ListView;
  private reader?: Reader;
  private dialog?: View;
  /** The outcome of the last action, shown until the next key. */
  private message?: string;
  /** A key of `ROW_KEYS` that waits for the running search, and the keys after it, which are for the view that it opens. */
  private queuedKeys: string[] = [];
  private size = { width: 0, height: 0 };

  constructor(
    private readonly screen: Screen<PickerChoice>,
    readonly list: SessionList,
    readonly options: ActionContext["options"],
  ) {
    this.input = new TextInput(list.request.query, "Search your sessions");
    this.listView = new ListView(list, options);
    list.onChange = screen.requestRender;
  }

  copyToClipboard = (text: string): void => this.screen.copyToClipboard(text);

  choose = (choice: PickerChoice): void => this.screen.close(choice);

  closeReader = (): void => {
    this.reader = undefined;
    this.list.setPaused(false);
  };

  showDialog = <Answer>(createDialog: DialogFactory<Answer>): Promise<Answer | undefined> =>
    new Promise((resolve) => {
      this.dialog = createDialog((answer) => {
        this.dialog = undefined;
        resolve(answer);
      });
      this.screen.requestRender();
    });

  waitForTask = <Result>(message: string, task: Promise<Result>): Promise<Result> =>
    new Promise((resolve, reject) => {
      const dialog: View = {
        render: () => [STYLE.note(`${message}…`)],
        handleInput: (data) => {
          if (matchesKey(data, "escape")) this.dialog = undefined;
        },
      };
      this.dialog = dialog;
      this.screen.requestRender();
      task
        .then((result) => this.dialog === dialog && resolve(result), reject)
        .finally(() => {
          if (this.dialog === dialog) this.dialog = undefined;
        });
    });

  runTask = (task: () => Promise<string | undefined>): void => {
    task()
      .then(
        (message) => message && STYLE.accent(collapseWhitespace(message)),
        (error) => this.formatErrorLine(error),
      )
      .then((message) => {
        this.message = message ?? this.message;
        this.screen.requestRender();
      });
  };

  render(width: number, height: number): string[] {
    this.size = { width, height };
    const footer = renderKeyHints(this.reader ? READER_KEY_HINTS : SEARCH_KEY_HINTS, width);
    // These cover the last lines, so that the rows do not move when one appears.
    const bottomLines = this.dialog?.render(width, height) ?? [...this.renderMessage(width), footer];
    const lines =
      this.reader?.render(width, height - 1) ??
      this.renderSearch(width, height - 1, this.dialog ? 0 : bottomLines.length - 1);
    return [...fitToHeight(lines, height - bottomLines.length), ...bottomLines].slice(-height);
  }

  handleInput(data: string): void {
    // The right arrow opens the reader only at the end of the query.
    if (
      matchesKey(data, "right") &&
      !this.dialog &&
      !this.reader &&
      this.queuedKeys.length === 0 &&
      this.moveCursor(data)
    )
      return;
    if (matchesKey(data, "escape")) this.queuedKeys = [];
    if (this.queuedKeys.length > 0) this.queuedKeys.push(data);
    else if (this.list.isSearching && !this.dialog && ROW_KEYS.some((key) => matchesKey(data, key)))
      this.queueKey(data);
    else this.dispatchKey(data);
  }

  private queueKey(data: string): void {
    this.queuedKeys.push(data);
    this.runTask(async () => {
      await this.list.waitForSearch();
      const [firstKey, ...laterKeys] = this.queuedKeys.splice(0);
      if (firstKey) this.dispatchKey(firstKey);
      for (const key of laterKeys) this.handleInput(key);
      return undefined;
    });
  }

  private dispatchKey(data: string): void {
    const isKey = (...keys: KeyId[]): boolean => keys.some((key) => matchesKey(data, key));
    const action = SESSION_ACTIONS.find(({ key }) => isKey(key));
    this.message = undefined;
    if (this.dialog) this.dialog.handleInput(data);
    else if (isKey("f1")) void this.showDialog(createTextViewer("Keys", formatKeyHelp(this.reader !== undefined)));
    else if (action) this.runTask(() => this.runSessionAction(action));
    else if (this.reader && isKey("left", "escape", "q", "ctrl+o")) this.closeReader();
    else if (this.reader) this.reader.handleInput(data);
    else if (isKey("escape")) this.screen.close();
    else if (isKey("up", "ctrl+p")) this.moveSelection(-1);
    else if (isKey("down", "ctrl+n")) this.moveSelection(1);
    else if (isKey("pageUp")) this.moveSelection(-this.listView.listHeight);
    else if (isKey("pageDown")) this.moveSelection(this.listView.listHeight);
    else if (isKey("tab")) this.toggleProjectFilter();
    else if (isKey("shift+tab")) this.selectNextHarness();
    else if (isKey("ctrl+o", "right")) this.openReader();
    else this.editQuery(data);
  }

  handleMouse(event: TuiMouseEvent): void {
    if (this.dialog) return;
    const { listView, list, reader } = this;
    const rowIndex = event.y - HEADER_HEIGHT;
    if (reader) reader.handleMouse(event);
    else if (event.wheelDelta) this.moveSelection(event.wheelDelta);
    else if (rowIndex >= 0 && rowIndex < listView.listHeight && event.x < listView.listWidth) {
      list.select(listView.scrollOffset + rowIndex);
    }
  }

  /** Keys that are typed ahead of a search apply to its rows. */
  private moveSelection(rowCount: number): void {
    this.runTask(async () => {
      if (this.list.isSearching) await this.list.waitForSearch();
      this.list.select(this.list.selectedIndex + rowCount);
      return undefined;
    });
  }

  /** Returns false if the cursor could not move. */
  private moveCursor(data: string): boolean {
    const renderInput = (): string => this.input.render(this.size.width).join();
    const previousLine = renderInput();
    this.input.handleInput(data);
    return renderInput() !== previousLine;
  }

  private editQuery(data: string): void {
    this.input.handleInput(data);
    const { query: previousQuery, regex } = this.list.request;
    // Only in a regular expression does a space at either end change the results.
    const query = regex ? this.input.getValue() : this.input.getValue().trim();
    if (query !== previousQuery) this.list.setRequest({ query });
  }

  private toggleProjectFilter(): void {
    const { filters } = this.list.request;
    const isFiltered = Boolean(filters.here || filters.project);
    this.list.setRequest({ filters: { ...filters, here: !isFiltered, project: undefined } });
  }

  /** After the last harness comes no filter. */
  private selectNextHarness(): void {
    const { harnesses, request } = this.list;
    const nextHarness = harnesses[harnesses.indexOf(request.filters.harnesses?.[0] ?? "") + 1];
    this.list.setRequest({ filters: { ...request.filters, harnesses: nextHarness ? [nextHarness] : [] } });
  }

  private openReader(): void {
    const row = this.list.selectedRow;
    if (!row) return;
    this.list.setPaused(true);
    this.reader = new Reader(row, this, this.size.width, this.size.height - 1);
  }

  private async runSessionAction(action: (typeof SESSION_ACTIONS)[number]): Promise<string | undefined> {
    if (this.options.isDemo && !action.isAllowedInDemo) return "not in the demo, whose sessions are fictional";
    const row = this.reader?.row ?? this.list.selectedRow;
    return row && action.run(this, row.session);
  }

  private renderSearch(width: number, height: number, coveredLineCount: number): string[] {
    const { result, searchError, progress } = this.list;
    const progressText = progress ? `${progress.step} ${Math.floor(100 * progress.fraction)}% · ` : "";
    const status = STYLE.dim(progressText + (result && !searchError ? formatCount(result.totalCount, "session") : ""));
    this.input.focused = this.dialog === undefined;
    const inputLine = this.input.render(width - Bun.stringWidth(status) - 1).join();
    return [
      `${inputLine} ${status}`,
      renderRule(this.formatFilters(), width),
      ...this.listView.render(width, height - HEADER_HEIGHT, coveredLineCount),
    ];
  }

  private formatFilters(): string {
    const { here, project, harnesses = [], roles = [], includeSelf: _, ...otherFilters } = this.list.request.filters;
    const projectText = here ? "this project" : project;
    const otherTexts = Object.entries(otherFilters).map(
      ([name, value]) => value && (value === true ? name : `${name} ${value}`),
    );
    const formatFilter = (text: string): string => STYLE.bold(STYLE.accent(collapseWhitespace(text)));
    return [
      projectText ? formatFilter(projectText) : STYLE.dim("all projects"),
      harnesses.length > 0 ? formatFilter(harnesses.join()) : STYLE.dim("all harnesses"),
      ...[roles.join(), ...otherTexts].flatMap((text) => (text ? formatFilter(text) : [])),
    ].join(STYLE.dim(" · "));
  }

  private formatErrorLine(error: unknown): string {
    return STYLE.error(collapseWhitespace(maskSecrets(formatError(error, this.options.hints))));
  }

  private renderMessage(width: number): string[] {
    const { result, searchError, refreshError, refreshNotes } = this.list;
    const error = searchError ?? refreshError;
    const notices = [...(result?.notes ?? []), ...refreshNotes].filter(
      ({ code }) => !HIDDEN_NOTICE_CODES.includes(code),
    );
    const notes = [...new Set(formatNotices(notices, this.options.hints))].map((note) =>
      STYLE.note(collapseWhitespace(note)),
    );
    const listMessages = error ? [this.formatErrorLine(error)] : notes;
    const messages = this.message ? [this.message] : this.reader ? [] : listMessages;
    return messages.flatMap((message) => wrapLines(message, width)).slice(0, MAX_MESSAGE_LINES);
  }
}
