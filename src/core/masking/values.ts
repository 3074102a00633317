/** Predicates that classify the value in a position where a secret may be. */

export const MASK = "[masked]";

/** A shell variable, a template expression or a format specifier. */
const REFERENCE =
  /^(?:\$[{(]|\$(?:env:)?[A-Za-z_]\w*(?:[-/"'`\\,;).:[].*)?$|\$\d$|#\{|[<{[]|%(?:[({]|\w+%|[-+#.\d]*[a-z]\b)|[@:][a-z_]+\W*$|!(?:ref|sub|vault|secret)\b|(?:op|vault|env|arn):)/i;
const PLACEHOLDER =
  /^(?:[*•.…x_-]{3,}$|\s|…|\?\W*$)|\.\.\.\W*$|…|\*{4}|x{6}|^pk_(?:live|test)_|^0x[\da-f]{40}$|\[masked\]|(?:^|[\W_])(?:your|redacted|placeholder|change[_-]?me|replace[_-]?(?:me|with)|todo)(?:$|[\W_])|[_-]here\W*$/i;
/** Literals, type names and option values that commonly follow a secret's name. */
const KEYWORD =
  /^(?:&?str(?:ing)?|text|bytes|buffer|any|unknown|object|int|number|bool(?:ean)?|null|nil|none|undefined|true|false|yes|no|on|off|required|optional|await|new|lambda|function|async|typeof|range|include|omit|same-origin|inherit|enabled|disabled|hidden|(?:not )?set|unset|missing|empty|invalid|expired|n\/a|pass(?:word)?|secret|token)\W*$/i;
const VERSION_RANGE = /^(?:[\^~<>=]+ ?v?\d|v?\d+\.\d+\.[\dx]|(?:workspace|npm|catalog):)/;
const URL_OR_PATH = /^(?:[a-z]+:\/\/|\.{1,2}\/|~\/|[A-Z]:\\|\/[a-z._-]{3,}(?:\/|\W*$))/;
const CODE_EXPRESSION = /^[&*!@]?[A-Za-z_]\w*(?:(?:(?:\??\.|::|->)[A-Za-z_]\w*)+(?:[([,;)}].*|\W*)|!?[([<].*)$/;
const HEX_OR_UUID = /^(?:[\da-f]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;

/** Whether `value` only stands for a secret, or is ordinary configuration. */
export function isNonSecretValue(value: string): boolean {
  return [REFERENCE, PLACEHOLDER, KEYWORD, VERSION_RANGE, URL_OR_PATH].some((pattern) => pattern.test(value));
}

/** Whether `value` is a member access, a call, a subscript or a generic type. */
export function isCodeExpression(value: string): boolean {
  return CODE_EXPRESSION.test(value) && !value.split(".").some((part) => part.length >= 20 && isRandomToken(part));
}

/** Identifiers consist mostly of pronounceable words and contain few digit groups; generated tokens do not. */
export function isRandomToken(value: string): boolean {
  if (value.length < 16 || !/^[\w+/=.~:%-]+$/.test(value) || !/[A-Za-z\d+/]{10}/.test(value)) return false;
  if (HEX_OR_UUID.test(value)) return true;
  const digitGroupCount = value.match(/\d+/g)?.length ?? 0;
  if (digitGroupCount >= 2 + value.length / 16) return true;
  const words = value.match(/[A-Z]?[a-z]{3,}|[A-Z][aeiou][a-z]|(?<![A-Za-z\d])[A-Z]{3,}(?![A-Za-z\d])/g) ?? [];
  const wordChars = words.filter((word) => /[aeiouy]/i.test(word) && !/[^aeiouy]{5}/i.test(word)).join("").length;
  return wordChars < value.length / 2;
}

/** Whether `value` mixes character classes as passwords do, unlike words, paths and identifiers such as `argon2id`. */
export function isPasswordLike(value: string): boolean {
  if (value.length < 8 || /\s/.test(value) || !/[A-Za-z]/.test(value)) return false;
  if (isRandomToken(value)) return true;
  if (/[/=:]|\.[a-z]{1,4}$|^(?=.{24})\w+_\w+$/.test(value)) return false;
  return /\w[!@#$%^&*]/.test(value) || /\d\D*\d/.test(value) || (/\d/.test(value) && /[A-Z]/.test(value));
}
