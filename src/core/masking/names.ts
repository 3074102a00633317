/** Classifies an identifier by how strongly it implies that its value is a secret. */

/**
 * - `password`: chosen by a person, so any literal value is a secret.
 * - `token`: generated, and also a common term in code, so short plain words are not secrets.
 * - `ambiguous`: the value is a secret only if it looks generated.
 */
export type NameKind = "password" | "token" | "ambiguous";

const PASSWORD_WORD =
  /(?:password|passwd|passphrase|passcode|(?:require|store|key|db|ssh)pass|masterauth|secret|^psk)$/;
const PASSWORD_ABBREVIATION = /^(?:pass|pwd|pw)$/;
const TOKEN_WORD = /(?:token|(?:api|secret|access|auth|private)key|^credentials?|^authorization|^pat)$/;
const AMBIGUOUS_WORD = /^(?:keys?|auth|secrets|tokens|creds|salt|pepper|session|sessionid|sid|cookie)$/;
/** Words before `key` that make it a credential, and those that make it public. */
const SECRET_KEY_QUALIFIER =
  /^(?:api|access|private|auth|account|signing|encryption|master|secret|licen[cs]e|subscription|shared|preshared|admin)$/;
const PUBLIC_KEY_QUALIFIER =
  /^(?:public|pub|publishable|cache|idempotency|primary|foreign|partition|sort|range|row|object|s3|gpg|host|dedupe?|lock|routing)$/;
/** Trailing words that leave a name's meaning unchanged, as in `API_KEY_PROD`. */
const NEUTRAL_SUFFIX =
  /^(?:value|base|data|string|raw|hex|b64|base64|prod|production|staging|dev|test|local|old|new|\d+)$/;
/** Trailing words that name a property of a secret, as in `PASSWORD_FILE`. */
const METADATA_SUFFIX =
  /^(?:id|ids|name|file|path|dir|url|uri|endpoint|type|ref|arn|count|length|size|limit|ttl|at|in|field|label|header|prefix|env|var|version|fingerprint|hash|address|[a-z]{1,2}|tsx|jsx|json|ya?ml|txt)$/;

/** Splits camelCase, snake_case, kebab-case and dotted names into lower-case words. */
export function splitName(name: string): string[] {
  const words = name.match(/[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+/g) ?? [];
  return words.map((word) => word.toLowerCase());
}

function classifyWord(numberedWord: string, previousWord: string): NameKind | undefined {
  const word = numberedWord.replace(/\d+$/, "");
  if (PASSWORD_WORD.test(word) || PASSWORD_ABBREVIATION.test(word)) return "password";
  if (TOKEN_WORD.test(word)) return "token";
  if (word === "key" && previousWord === "secret") return "password";
  if (word === "key" && SECRET_KEY_QUALIFIER.test(previousWord)) return "token";
  if (word === "key" && PUBLIC_KEY_QUALIFIER.test(previousWord)) return undefined;
  return AMBIGUOUS_WORD.test(word) ? "ambiguous" : undefined;
}

export interface SecretName {
  kind: NameKind;
  /** Set when the name may mean something else, as `PASS` or `DB_PASSWORD_POLICY` do. */
  isUncertain: boolean;
}

/** `precedingWord` is the word before `name` in prose, as in "API key". Returns undefined for an ordinary name. */
export function classifyName(name: string, precedingWord: string): SecretName | undefined {
  const words = splitName(name);
  while (words.length > 1 && NEUTRAL_SUFFIX.test(words.at(-1) ?? "")) words.pop();
  for (let index = words.length - 1; index >= 0; index--) {
    const word = words[index] ?? "";
    const kind = classifyWord(word, words[index - 1] ?? precedingWord.toLowerCase());
    const isLastWord = index === words.length - 1;
    if (kind) return { kind, isUncertain: !isLastWord || PASSWORD_ABBREVIATION.test(word) };
    if (isLastWord && METADATA_SUFFIX.test(word)) return undefined;
  }
  return undefined;
}
