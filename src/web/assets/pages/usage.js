// Usage: `history` as a chart and a table, with links down to a session.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { compact, day, tilde, title, tokens } from "../lib/format.js";
import { here } from "../lib/router.js";
import { barList } from "../parts/charts.js";
import { agentPicker, filtersOf, periodName, periodPicker } from "../parts/period.js";
import { figures, table } from "../parts/table.js";
import { card, pageHead, segments } from "../parts/ui.js";
import {
  caveats,
  dailyChart,
  daysByAgent,
  FIGURE_COLUMNS,
  MEASURES,
  noUsage,
  PRICE_COLUMN,
  SESSION_COLUMNS,
  sessionLink,
  totalsStats,
} from "../parts/usage.js";

/** @import { HistoryReport, Row } from "#api" */
/** @import { Params } from "../lib/router.js" */

const MOST_BARS = 8;

/** @param {string} label @param {import("../lib/api.js").Query} filter */
const toSessions = (label, filter) => h("a", { href: here({ ...filter, by: "session" }) }, label);

/** Each way to group, and how it names a row. @type {Record<string, { label: string, name: (key: string) => import("../lib/dom.js").Child }>} */
const GROUPS = {
  day: { label: "Day", name: (key) => toSessions(day(key), { since: key, until: key }) },
  model: { label: "Model", name: (key) => key },
  project: {
    label: "Project",
    name: (key) => (/[/\\]/.test(key) ? toSessions(tilde(key), { project: key }) : key),
  },
  branch: { label: "Branch", name: (key) => key },
  harness: { label: "Agent", name: (key) => toSessions(title(key), { harness: key }) },
  session: { label: "Session", name: sessionLink },
};

/** @param {Record<string, { label: string }>} choices @param {string} name @param {string} parameter @param {string} chosen */
function chooser(choices, name, parameter, chosen) {
  return segments(
    name,
    Object.entries(choices).map(([key, { label }]) => ({
      label,
      href: here({ [parameter]: key }),
      current: key === chosen,
    })),
  );
}

/** @param {HistoryReport} report @param {typeof MEASURES[string]} measure */
function largest({ rows, by }, { of, format }) {
  const top = rows.toSorted((a, b) => of(b) - of(a)).slice(0, MOST_BARS);
  return barList(
    top.map((row) => ({ label: GROUPS[by].name(row.key), value: of(row), text: format(of(row)) })),
  );
}

/** @param {HistoryReport} report */
function rowsTable({ rows, by }) {
  const { label, name } = GROUPS[by];
  if (by === "session")
    return table("Usage by session", rows, [
      ...SESSION_COLUMNS,
      FIGURE_COLUMNS[0],
      figures("Tokens", tokens, compact),
      PRICE_COLUMN,
    ]);
  /** @type {import("../parts/table.js").Column<Row>} */
  const key = { label, cell: (row) => name(row.key), sort: (row) => row.key, kind: "grow" };
  return table(`Usage by ${label.toLowerCase()}`, by === "day" ? rows.toReversed() : rows, [
    key,
    ...FIGURE_COLUMNS,
  ]);
}

/** @param {Params} params */
export async function usage(params) {
  const filters = filtersOf(params);
  const by = Object.keys(GROUPS).find((key) => key === params.by) ?? "day";
  const shown = Object.keys(MEASURES).find((key) => key === params.show) ?? "price";
  const [report, days] = await Promise.all([
    get("history", { ...filters, by }),
    by === "day" ? daysByAgent(filters) : null,
  ]);
  const project = params.project && [
    ` in ${tilde(params.project)} · `,
    h("a", { href: here({ project: null }) }, "All projects"),
  ];
  const head = pageHead(
    "Usage",
    [periodName(params), project],
    agentPicker(params),
    periodPicker(params),
  );
  if (report.totals.requests === 0) return [head, h("div", "card", noUsage(report.searched))];
  const measure = MEASURES[shown];
  return [
    head,
    totalsStats(report.totals),
    h(
      "div",
      "row between",
      chooser(GROUPS, "Group by", "by", by),
      chooser(MEASURES, "Show", "show", shown),
    ),
    card(
      { title: `${measure.label} by ${GROUPS[by].label.toLowerCase()}` },
      days ? dailyChart(days, measure, filters) : largest(report, measure),
    ),
    h("div", "card", rowsTable(report)),
    caveats(report),
  ];
}
