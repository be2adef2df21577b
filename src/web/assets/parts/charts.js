// Charts as plain elements, so that they follow the theme and the width without a script.

import { h, replace, svg } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */
/** @typedef {(value: number) => string} Format */
/** @typedef {{ label: string, values: number[], open: () => unknown }} Stack A click opens it; a table has the same links. */

/** A share from 0 to 1, as a bar. @param {number} share @param {Child} [marks] */
export function meter(share, kind = "", marks = null) {
  const fill = h("span", { class: "fill", vars: { share: Math.min(Math.max(share, 0), 1) } });
  return h("div", { class: `meter ${kind}`, "aria-hidden": "true" }, fill, marks);
}

/** @param {number} index */
export function swatch(index) {
  return h("span", `swatch series-${index}`);
}

/** @param {string[]} names @param {number[]} [series] */
export function legend(names, series = [...names.keys()]) {
  return h(
    "div",
    "legend",
    names.map((name, index) => h("span", {}, swatch(series[index]), name)),
  );
}

/** Parts of a whole in one bar. @param {number[]} amounts */
export function splitBar(amounts) {
  const parts = amounts.map(
    (amount, index) =>
      amount > 0 && h("span", { class: `series-${index}`, vars: { amount: amount * 1000 } }),
  );
  return h("div", { class: "split", "aria-hidden": "true" }, parts);
}

/** Labelled bars on one scale. @param {{ label: Child, value: number, text: Child, kind?: string }[]} rows @param {number} [whole] */
export function barList(rows, whole = Math.max(...rows.map((row) => row.value))) {
  const bar = (/** @type {typeof rows[number]} */ { label, value, text, kind }) =>
    h(
      "div",
      "bar",
      h("div", "bar-label", label),
      h("div", "num", text),
      meter(value / (whole || 1), kind),
    );
  return h("div", "bars", rows.map(bar));
}

/** Round values from zero to at least `highest`. @param {number} highest */
function ticksTo(highest) {
  const rough = (highest || 1) / 4;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  return Array.from({ length: Math.ceil((highest || 1) / step) + 1 }, (_, index) => index * step);
}

/**
 * Axes around a plot, with a tip for the point under the pointer.
 * @param {{ name: string, labels: string[], ticks: number[], format: Format, tip: (index: number) => Child }} axes
 * @param {Child} marks
 */
function frame({ name, labels, ticks, format, tip }, marks) {
  const top = ticks[ticks.length - 1];
  const grid = ticks.map((tick) =>
    h("div", { class: "gridline", vars: { at: tick / top } }, h("span", {}, format(tick))),
  );
  const bubble = h("div", "tip");
  const plot = h("div", "plot", grid, marks, bubble);
  plot.addEventListener("pointermove", (event) => {
    const { left, width } = plot.getBoundingClientRect();
    const index = Math.min(
      Math.max(Math.floor(((event.clientX - left) / width) * labels.length), 0),
      labels.length - 1,
    );
    const at = (index + 0.5) / labels.length;
    replace(bubble, h("strong", {}, labels[index]), tip(index));
    bubble.style.setProperty("--at", String(at));
    bubble.classList.toggle("flipped", at > 0.5);
  });
  const every = Math.ceil(labels.length / 5);
  const below = labels.map(
    (label, index) =>
      index % every === Math.floor((every - 1) / 2) &&
      h("span", { vars: { at: (index + 0.5) / labels.length } }, label),
  );
  return h(
    "div",
    { class: "chart", role: "img", "aria-label": name },
    plot,
    h("div", "x-axis", below),
  );
}

/** Stacked columns. @param {string} name @param {string[]} series @param {Stack[]} stacks @param {Format} format */
export function columns(name, series, stacks, format) {
  const sums = stacks.map(({ values }) => values.reduce((sum, value) => sum + value, 0));
  const ticks = ticksTo(Math.max(...sums));
  const top = ticks[ticks.length - 1];
  const column = (/** @type {Stack} */ { values, open }) =>
    h(
      "div",
      { class: "column", onclick: open },
      values.map(
        (value, index) =>
          value > 0 && h("span", { class: `series-${index}`, vars: { share: value / top } }),
      ),
    );
  const tip = (/** @type {number} */ at) =>
    series.map((label, index) =>
      h(
        "div",
        "row between",
        h("span", {}, swatch(index), label),
        format(stacks[at].values[index]),
      ),
    );
  const labels = stacks.map((stack) => stack.label);
  return frame({ name, labels, ticks, format, tip }, h("div", "columns", stacks.map(column)));
}

/** A value over a sequence, with some points marked. @param {string} name @param {{ label: string, value: number, mark: string | null }[]} points @param {Format} format */
export function area(name, points, format) {
  const ticks = ticksTo(points.reduce((highest, point) => Math.max(highest, point.value), 0));
  const top = ticks[ticks.length - 1];
  const steps = points.map(({ value }, index) => `L${index} ${top - value}h1`).join("");
  const shape = svg(
    "svg",
    { class: "area", viewBox: `0 0 ${points.length} ${top}`, preserveAspectRatio: "none" },
    svg("path", { class: "under", d: `M0 ${top}${steps}V${top}z` }),
    svg("path", { class: "line", d: `M${steps.slice(1)}` }),
  );
  const dots = points.map(
    ({ value, mark }, index) =>
      mark &&
      h("span", { class: "dot", vars: { at: (index + 0.5) / points.length, share: value / top } }),
  );
  const tip = (/** @type {number} */ at) => [
    h("div", {}, format(points[at].value)),
    h("div", "muted", points[at].mark),
  ];
  return frame({ name, labels: points.map((point) => point.label), ticks, format, tip }, [
    shape,
    dots,
  ]);
}

/** An estimate and its interval, in percent, around zero. @param {import("#api").Interval} range @param {number} reach */
export function interval({ estimate, low, high }, reach) {
  const at = (/** @type {number} */ value) => (value + reach) / (2 * reach);
  const tone = low > 0 ? "good" : high < 0 ? "bad" : "quiet";
  const range = h("span", { class: "range", vars: { at: at(low), share: at(high) - at(low) } });
  const point = h("span", { class: "estimate", vars: { at: at(estimate) } });
  const scale = [`${reach}% loss`, "0", `${reach}% saving`].map((label) => h("span", {}, label));
  return h(
    "div",
    { class: `interval ${tone}`, "aria-hidden": "true" },
    h("div", "track", range, point),
    h("div", "scale", scale),
  );
}
