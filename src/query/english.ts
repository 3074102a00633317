/** Stop words and inflections. The index is not stemmed, since a stem cannot serve prefixes: queries list the forms. */

const STOP_WORDS = new Set(
  `a about an and any are as at be been but by can could did do does for from had has have he her him his how i if in
  into is it its me my no not of on or our she should so some than that the their them then there these they this those
  to us was we were what when where which while who why will with would you your`.split(/\s+/),
);

export function isStopWord(word: string): boolean {
  return STOP_WORDS.has(word);
}

/** Groups end with `|` and start with the base form. One string, since building a map would slow every search. */
const IRREGULAR_FORMS =
  `begin began begun|break broke broken|bring brought|build built|buy bought|catch caught|child children|
choose chose chosen|come came|drive drove driven|eat ate eaten|fall fell fallen|feel felt|find found|fly flew flown|
forget forgot forgotten|freeze froze frozen|get got gotten|give gave given|go went gone goes going|grow grew grown|hang hung|
hide hid hidden|hold held|index indices|keep kept|know knew known|lose lost|make made|meet met|pay paid|person people|
rebuild rebuilt|rewrite rewrote rewritten|run ran|say said|sell sold|send sent|show shown|sleep slept|speak spoke spoken|
spend spent|take took taken|teach taught|tell told|think thought|throw threw thrown|write wrote written|
become became|dig dug|draw drew drawn|drink drank drunk|feed fed|fight fought|hear heard|lead led|lend lent|ride rode ridden|
see saw seen|sing sang sung|sit sat|stand stood|steal stole stolen|swim swam swum|understand understood|wake woke woken|
wear wore worn|win won|`.replaceAll("\n", "");

const VOWEL = /[aeiouy]/;
/**
 * One syllable that ends in one vowel and one consonant doubles the consonant before a suffix (`stopped`). A stem of
 * this shape with a single consonant has therefore dropped an `e` (`hoped`).
 */
const SHORT_SYLLABLE = /^[^aeiou]*[aeiou][^aeiouwxy]$/;

/** Returns the possible base forms of a verb, given its `stem` without `-ing` or `-ed`. */
function listVerbBases(stem: string): string[] {
  if (stem.length === 2) return [`${stem}e`];
  const endsInDoubleConsonant = /([^aeiou])\1$/.test(stem);
  if (endsInDoubleConsonant) return stem.length > 3 && !/[lsf]$/.test(stem) ? [stem.slice(0, -1)] : [stem];
  return SHORT_SYLLABLE.test(stem) ? [`${stem}e`] : [stem, `${stem}e`];
}

/** Returns the singular of `word`, and the verbs that a noun in `-tion`, `-sion` or `-ment` may derive from. */
function listNounBases(word: string): string[] {
  const isPlural = /[^su]s$/.test(word) && word.length > 3 && word !== "news";
  const singular = isPlural ? word.slice(0, -1) : word;
  if (isPlural && /(?:[sxzo]|[cs]h)e$/.test(singular)) return [singular, singular.slice(0, -1)];
  if (/.{4}[ts]ion$/.test(singular)) {
    const stem = singular.slice(0, -3);
    return stem.endsWith("at") ? [singular, `${stem}e`, `${stem.slice(0, -2)}e`] : [singular, stem];
  }
  return /.{4}ment$/.test(singular) ? [singular, singular.slice(0, -4)] : [singular];
}

/** Returns the possible base forms of `word`. A wrong candidate is cheap, since the index does not contain it. */
function listBaseForms(word: string): string[] {
  if (/i(?:es|ed)$/.test(word) && word.length > 4) return [`${word.slice(0, -3)}y`];
  const stem = word.replace(/(?:ing|ed)$/, "");
  const isVerbForm = stem !== word && VOWEL.test(stem) && !word.endsWith("eed");
  return isVerbForm ? listVerbBases(stem) : listNounBases(word);
}

function listInflections(base: string): string[] {
  if (/.{4}(?:ion|ment)$/.test(base)) return [base, `${base}s`];
  if (/[^aeiou]y$/.test(base)) return [base, `${base.slice(0, -1)}ies`, `${base.slice(0, -1)}ied`, `${base}ing`];
  if (base.endsWith("e")) {
    const stem = base.slice(0, -1);
    const nouns = base.endsWith("te") ? [`${stem}ion`, `${stem}ions`] : [`${stem}ation`];
    return [base, `${base}s`, `${base}d`, `${stem}ing`, ...(base.length >= 6 ? nouns : [])];
  }
  const plural = /(?:[sxz]|[cs]h)$/.test(base) ? `${base}es` : `${base}s`;
  const doubledStems = /[^aeiou][aeiou][^aeiouwxy]$/.test(base) ? [base + base.slice(-1)] : [];
  const stems = SHORT_SYLLABLE.test(base) && doubledStems.length > 0 ? doubledStems : [base, ...doubledStems];
  const nouns = base.length > 5 && /(?:ct|ss|pt)$/.test(base) ? [`${base}ion`] : [];
  return [base, plural, ...stems.flatMap((stem) => [`${stem}ed`, `${stem}ing`]), ...nouns];
}

function listIrregularForms(word: string): string[] {
  // The substring test avoids compiling a regular expression for most words.
  const offset = IRREGULAR_FORMS.includes(word) ? IRREGULAR_FORMS.search(new RegExp(`\\b${word}\\b`)) : -1;
  if (offset < 0) return [];
  const groupStart = IRREGULAR_FORMS.lastIndexOf("|", offset) + 1;
  return IRREGULAR_FORMS.slice(groupStart, IRREGULAR_FORMS.indexOf("|", offset)).split(" ");
}

/** Returns the other forms of the lower-case `word`, except those that start with it, which a prefix query matches. */
export function listOtherForms(word: string): string[] {
  if (!/^[a-z]{3,24}$/.test(word) || isStopWord(word)) return [];
  const forms = listBaseForms(word).flatMap((base) => {
    const irregularForms = listIrregularForms(base);
    return [...listInflections(irregularForms[0] ?? base), ...irregularForms];
  });
  return [...new Set(forms)].filter((form) => !form.startsWith(word) && !isStopWord(form));
}
