// Sorts a column as a person would: amounts by size, versions by their parts, dates by time.

import { asText } from "../ui/format.js";

const collator = new Intl.Collator(undefined, { numeric: true });
const amount = (figure) =>
  new RegExp(`^(?<sign>[-−(])?[+]?\\p{Sc}? ?(?<figure>${figure.source}) ?[%\\p{Sc}]?\\)?$`, "u");
const WITH_POINT = amount(/(?:\d{1,3}(?:[,\s']\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d+)?|\.\d+/);
const WITH_COMMA = amount(/(?:\d{1,3}(?:[.\s]\d{3})+|\d+)(?:,\d+)?/);
const DOTTED = /^\d+(?:\.\d+)+$/;
const WRITTEN_DATE = /^(?:\d\d? [a-z]{3,9},?|[a-z]{3,9}\.? \d\d?,?) \d{4}$/i;
const MONTH = /jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec/i;

export const isAmount = (value) => typeof value === "number" || WITH_POINT.test(value);

/** `direction` is 1 or -1. Empty cells come last either way, and numbers before words. */
export function sorted(entries, column, direction) {
  // Each value is ranked once, as a column often repeats a few.
  const groups = Map.groupBy(entries, (entry) => column.value(entry));
  const texts = [...groups.keys()].filter((value) => value && typeof value === "string");
  const sizeOf = reading(column.name, texts);
  const distinct = Array.from(groups, ([value, group]) => ({
    group,
    size:
      typeof value === "string" ? sizeOf(value.trim()) : typeof value === "number" ? value : NaN,
    text: asText(value).replace(/(?<=\d),(?=\d{3}\b)/g, ""),
  }));
  const compare = (a, b) =>
    isNaN(a.size) - isNaN(b.size) || a.size - b.size || collator.compare(a.text, b.text);
  distinct.sort((a, b) => !a.text - !b.text || direction * compare(a, b));
  return distinct.flatMap(({ group }) => group);
}

/** How the column's texts are read as numbers. 1.10 alone cannot say, but its neighbours can. */
function reading(name, texts) {
  const needComma = texts.filter((text) => WITH_COMMA.test(text) && !WITH_POINT.test(text));
  const needPoint = texts.some((text) => WITH_POINT.test(text) && !WITH_COMMA.test(text));
  if (!needComma.some((text) => text.includes(",")) && areVersions(name, texts)) return () => NaN;
  const [pattern, grouping] =
    needComma.length && !needPoint ? [WITH_COMMA, /[.\s]/g] : [WITH_POINT, /[,\s']/g];
  return (text) => {
    if (WRITTEN_DATE.test(text) && MONTH.test(text)) return Date.parse(text);
    const { sign, figure } = text.match(pattern)?.groups ?? {};
    return (sign ? -1 : 1) * figure?.replace(grouping, "").replace(",", ".");
  };
}

/** Nobody writes the decimals 1.9 and 1.10 side by side. */
function areVersions(name, texts) {
  const dotted = texts.filter((text) => DOTTED.test(text)).map((text) => text.split("."));
  const padded = dotted.some(([, second]) => /^[1-9]\d*0$/.test(second));
  return (
    /version|release|section|clause/i.test(name) ||
    dotted.some((parts) => parts.length > 2) ||
    (padded && dotted.some(([, second]) => second.length === 1))
  );
}
