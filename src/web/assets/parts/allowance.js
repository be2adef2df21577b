// An agent's allowance windows, as gauges.

import { h } from "../lib/dom.js";
import { fromNow, NOT_MEASURED, words } from "../lib/format.js";
import { meter } from "./charts.js";

/** @import { HarnessState, Window } from "#api" */

/** @param {Window} window */
function outlook({ usedPercent, live, observedAt, resetsAt, forecast }) {
  if (usedPercent === null) return "No reading since it reset";
  if (!live) return `Not current: read ${fromNow(observedAt)}`;
  const resets = resetsAt && `Resets ${fromNow(resetsAt)}`;
  const runsOut =
    forecast?.exhaustsAt &&
    usedPercent < 100 &&
    `at this pace, runs out ${fromNow(forecast.exhaustsAt)}`;
  return [resets, runsOut].filter(Boolean).join(" · ");
}

/** @param {Window} window */
function gauge(window) {
  const { scope, bucket, usedPercent, targetPercent, live, pace } = window;
  const name = (scope === "five-hour" ? "5-hour" : words(scope)) + (bucket ? ` (${bucket})` : "");
  const tone = (usedPercent ?? 0) >= 95 ? "bad" : pace === "over-pace" ? "warn" : "";
  const target =
    targetPercent !== null &&
    h("span", {
      class: "target",
      title: "An even pace would be here",
      vars: { at: targetPercent / 100 },
    });
  return h(
    "div",
    "gauge",
    h(
      "div",
      "row between",
      name,
      h(
        "span",
        "num strong",
        usedPercent === null ? NOT_MEASURED : `${Math.round(usedPercent)}% used`,
      ),
    ),
    meter((usedPercent ?? 0) / 100, live ? tone : "quiet hatched", target),
    h("p", "muted small", outlook(window)),
  );
}

/** @param {HarnessState} agent @param {import("../lib/dom.js").Child} remedy What would give a reading. */
export function gauges({ windows }, remedy) {
  if (windows.length > 0) return h("div", "gauges", windows.map(gauge));
  return h("div", "gap", h("span", "strong", `Allowance: ${NOT_MEASURED.toLowerCase()}. `), remedy);
}
