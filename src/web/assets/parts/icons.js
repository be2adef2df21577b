// Line icons on a 20-unit grid. They only ever stand beside a text.

import { svg } from "../lib/dom.js";

const RING = "M10 2.5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 0 0 0-15z";

/** @type {Record<string, string>} */
const PATHS = {
  dashboard: "M3 3h5.5v7H3zM11.5 3H17v4h-5.5zM11.5 10H17v7h-5.5zM3 13h5.5v4H3z",
  setup:
    "M3 6h7M14 6h3M3 14h3M10 14h7M12 4a2 2 0 1 0 0 4a2 2 0 0 0 0-4zM8 12a2 2 0 1 0 0 4a2 2 0 0 0 0-4z",
  results: "M10 2.5l6 2v5c0 4-2.5 6.5-6 8c-3.5-1.5-6-4-6-8v-5zM7.5 10l1.8 1.8l3.2-3.6",
  usage: "M4 17v-6M8 17V4M12 17V8M16 17v-4",
  insights: "M9 3.5a7 7 0 1 0 7.5 7.5H9zM12 2.5V8h5.5A6 6 0 0 0 12 2.5z",
  work: "M3 5.5l1.5 1.5L7 4M10 5.5h7M3 13.5l1.5 1.5L7 12M10 13.5h7",
  ledger: "M5 2.5h10v15H5zM8 6.5h4M8 10h4M8 13.5h2",
  refresh: "M16.5 10a6.5 6.5 0 1 1-2-4.7L16.5 7M16.5 3v4h-4",
  theme: `${RING}M10 2.5v15M10 7l4-3M10 11l6.3-4.5M10 15l7.3-5`,
  download: "M10 3v9M6 8.5l4 4l4-4M4 16.5h12",
  arrow: "M4 10h12M11.5 5.5L16 10l-4.5 4.5",
  back: "M16 10H4M8.5 5.5L4 10l4.5 4.5",
  good: `${RING}M6.8 10.2l2.2 2.2l4.2-4.6`,
  warn: "M10 3l7.5 13.5h-15zM10 8.5v3.2M10 14v.1",
  bad: `${RING}M7.5 7.5l5 5M12.5 7.5l-5 5`,
  info: `${RING}M10 9.5v4M10 6.5v.1`,
  quiet: RING,
};

/** @param {string} name */
export function icon(name) {
  const attributes = { class: `icon icon-${name}`, viewBox: "0 0 20 20", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
