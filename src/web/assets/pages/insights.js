// Insights: where the tokens go, what was wasted, and the most that each optimizer could save.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number, percent, title } from "../lib/format.js";
import { isPending } from "../lib/refresh.js";
import { barList } from "../parts/charts.js";
import { adviceLink, breakdownCard, carriedCard, wasteCard } from "../parts/insights.js";
import { agentPicker, filtersOf, periodName, periodPicker } from "../parts/period.js";
import { table } from "../parts/table.js";
import { card, empty, item, pageHead } from "../parts/ui.js";
import { noUsage, PRICE_COLUMN, SESSION_COLUMNS } from "../parts/usage.js";

/** @import { Insights } from "#api" */
/** @import { Params } from "../lib/router.js" */

/** @param {Insights} insights */
function ceilingsCard({ ceilings }) {
  const bars = ceilings.map((it) => ({
    label: [it.title, h("span", "muted small", ` ${it.touches}`)],
    value: it.percent,
    text: `≤ ${percent(it.percent)}`,
    kind: "hatched",
  }));
  return card(
    {
      title: "The most that each could save",
      note: "The share of your cost that it can touch. A ceiling is never a saving.",
    },
    barList(bars, 100),
  );
}

/** @param {Insights} insights */
function coverageCard({ coverage }) {
  const rows = coverage.map((it) =>
    it.percent === null
      ? item(
          title(it.harness),
          `None of its ${count(it.shellCalls, "shell command")} ran with an optimizer connected`,
        )
      : item(
          title(it.harness),
          `${number(it.rewritten)} of ${count(it.whileWired, "shell command")}`,
          h("span", "num strong", percent(it.percent)),
        ),
  );
  return card(
    { title: "Commands that an optimizer rewrote" },
    rows.length > 0 ? h("div", "items", rows) : h("p", "muted", "No shell command ran."),
  );
}

/** @param {Params} params */
export async function insights(params) {
  const report = await get("insights", filtersOf(params));
  const head = pageHead(
    "Insights",
    `${periodName(params)}: where the tokens went, and what could save some`,
    agentPicker(params),
    periodPicker(params),
  );
  if (report.totals.requests === 0) return [head, h("div", "card", noUsage())];
  if (report.tools.length === 0 && isPending("tools"))
    return [
      head,
      h("div", "card", empty("Reading tool calls…", "Figures appear here in a moment.")),
    ];
  return [
    head,
    report.advice.length > 0 &&
      card(
        { title: "Advice" },
        h(
          "div",
          "items",
          report.advice.map((it) => item(it.title, it.evidence, adviceLink(it))),
        ),
      ),
    h("div", "grid halves", breakdownCard(report), ceilingsCard(report)),
    carriedCard(report, params),
    h("div", "grid halves", wasteCard(report), coverageCard(report)),
    card(
      { title: "Costliest sessions" },
      table("Costliest sessions", report.costliestSessions, [...SESSION_COLUMNS, PRICE_COLUMN], 5),
    ),
  ];
}
