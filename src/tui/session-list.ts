/** The picker's state: the request, its rows, the selection and its preview, and the refresh behind them. */
import type { BrowseRequest, BrowseResult, SessionPreview } from "../app/browse.ts";
import type { Notice } from "../core/notice.ts";
import { DEFAULT_ROLES, ROLES } from "../core/turn.ts";
import type { SessionView } from "../sessions/result.ts";
import type { Progress, ServiceOptions } from "./service.ts";
import { getSearchClient, ServiceClient } from "./service-client.ts";

export type PickerRequest = Omit<BrowseRequest, "limit">;

export interface SessionRow {
  session: SessionView;
  /** The process whose search returned the session, and so has its hits. */
  client: ServiceClient;
}

/** More rows are loaded when the selection is within half a page of the last one. */
const PAGE_ROW_COUNT = 80;
/** Embedding a query takes longer than the interval between two keys, so it waits for a pause in typing. */
const SEMANTIC_DEBOUNCE_MS = 250;
const REFRESH_POLL_MS = 500;

export class SessionList {
  rows: SessionRow[] = [];
  selectedIndex = 0;
  /** Undefined until the first search has returned. */
  result?: BrowseResult;
  /** Until the selected row's preview arrives this is the previous one, which prevents flicker. */
  preview?: SessionPreview & { session: SessionView };
  searchError?: unknown;
  refreshError?: unknown;
  refreshNotes: Notice[] = [];
  isRefreshing = true;
  progress?: Progress;
  harnesses: string[] = [];
  /** Where transcripts were looked for. Set only if the history is empty. */
  searchedDirectories?: string[];
  /** While true, no search starts, so that the hits of the selected row stay valid. */
  private isPaused = false;
  onChange = (): void => {};

  readonly searchClient: ServiceClient;
  /** Refreshes the index, and runs every other write to it. */
  readonly writeClient: ServiceClient;
  private readonly semanticClient: ServiceClient;
  private resultRequest?: PickerRequest;
  private isStale = false;
  private runningSearch?: Promise<void>;
  private semanticTimer?: Timer;
  private isLoadingMore = false;
  private isLoadingPreview = false;

  constructor(
    public request: PickerRequest,
    options: ServiceOptions,
  ) {
    this.searchClient = getSearchClient(options);
    this.semanticClient = new ServiceClient(options);
    this.writeClient = new ServiceClient(options);
    this.reload();
    void this.waitForSearch().then(() => this.refreshIndex());
  }

  get selectedRow(): SessionRow | undefined {
    return this.rows[this.selectedIndex];
  }

  get isSearching(): boolean {
    return this.runningSearch !== undefined;
  }

  setRequest(changes: Partial<PickerRequest>): void {
    this.request = { ...this.request, ...changes };
    this.reload();
  }

  /** At most one search runs at a time, so the keys typed during a slow one cost one more search in all. */
  reload(): void {
    this.isStale = true;
    clearTimeout(this.semanticTimer);
    if (!this.isPaused) this.runningSearch ??= this.runSearches();
  }

  /** Resolves when `rows` answer the current request. */
  async waitForSearch(): Promise<void> {
    await this.runningSearch;
  }

  setPaused(isPaused: boolean): void {
    this.isPaused = isPaused;
    if (!isPaused && this.isStale) this.reload();
  }

  select(index: number): void {
    this.selectedIndex = Math.max(0, Math.min(index, this.rows.length - 1));
    void this.loadPreview();
    void this.loadMoreRows();
  }

  close(): void {
    this.isPaused = true;
    this.onChange = () => {};
    clearTimeout(this.semanticTimer);
    this.searchClient.kill();
    this.semanticClient.kill();
    this.writeClient.detach();
  }

  private async runSearches(): Promise<void> {
    while (this.isStale && !this.isPaused) {
      this.isStale = false;
      const { request } = this;
      const isRepeat = request === this.resultRequest;
      const limit = Math.max(
        PAGE_ROW_COUNT,
        isRepeat ? Math.max(this.rows.length, this.selectedIndex + PAGE_ROW_COUNT) : 0,
      );
      try {
        this.showResult(request, await this.searchClient.call("search", { ...request, limit, semantic: false }));
      } catch (error) {
        this.searchError = error;
        this.rows = [];
      }
      this.onChange();
    }
    this.runningSearch = undefined;
    void this.loadMoreRows();
  }

  /** A repeated request keeps a session that the user has selected. A new one selects the first row. */
  private showResult(request: PickerRequest, result: BrowseResult): void {
    const isSelectionKept = request === this.resultRequest && this.selectedIndex > 0;
    const selectedRef = this.selectedRow?.session.ref;
    const newIndex = result.sessions.findIndex(({ ref }) => ref === selectedRef);
    this.rows = result.sessions.map((session) => ({ session, client: this.searchClient }));
    this.result = result;
    this.resultRequest = request;
    this.searchError = undefined;
    const [firstSession] = result.sessions;
    if (!isSelectionKept && firstSession && result.firstPreview)
      this.preview = { session: firstSession, ...result.firstPreview };
    this.select(isSelectionKept ? (newIndex >= 0 ? newIndex : this.selectedIndex) : 0);
    if (!this.isStale && (request.semantic ?? result.canSearchByMeaning) && request.query.trim() !== "") {
      this.semanticTimer = setTimeout(() => void this.addSemanticRows(request), SEMANTIC_DEBOUNCE_MS);
    }
  }

  /** The rows down to the selected one stay where they are, and those below it take the order by words and meaning. */
  private async addSemanticRows(request: PickerRequest): Promise<void> {
    await this.mergeRows(this.semanticClient, request, PAGE_ROW_COUNT, () => this.selectedIndex + 1);
  }

  private async loadMoreRows(): Promise<void> {
    if (this.rows.length - this.selectedIndex >= PAGE_ROW_COUNT / 2) return;
    const client = this.rows.at(-1)?.client;
    if (!client || this.isLoadingMore || this.runningSearch || this.rows.length >= (this.result?.totalCount ?? 0))
      return;
    this.isLoadingMore = true;
    await this.mergeRows(client, this.request, 2 * this.rows.length, () => this.rows.length);
    this.isLoadingMore = false;
  }

  /** Searches with `client`, and replaces the rows after the first `getKeptCount()` with the other sessions found. */
  private async mergeRows(
    client: ServiceClient,
    request: PickerRequest,
    limit: number,
    getKeptCount: () => number,
  ): Promise<void> {
    const semantic = client === this.semanticClient ? request.semantic : false;
    try {
      const result = await client.call("search", { ...request, limit, semantic });
      if (request !== this.request) return;
      const keptRows = this.rows.slice(0, getKeptCount());
      const keptRefs = new Set(keptRows.map(({ session }) => session.ref));
      const newSessions = result.sessions.filter(({ ref }) => !keptRefs.has(ref));
      this.rows = [...keptRows, ...newSessions.map((session) => ({ session, client }))];
      this.result = { ...result, totalCount: Math.max(result.totalCount, this.rows.length) };
      void this.loadPreview();
    } catch (error) {
      if (request === this.request) this.searchError = error;
    }
    this.onChange();
  }

  private async loadPreview(): Promise<void> {
    if (this.isLoadingPreview) return;
    this.isLoadingPreview = true;
    for (let row = this.selectedRow; row && row.session !== this.preview?.session; row = this.selectedRow) {
      const { session, client } = row;
      try {
        const preview = await client.call("getPreview", session.ref);
        // A search may have delivered the selected row's preview meanwhile.
        if (this.preview?.session !== this.selectedRow?.session) this.preview = { session, ...preview };
      } catch (error) {
        this.preview = { session, hits: [], turns: [] };
        this.searchError = error;
      }
      this.onChange();
    }
    this.isLoadingPreview = false;
  }

  /** Indexes the conversations first, and then tool output, which takes longer and is searched less often. */
  private async refreshIndex(): Promise<void> {
    let nextPollTime = 0;
    this.writeClient.onProgress = (progress) => {
      this.progress = progress;
      this.onChange();
      if (performance.now() < nextPollTime) return;
      nextPollTime = performance.now() + REFRESH_POLL_MS;
      this.reload();
    };
    try {
      for (const roles of [DEFAULT_ROLES, ROLES]) {
        this.harnesses = await this.searchClient.call("listHarnesses");
        this.refreshNotes.push(...(await this.writeClient.call("refreshIndex", roles)).notes);
        if (await this.searchClient.call("isSearchStale")) this.reload();
      }
      if (this.harnesses.length === 0)
        this.searchedDirectories = await this.searchClient.call("listTranscriptDirectories");
    } catch (error) {
      this.refreshError = error;
    }
    this.writeClient.onProgress = undefined;
    await this.waitForSearch();
    this.isRefreshing = false;
    this.progress = undefined;
    this.onChange();
  }
}
