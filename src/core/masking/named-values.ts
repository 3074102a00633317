/** Masks the value that follows a secret's name, in configuration, code, commands and prose. */
import { classifyName, type SecretName, splitName } from "./names.ts";
import { isCodeExpression, isNonSecretValue, isPasswordLike, isRandomToken, MASK } from "./values.ts";

/** Every name that `classifyName` accepts contains one of these. */
const NAME_FRAGMENT = /pass|pw|psk|secret|token|key|auth|cred|salt|pepper|session|cookie|(?:pat|sid)(?![a-z])/gi;
const NAME_CHARACTER = /[\w.-]/;
const MAX_NAME_CHARS = 64;
/** A value is classified by this many characters, so that rejecting one takes constant time. */
const MAX_CLASSIFIED_CHARS = 256;

/** From the end of a name (its closing quote, subscript, bold marker or declared type) through the operator. */
const ASSIGNMENT =
  /(?:\\?["'`]\]?|\*\*|: ?[\w&[\]<>|? ]{1,30}?(?= ?= ?["'])| string(?= =))?([ \t]{0,20}(?::=|=>|:-|[:=])(?![:=])(?:\*\* )?[ \t]{0,20})/iy;
/** Syntax in which the next literal is certainly the name's value: a default, an XML element, a name and value pair. */
const DIRECT_CONNECTOR =
  /["']?\]?\)? (?:\|\||\?\?|\?:|(?<=[\])] )or) (?=["'`])|(?:["']?|<\/key>\s{0,40}<string)>(?=[^\s<]{1,256}<\/)| :?= (?:\[\]byte|Buffer\.from|SecretStr)\((?=["'])|["']?[,\s]\s{0,40}["']?value["']?(?:: ?| ?= ?)|["'] \{[^{}]{0,200}?\bdefault {1,20}= |: [>|][-+]?\n[ \t]{1,40}|["']? --(?:body|value|secret-string)[ =]|["'](?<=(?:getenv|env(?:iron)?\.(?:get|fetch)|env|define)\(["']\w{1,64}["']), ?(?:default=)?(?=["'])/iy;
/** Syntax in which the next word may be the value: prose, an argument, a comparison, a table cell, the next line. */
const INDIRECT_CONNECTOR =
  /["'`*]{0,2}(?: (?:for|of|on) [^\n:]{1,60}?(?::| is)| (?:is|was|to)(?: now)?:?| ?[,|→]| ?[!=]==?| -|:|\)\.\w{1,12}\(|\((?=["'])|(?=[ \t]))\s{0,40}\*{0,2}/iy;
const OPENING_QUOTE = /[bfru@]?("""|'''|\\?["'`])/y;
/** Ends where the next assignment of a list begins, so that its name is classified too. */
const BARE_VALUE = /[^\s"'`,;=](?:(?![,;&]\w{1,40}=|(?<=\()\w{1,40}=|<\/)[^\s"'`]){0,255}/y;
const REST_OF_WORD = /[^\s"'`]*/y;

/** Marks a label or a validation message, as in `password: "Must have 8 characters"`. */
const MESSAGE_WORD = /(?:^|\s)(?:passwords?|secrets?|required|must|invalid|enter|characters)(?:\s|\W*$)/i;

interface Candidate {
  start: number;
  end: number;
  text: string;
  isQuoted: boolean;
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** Returns the offset of the closing `quote`, of the line's end, or `limit`, whichever is first. */
function findStringEnd(text: string, start: number, quote: string, limit: number): number {
  let end = start;
  while (end < limit && text[end] !== "\n" && !text.startsWith(quote, end)) end += text[end] === "\\" ? 2 : 1;
  return Math.min(end, limit);
}

/** Reads the quoted or bare value at `offset`: up to MAX_CLASSIFIED_CHARS of it, or all if `isWhole` is set. */
function readValue(text: string, offset: number, isWhole = false): Candidate {
  const opening = matchAt(OPENING_QUOTE, text, offset);
  if (opening) {
    const start = offset + opening[0].length;
    const limit = isWhole ? text.length : Math.min(text.length, start + MAX_CLASSIFIED_CHARS);
    const end = findStringEnd(text, start, opening[1] ?? "", limit);
    return { start, end, text: text.slice(start, end), isQuoted: true };
  }
  let value = matchAt(BARE_VALUE, text, offset)?.[0] ?? "";
  if (isWhole && value.length === MAX_CLASSIFIED_CHARS) value = matchAt(REST_OF_WORD, text, offset)?.[0] ?? value;
  return { start: offset, end: offset + value.length, text: value, isQuoted: false };
}

const trimPunctuation = (value: string): string => value.replace(/(?:[.,;:)}\]*]|\\n){1,8}$/, "");

/** The test for a value that only weak evidence connects to a secret. */
function looksLikeSecret({ kind }: SecretName, value: string): boolean {
  return kind === "password" ? isPasswordLike(value) : isRandomToken(value);
}

/** Whether an unquoted value is a variable, a type or the start of a sentence. `nextText` follows the value. */
function isIdentifierOrProse(name: string, operator: string, value: string, nextText: string): boolean {
  const identifier = trimPunctuation(value);
  if (!/^[&*@$]?[A-Za-z_]+[?!]?$/.test(identifier) || isRandomToken(identifier)) return false;
  const isTerminated = /[,;)}]/.test(value) || /^ [|=?{}]/.test(nextText);
  const isProse = operator.startsWith(":") && /^[A-Z]?[a-z]+$/.test(identifier) && /^ [A-Za-z]/.test(nextText);
  if (isTerminated || isProse || identifier.toLowerCase() === name.toLowerCase()) return true;
  // An unquoted YAML value may be any word, but a type name is PascalCase.
  if (operator.trim() === ":" && !/^[A-Z]/.test(identifier)) return false;
  const isSnakeOrCamelCase = operator.includes(" ") && /^[a-z_]/.test(identifier) && splitName(identifier).length > 1;
  return isSnakeOrCamelCase || classifyName(identifier, "") !== undefined;
}

/** Whether the literal that is directly assigned to `name` is a secret. */
function isAssignedSecret(name: string, secretName: SecretName, { text: value, isQuoted }: Candidate): boolean {
  const isEnvironmentVariable = /^[A-Z\d]+(?:_[A-Z\d]+)+$/.test(name);
  const trimmedValue = isQuoted ? value : trimPunctuation(value);
  if (secretName.kind === "ambiguous") {
    // Under a bare `key` or `session`, a hash or UUID is usually an identifier.
    const allowsHex = splitName(name).length > 1 || /^(?:auth|salt)/i.test(name);
    if (/auth$/i.test(name) && isPasswordLike(/^\w+:(.*)/.exec(trimmedValue)?.[1] ?? "")) return true;
    return isRandomToken(trimmedValue) && (allowsHex || /[a-z\d][A-Z]/.test(trimmedValue));
  }
  if (secretName.isUncertain && !/^[A-Z\d_]+_(?:PASS|PWD?)$/.test(name)) {
    return looksLikeSecret(secretName, trimmedValue);
  }
  if (secretName.kind === "password") {
    return value.length >= 3 && !MESSAGE_WORD.test(value);
  }
  if (value.length < 6 || /\s/.test(value) || /^[\d.,_]{1,11}\W*$|^[a-z]+(?:\.[a-z]+)+$/.test(value)) return false;
  return /\d/.test(value) || value.length >= (isQuoted || isEnvironmentVariable ? 12 : 20);
}

/** Returns the offset of the secret that follows the name at `text[start..end)`, if there is one. */
function findSecretOffset(text: string, start: number, end: number): number | undefined {
  const name = text.slice(start, end);
  const precedingText = text.slice(Math.max(0, start - 16), start);
  // A hexadecimal `key` in a query string is an API key.
  const precedingWord = /[?&]$/.test(precedingText) ? "api" : (/(\w+) $/.exec(precedingText)?.[1] ?? "");
  const secretName = classifyName(name, precedingWord);
  if (!secretName) return undefined;

  for (const connector of [DIRECT_CONNECTOR, ASSIGNMENT, INDIRECT_CONNECTOR]) {
    const match = matchAt(connector, text, end);
    if (!match) continue;
    const offset = end + match[0].length;
    const candidate = readValue(text, offset);
    const { text: value, isQuoted } = candidate;
    if (value === "") continue;
    const operator = match[1] ?? "";
    const isShellVariable = (operator === "=" || operator === ":-") && name === name.toUpperCase();
    if (isNonSecretValue(value) || (!isQuoted && !isShellVariable && isCodeExpression(value))) return undefined;

    const nextText = text.slice(candidate.end, candidate.end + 4);
    let isSecret: boolean;
    if (connector === INDIRECT_CONNECTOR) {
      isSecret = isIndirectSecret(name, secretName, candidate, nextText);
    } else if (match[0] === ":" && !isQuoted) {
      // With no space, the colon may separate the parts of an ARN or a cache key.
      isSecret = !precedingText.endsWith(":") && looksLikeSecret(secretName, trimPunctuation(value));
    } else {
      const isCode = !isQuoted && !isShellVariable && isIdentifierOrProse(name, operator, value, nextText);
      // In `"password=" + value`, the quote ends the string that contains the name.
      isSecret = !isCode && !(isQuoted && /^[,;)+]/.test(value)) && isAssignedSecret(name, secretName, candidate);
    }
    return isSecret ? offset : undefined;
  }
  return undefined;
}

function isIndirectSecret(name: string, secretName: SecretName, candidate: Candidate, nextText: string): boolean {
  const value = candidate.isQuoted ? candidate.text : trimPunctuation(candidate.text);
  if (secretName.kind === "ambiguous") {
    const isKey = name.endsWith("_KEY") || (/key$/i.test(name) && /[a-z][A-Z]/.test(value));
    return isKey && isRandomToken(value) && !/[:/.]/.test(value);
  }
  if (secretName.isUncertain && splitName(name).length > 1 && !/(?:pass|pwd?)$/i.test(name)) return false;
  if (looksLikeSecret(secretName, value) || (name.startsWith("-") && isPasswordLike(value))) return true;
  // The argument of `--password` needs no particular form, unless it is prose about the option or a metavariable.
  const isPasswordOption = name.startsWith("-") && secretName.kind === "password" && !secretName.isUncertain;
  const isProse = /^(?:flag|option|argument|parameter)$|^[A-Z_]+$/.test(value) || /^ [a-z]/.test(nextText);
  return isPasswordOption && value.length >= 4 && !value.startsWith("-") && (candidate.isQuoted || !isProse);
}

export function maskNamedValues(text: string): string {
  let masked = "";
  let copiedEnd = 0;
  let scanOffset = 0;
  for (let match = matchAt(NAME_FRAGMENT, text, 0); match; match = matchAt(NAME_FRAGMENT, text, scanOffset)) {
    let start = match.index;
    let end = start + match[0].length;
    while (start > scanOffset && end - start < MAX_NAME_CHARS && NAME_CHARACTER.test(text[start - 1] ?? "")) start--;
    while (end - match.index < MAX_NAME_CHARS && NAME_CHARACTER.test(text[end] ?? "")) end++;
    // The `n` of an escaped newline is not part of the name.
    if (text[start - 1] === "\\" && start < match.index) start++;
    scanOffset = end;
    const offset = findSecretOffset(text, start, end);
    if (offset === undefined) continue;
    const secret = readValue(text, offset, true);
    masked += text.slice(copiedEnd, secret.start) + MASK;
    copiedEnd = secret.end;
    scanOffset = secret.end;
  }
  return masked + text.slice(copiedEnd);
}
