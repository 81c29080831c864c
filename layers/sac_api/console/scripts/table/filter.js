// The filter box: words, "phrases", and either of them after a column's name and a colon.

const TERM = /(?:(?<name>"[^"]+"|[^\s":]+):)?(?:"(?<phrase>[^"]*)"?|(?<word>\S*))/g;
// Letters that are not a plainer one with a mark on it.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", "’": "'" };
const UNPLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

/** Without case or accents. */
function folded(text) {
  const lower = text.toLowerCase();
  if (!/[^\0-~]/.test(lower)) return lower;
  const bare = lower.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return bare.replace(UNPLAIN, (letter) => PLAIN[letter]).replace(/[“”„«»]/g, '"');
}

/** Any white space will do between the words. */
const pattern = (words) => new RegExp(words.replace(/[^\w\s]/g, "\\$&").replace(/\s+/g, "\\s+"));

/** The entries that hold every term. */
export function filtered(entries, columns, filter) {
  const terms = [...folded(filter).matchAll(TERM)].filter(([term]) => term);
  const tests = terms.map(({ 0: term, groups: { name, phrase, word } }) => {
    const heading = (each) => folded(each.name).replace(/\s+/g, " ");
    const column = name && columns.find((each) => heading(each) === name.replaceAll('"', ""));
    const wanted = pattern(name && !column ? term.replaceAll('"', "") : (phrase ?? word));
    if (column) return (entry) => wanted.test(folded(column.text(entry)));
    return (entry) => wanted.test(wordsOf(entry, columns));
  });
  return tests.length ? entries.filter((entry) => tests.every((test) => test(entry))) : entries;
}

/** Kept with the entry, until a verdict changes it. */
function wordsOf(entry, columns) {
  entry.words ??= folded(columns.map((column) => column.text(entry)).join("\0"));
  return entry.words;
}
