/** Reads and removes the XML-like tags that harnesses put into message text. */

const XML_ENTITIES: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };

function stripTag(text: string, tag: string): string {
  const openingTag = `<${tag}>`;
  const closingTag = `</${tag}>`;
  let keptText = "";
  let offset = 0;
  for (let start = text.indexOf(openingTag); start >= 0; start = text.indexOf(openingTag, offset)) {
    const end = text.indexOf(closingTag, start);
    if (end < 0) break;
    keptText += text.slice(offset, start);
    offset = end + closingTag.length;
  }
  return offset === 0 ? text : (keptText + text.slice(offset)).trim();
}

/** Removes every `<tag>…</tag>`, with its content. An opening tag without a closing tag is ordinary text. */
export function stripTags(text: string, ...tags: string[]): string {
  return tags.reduce(stripTag, text);
}

/** Returns the content of the first `<tag>…</tag>`. */
export function getTagContent(text: string, tag: string): string | undefined {
  const openingTag = `<${tag}>`;
  const start = text.indexOf(openingTag);
  const end = start < 0 ? -1 : text.indexOf(`</${tag}>`, start);
  return end < 0 ? undefined : text.slice(start + openingTag.length, end);
}

/** Like `getTagContent`, for content that the harness escaped as XML. Returns "" if the tag is missing. */
export function getUnescapedTagContent(text: string, tag: string): string {
  const content = getTagContent(text, tag) ?? "";
  return content.replace(/&(?:lt|gt|quot|amp);/g, (entity) => XML_ENTITIES[entity] ?? entity).trim();
}

/** Ignores leading whitespace in `text`. */
export function startsWithAny(text: string, prefixes: readonly string[]): boolean {
  const trimmedText = text.trimStart();
  return prefixes.some((prefix) => trimmedText.startsWith(prefix));
}
