/** Finds a date expression in a sentence, such as `last week` or `in March`. */
import { splitTerms } from "../query/terms.ts";

const MONTH =
  "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
const WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
const COUNT = "\\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|(?:a )?few|(?:a )?couple(?: of)?";
const UNIT = "(?:hour|day|week|month|year)s?";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const YEAR = "20[0-3]\\d";

const RELATIVE_DATE = [
  "yesterday|today|last night|this morning",
  `(?:last|this|past|previous) (?:week(?:end)?|month|year|${WEEKDAY})`,
  `(?:last|past) (?:${COUNT}) ${UNIT}`,
  `(?:${COUNT}) ${UNIT} ago`,
].join("|");
/** These need a preposition, since `may`, `march` and numbers have other meanings. */
const CALENDAR_DATE = [
  `(?:${DAY} (?:of )?)?(?:${MONTH})(?: ${DAY})?(?:,? ${YEAR})?`,
  WEEKDAY,
  `${YEAR}(?:-\\d\\d(?:-\\d\\d)?)?`,
].join("|");
const PREPOSITION = "(?:in|on|during|from|around|since|over)";
const DATE_PHRASE = new RegExp(
  `(?<=^|[\\s(])(?:(?:(${PREPOSITION}) )?(?:the )?(${RELATIVE_DATE})(?:['’]s)?|(${PREPOSITION}|last) (?:the )?(${CALENDAR_DATE}))` +
    // `the last week of June` and `on 2026-09-01 10:00` are not matched in part.
    "(?=$|[\\s,;)?!]|\\.(?!\\S))(?! of\\b| \\d\\d?:)",
  "i",
);
/** Longer text was pasted, and its dates are not the user's. */
const MAX_SENTENCE_CHARS = 400;

export interface DatePhrase {
  /** In lower case, without a preposition. */
  text: string;
  /** Whether it means another time in a turn than in the query, as `yesterday` does. */
  isRelative: boolean;
  /** Whether it names a month and no year. */
  isYearless: boolean;
  /** Whether the range extends to the present: `since March`. */
  isOpenEnded: boolean;
  /** The sentence without the phrase. */
  remainingText: string;
}

export function findDatePhrase(sentence: string): DatePhrase | undefined {
  if (sentence.length > MAX_SENTENCE_CHARS || sentence.includes("\n")) return undefined;
  const match = DATE_PHRASE.exec(sentence);
  if (!match) return undefined;
  const [phrase, relativePreposition, relativeDate, calendarPreposition, calendarDate = ""] = match;
  const textAfter = sentence.slice(match.index + phrase.length);
  // In "sign in may fail", `may` is a verb.
  if (calendarDate === "may" && /^ \w/.test(textAfter)) return undefined;
  const text = (relativeDate ?? calendarDate).toLowerCase();
  return {
    // `last month` is a calendar month, whereas `the last month` ends now.
    text: /\bthe last /i.test(phrase) ? text.replace("last", "past") : text,
    isRelative: relativeDate !== undefined,
    isYearless: relativeDate === undefined && !/day$|\d{4}/i.test(calendarDate),
    isOpenEnded: (relativePreposition ?? calendarPreposition)?.toLowerCase() === "since",
    remainingText: `${sentence.slice(0, match.index).trimEnd()}${textAfter}`.trim(),
  };
}

/** Returns the quoted phrase that matches the turns that mention `phrase`. A bare "may" is almost always the verb. */
export function formatMentionQuery({ text }: DatePhrase): string {
  return text === "may" ? '"in may"' : `"${splitTerms(text).join(" ")}"`;
}
