// A table that sorts by any column with a `sort`, and shows long lists a page at a time.

import { h, replace } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { button } from "./ui.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} label
 * @property {(row: Row) => import("../lib/dom.js").Child} cell
 * @property {(row: Row) => number | string} [sort]
 * @property {string} [kind] Classes: `num` aligns right, `wide` hides on narrow screens, `grow` takes the room.
 */

/** Each table's order and length, by its name, so that they outlast a redraw. @type {Map<string, { label?: string, descending: boolean, pages: number }>} */
const views = new Map();

/**
 * A column of figures.
 * @template Row
 * @param {string} label
 * @param {(row: Row) => number} value
 * @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
export function figures(label, value, format = number, kind = "") {
  return { label, cell: (row) => format(value(row)), sort: value, kind: `num ${kind}` };
}

/**
 * @template Row
 * @param {string} name
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
export function table(name, rows, columns, pageSize = 15) {
  const view = views.get(name) ?? { descending: true, pages: 1 };
  views.set(name, view);
  const body = h("tbody");
  const heads = columns.map((column) =>
    h(
      "th",
      { scope: "col", class: column.kind },
      column.sort ? button(column.label, () => sortBy(column), "sort") : column.label,
    ),
  );
  const more = button(
    "",
    () => {
      view.pages *= 4;
      draw();
    },
    "ghost",
  );

  /** @param {Column<Row>} column */
  function sortBy({ label, kind }) {
    view.descending = view.label === label ? !view.descending : Boolean(kind?.includes("num"));
    view.label = label;
    draw();
  }

  function sorted() {
    const key = columns.find((column) => column.label === view.label)?.sort;
    if (!key) return rows;
    const ascending = rows.toSorted((a, b) => Number(key(a) > key(b)) - Number(key(a) < key(b)));
    return view.descending ? ascending.reverse() : ascending;
  }

  function draw() {
    const shown = sorted().slice(0, view.pages * pageSize);
    replace(
      body,
      shown.map((row) =>
        h(
          "tr",
          {},
          columns.map((it) => h("td", { class: it.kind }, it.cell(row))),
        ),
      ),
    );
    for (const [index, head] of heads.entries()) {
      const order = view.descending ? "descending" : "ascending";
      head.ariaSort = columns[index].label === view.label ? order : null;
    }
    more.hidden = shown.length === rows.length;
    replace(more, `Show more (${number(rows.length - shown.length)} left)`);
  }

  draw();
  const element = h("table", { "aria-label": name }, h("thead", {}, h("tr", {}, heads)), body);
  return h(
    "div",
    "table",
    h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": name }, element),
    more,
  );
}
