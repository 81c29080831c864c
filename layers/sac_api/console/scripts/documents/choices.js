// A reader that must guess names an option of `sac ingest`. Here the choice is a button instead.

import { button, prose } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { upload } from "./uploads.js";

const CHOICES = [
  [
    /(?:, or p| ?P)ass --date-order dmy or mdy\./,
    { "Day first": { date_order: "dmy" }, "Month first": { date_order: "mdy" } },
  ],
  [
    / ?Pass --decimal point or comma\./,
    { "Decimal point": { decimal: "point" }, "Decimal comma": { decimal: "comma" } },
  ],
  [/ ?If its first row is one, pass --header\./, { "Its first row is a header": { header: true } }],
  [/ ?If it is data, pass --no-header\./, { "Its first row is data": { header: false } }],
];

/** One of a file's messages. If the `file` is still at hand, it can be read again in another way. */
export function remark(message, { collection, path, file, options }) {
  const asked = CHOICES.filter(([pattern]) => pattern.test(message));
  const words = asked
    .reduce((text, [pattern]) => text.replace(new RegExp(pattern, "g"), ""), message)
    .replace(/\b([Pp])ass --/g, (_, p) => `${p === "P" ? "Use" : "use"} \`sac ingest\` with --`);
  const again = ([label, chosen]) =>
    button("link", label, () =>
      upload(collection, [{ path, file, options: { ...options, ...chosen } }]),
    );
  const ways = file
    ? asked.map(([, each]) => Object.entries(each).map(again))
    : asked.length > 0 && " Add it again to choose.";
  return h("p.hint", prose(words), ways);
}
