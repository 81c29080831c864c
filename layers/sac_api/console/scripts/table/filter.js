// The filter box: words, "phrases", and either of them after a column's name and a colon.

const TERM = /(?:(?<name>"[^"]+"|[^\s":]+):)?(?:"(?<phrase>[^"]*)"?|(?<word>\S*))/g;
// Letters that are not a plainer one with a mark on it.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", "’": "'" };
const UNPLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

/** Without case, accents or the difference between kinds of space. */
function folded(text) {
  if (/^[\0 -~]*$/.test(text) && !text.includes("  ")) return text.toLowerCase();
  const lower = text.toLowerCase().replace(/\s{2,}|[^\S ]/g, " ");
  const bare = lower.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return bare.replace(UNPLAIN, (letter) => PLAIN[letter]).replace(/[“”„«»]/g, '"');
}

/** The entries that hold every term. */
export function filtered(entries, columns, filter) {
  const terms = [...folded(filter).matchAll(TERM)].filter(([term]) => term);
  const tests = terms.map(({ 0: term, groups: { name, phrase, word } }) => {
    const column = name && columns.find((each) => folded(each.name) === name.replaceAll('"', ""));
    const wanted = name && !column ? term.replaceAll('"', "") : (phrase ?? word);
    if (column) return (entry) => folded(column.text(entry)).includes(wanted);
    return (entry) => wordsOf(entry, columns).includes(wanted);
  });
  return tests.length ? entries.filter((entry) => tests.every((test) => test(entry))) : entries;
}

/** Kept with the entry, until a verdict changes it. */
function wordsOf(entry, columns) {
  entry.words ??= folded(columns.map((column) => column.text(entry)).join("\0"));
  return entry.words;
}
