// Line icons, on a grid of 24.

const PATHS = {
  back: "M9 14 4 9l5-5M4 9h10a6 6 0 0 1 6 6v4",
  brand: "m9 8-4 4 4 4m6-8 4 4-4 4m-3-4h.01",
  check: "m5 12.5 4.5 4.5L19 7.5",
  chevron: "m9 6 6 6-6 6",
  close: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  edit: "M4 20l1-4L16 5l3 3L8 19l-4 1ZM14 7l3 3",
  file: "M14 3H6v18h12V7Zm0 0v4h4",
  flag: "M6 21V4h12l-3 4.5 3 4.5H6",
  folder: "M3 6h6l2 2h10v11H3Z",
  leave: "M14 5h5v5m0-5-8 8M18 14v5H5V6h5",
  link: "M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0-6-6l-1 1m2 4a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",
  more: "M6 12h.01M12 12h.01M18 12h.01",
  play: "M7 5v14l12-7Z",
  plus: "M12 5v14M5 12h14",
  save: "M6 4h12v16l-6-4-6 4Z",
  send: "M12 19V5m-6 6 6-6 6 6",
  stop: "M6 6h12v12H6Z",
  table: "M4 5h16v14H4Zm0 5h16M10 5v14",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5Z",
  trash: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  upload: "M12 16V5m-5 4 5-5 5 5M5 20h14",
};
const SVG = "http://www.w3.org/2000/svg";

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
