/**
 * Makes a transcript's Markdown safe to embed in a larger document, by parsing it and writing it again. The result has
 * no HTML, image, unsafe link, link definition or unclosed fence.
 */
import { isUnfitForParsing, PARSER_OPTIONS, SAFE_LINK } from "./untrusted-markdown.ts";

/** A React element of `Bun.markdown.react`, which serves as a syntax tree. */
interface Element {
  type: string;
  props: {
    children?: Node[];
    href?: string;
    src?: string;
    alt?: string;
    language?: string;
    align?: string;
    start?: number;
    checked?: boolean;
  };
}
type Node = Element | string;

/** Text without any of these cannot have such a construct, and is kept as it was typed. */
const RISKY_SYNTAX = /<|\][(:]|```|~~~/;
const INLINE_SYNTAX = /[\\`*[\]|]|~(?!\/)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w{1,32};)|!$/gu;
const BLOCK_MARKER = /^( *\d*)((?<=\d)[.)](?= |$)|(?<!\d)(?:[#>=]|[-+](?![\w])))/gm;
/** A backtick directly after either would join it, and expose the content of its code span. */
const BACKTICK_OR_URL_END = /(?:`|(?:www\.|:\/\/)\S{0,2000})$/;
const DELIMITERS: Record<string, string> = { em: "*", strong: "**", del: "~~" };
const ALIGNMENT_RULES: Record<string, string> = { left: ":--", center: ":-:", right: "--:" };
const BLOCK_TYPE = /^(?:p|h\d|pre|ul|ol|blockquote|table|hr)$/;

export function escapeMarkdown(text: string): string {
  // A backslash would not do for `<`: GitHub reads it as part of a preceding URL.
  return text.replace(INLINE_SYNTAX, "\\$&").replaceAll("<", "&lt;");
}

/** Returns a run of backticks that `text` does not contain. */
function createBacktickRun(text: string, minLength: number): string {
  const longestRun = text.matchAll(/`+/g).reduce((length, [run]) => Math.max(length, run.length), 0);
  return "`".repeat(Math.max(minLength, longestRun + 1));
}

export function renderCodeBlock(text: string, language = ""): string {
  const fence = createBacktickRun(text, 3);
  return `${fence}${/^[\w+#.-]*$/.test(language) ? language : ""}\n${text}\n${fence}`;
}

const getChildren = (node: Node): Node[] => (typeof node === "string" ? [] : (node.props.children ?? []));
const isBlock = (node: Node): boolean => typeof node !== "string" && BLOCK_TYPE.test(node.type);

function renderLink(label: string, target: string): string {
  if (!SAFE_LINK.test(target)) return label || escapeMarkdown(target);
  const encodedTarget = target.replace(/[\s()<>\\`|]/g, (character) =>
    encodeURIComponent(character).replace("(", "%28").replace(")", "%29"),
  );
  return `[${label || escapeMarkdown(target)}](${encodedTarget})`;
}

function renderInlineElement(element: Element, isInTable: boolean): string {
  const { type, props } = element;
  if (type === "br") return "  \n";
  if (type === "img") return renderLink(escapeMarkdown(props.alt ?? ""), props.src ?? "");
  if (type === "code") {
    const code = getChildren(element).join("").replaceAll("\n", " ");
    const backticks = createBacktickRun(code, 1);
    const padding = /^`|`$|^ .*\S.* $/.test(code) ? " " : "";
    return backticks + padding + (isInTable ? code.replaceAll("|", "\\|") : code) + padding + backticks;
  }
  const content = renderInlines(getChildren(element), isInTable);
  const delimiter = DELIMITERS[type] ?? "";
  return type === "a" ? renderLink(content, props.href ?? "") : delimiter + content + delimiter;
}

function renderInlines(nodes: Node[], isInTable = false): string {
  const parts: string[] = [];
  // The parser splits text at every special character, whereas escaping depends on its neighbors.
  let pendingText = "";
  const flushText = (): void => {
    if (pendingText)
      parts.push(
        escapeMarkdown(pendingText).replace(BLOCK_MARKER, (match, prefix, marker, offset) =>
          offset === 0 && parts.length > 0 && !parts.at(-1)?.endsWith("\n") ? match : `${prefix}\\${marker}`,
        ),
      );
    pendingText = "";
  };
  for (const node of nodes) {
    if (typeof node === "string") {
      pendingText += node;
      continue;
    }
    flushText();
    const part = renderInlineElement(node, isInTable);
    parts.push(part.startsWith("`") && BACKTICK_OR_URL_END.test(parts.at(-1) ?? "") ? ` ${part}` : part);
  }
  flushText();
  return parts.join("");
}

function renderList({ type, props }: Element): string {
  const items = (props.children ?? []) as Element[];
  const isLoose = items.some((item) => getChildren(item).some((child) => (child as Element).type === "p"));
  const separator = isLoose ? "\n\n" : "\n";
  const itemTexts = items.map((item, index) => {
    const marker = type === "ol" ? `${(props.start ?? 1) + index}. ` : "- ";
    const checkbox = item.props.checked === undefined ? "" : `[${item.props.checked ? "x" : " "}] `;
    const content = renderBlocks(getChildren(item), separator);
    return marker + checkbox + content.replace(/\n(?=.)/g, `\n${" ".repeat(marker.length)}`);
  });
  return itemTexts.join(separator);
}

function renderTable(table: Element): string {
  const rows = getChildren(table).flatMap(getChildren).map(getChildren) as Element[][];
  const [headerCells = [], ...bodyRows] = rows.map((cells) =>
    cells.map((cell) => renderInlines(getChildren(cell), true)),
  );
  const rules = (rows[0] ?? []).map(({ props }) => ALIGNMENT_RULES[props.align ?? ""] ?? "---");
  return [headerCells, rules, ...bodyRows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function renderBlock(element: Element): string {
  const { type, props } = element;
  const children = getChildren(element);
  if (type === "pre") return renderCodeBlock(children.join("").replace(/\n$/, ""), props.language);
  if (type === "blockquote") return renderBlocks(children).replace(/^/gm, "> ");
  if (type === "ul" || type === "ol") return renderList(element);
  if (type === "table") return renderTable(element);
  if (type === "hr") return "***";
  if (type === "p") return renderInlines(children);
  return `${"#".repeat(Number(type.slice(1)))} ${renderInlines(children).replaceAll("\n", " ")}`;
}

/** An item of a tight list has inline nodes directly among its blocks. */
function renderBlocks(nodes: Node[], separator = "\n\n"): string {
  const groups: Node[][] = [];
  for (const [index, node] of nodes.entries()) {
    if (index === 0 || isBlock(node) || isBlock(nodes[index - 1] as Node)) groups.push([]);
    groups.at(-1)?.push(node);
  }
  return groups
    .map((group) => (isBlock(group[0] as Node) ? renderBlock(group[0] as Element) : renderInlines(group)))
    .join(separator);
}

export function toSafeMarkdown(text: string): string {
  if (isUnfitForParsing(text)) return renderCodeBlock(text);
  if (!RISKY_SYNTAX.test(text)) return text;
  return renderBlocks(getChildren(Bun.markdown.react(text, undefined, PARSER_OPTIONS) as unknown as Element));
}
