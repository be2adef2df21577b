// Usage as several pages show it: totals, the daily chart, and rows of a table.

import { address, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import {
  compact,
  count,
  DAY,
  day,
  dayKey,
  moment,
  number,
  percent,
  price,
  shortId,
  tilde,
  title,
  tokens,
  usd,
} from "../lib/format.js";
import { machine, now } from "../lib/machine.js";
import { isPending } from "../lib/refresh.js";
import { navigate } from "../lib/router.js";
import { columns, legend } from "./charts.js";

import { figures } from "./table.js";
import { command, empty, stat } from "./ui.js";

/** @import { Figures, HistoryReport, Row } from "#api" */
/** @import { Query } from "../lib/api.js" */
/** @typedef {import("./table.js").Column<Row>} Column */

/** More days than this are drawn from the latest back. */
const MOST_DAYS = 400;

/** @type {Record<string, { label: string, of: (row: Figures) => number, format: (value: number) => string }>} */
export const MEASURES = {
  price: {
    label: "List price",
    of: (row) => row.listPriceUsd ?? 0,
    format: (value) => usd(value).replace(/\.00$/, ""),
  },
  tokens: { label: "Tokens", of: tokens, format: compact },
  requests: { label: "Requests", of: (row) => row.requests, format: compact },
};

/** Each agent's days. @param {Query} filters */
export function daysByAgent(filters) {
  const agents = machine.harnesses.filter((harness) => (filters.harness ?? harness) === harness);
  return Promise.all(
    agents.map(async (harness) => ({
      harness,
      report: await get("history", { ...filters, harness, by: "day" }),
    })),
  );
}

/** Every day of a report's period, idle ones too. @param {HistoryReport} report @param {string[]} used */
function calendar({ period }, used) {
  const first = Date.parse(period.since ? dayKey(Date.parse(period.since)) : used[0]);
  const end = dayKey(period.until ? Date.parse(period.until) - 1 : now());
  const last = Math.max(Date.parse(end), Date.parse(used[used.length - 1]));
  const length = Math.min((last - first) / DAY + 1, MOST_DAYS);
  return Array.from({ length }, (_, index) =>
    new Date(last - (length - 1 - index) * DAY).toISOString().slice(0, 10),
  );
}

/** @param {Awaited<ReturnType<typeof daysByAgent>>} agents @param {typeof MEASURES[string]} measure @param {Query} filters */
export function dailyChart(agents, { label, of, format }, filters) {
  const active = agents.filter(({ report }) => report.rows.length > 0);
  if (active.length === 0) return null;
  const values = active.map(({ report }) => new Map(report.rows.map((row) => [row.key, of(row)])));
  const used = values.flatMap((days) => [...days.keys()]).sort();
  const stacks = calendar(active[0].report, used).map((key) => ({
    label: day(key),
    values: values.map((days) => days.get(key) ?? 0),
    open: () => navigate(address("/usage", { ...filters, since: key, until: key, by: "session" })),
  }));
  const names = active.map(({ harness }) => title(harness));
  return [
    columns(`${label} by day. The Usage page has these figures as a table.`, names, stacks, format),
    legend(names),
  ];
}

/** @param {Figures} totals */
export function totalsStats(totals) {
  const input = tokens(totals) - totals.output;
  return h(
    "div",
    "stats",
    stat({
      label: "List price",
      value: totals.listPriceUsd === null ? null : price(totals),
      basis: "estimated",
      note: "At API prices; not a bill",
    }),
    stat({
      label: "Tokens",
      value: compact(tokens(totals)),
      basis: "measured",
      note: `${compact(totals.output)} of them output`,
    }),
    stat({
      label: "Requests",
      value: number(totals.requests),
      basis: "measured",
      note: `${compact(Math.round(input / totals.requests))} tokens of input each`,
    }),
    stat({
      label: "Read from cache",
      value: input ? percent((100 * totals.cacheRead) / input) : null,
      basis: "measured",
      note: `Of ${compact(input)} input tokens`,
    }),
  );
}

/** What a report's totals leave out. @param {HistoryReport} report */
export function caveats({ unpricedModels, unattributed, skippedLines }) {
  const lines = [
    unpricedModels.length > 0 &&
      `No price is known for ${unpricedModels.join(", ")}, so prices marked + are incomplete.`,
    tokens(unattributed) > 0 &&
      `The agents' own totals show ${compact(tokens(unattributed))} more tokens, which no request accounts for.`,
    skippedLines > 0 && `${count(skippedLines, "log line")} could not be read.`,
  ].filter(Boolean);
  return lines.length > 0 && h("p", "muted small", lines.join(" "));
}

/** @param {string[]} [searched] */
export function noUsage(searched = []) {
  if (isPending("usage"))
    return empty("Reading your agents' logs…", "Figures appear here in a moment.");
  return empty(
    "No usage in this period",
    "Use Claude Code or Codex and refresh, or choose a longer period. To look around with sample data:",
    command("token-harness ui --demo"),
    searched.length > 0 && h("span", "small", `Searched ${searched.map(tilde).join(", ")}`),
  );
}

/** @param {string} id */
export function sessionLink(id) {
  return h("a", { class: "mono", href: address("/usage/session", { id }) }, shortId(id));
}

/** @type {Column[]} */
export const SESSION_COLUMNS = [
  { label: "Session", cell: (row) => sessionLink(row.key) },
  {
    label: "Project",
    cell: (row) => tilde(row.session?.project ?? "unknown"),
    sort: (row) => row.session?.project ?? "",
    kind: "grow",
  },
  {
    label: "Agent",
    cell: (row) => title(row.session?.harness ?? ""),
    sort: (row) => row.session?.harness ?? "",
    kind: "wide",
  },
  {
    label: "Last active",
    cell: (row) => row.session && moment(row.session.lastActive),
    sort: (row) => row.session?.lastActive ?? "",
    kind: "wide",
  },
];

/** @type {Column} */
export const PRICE_COLUMN = {
  label: "List price",
  cell: price,
  sort: (row) => row.listPriceUsd ?? -1,
  kind: "num strong",
};

/** @type {Column[]} */
export const FIGURE_COLUMNS = [
  figures("Requests", (row) => row.requests, number, "wide"),
  figures("Input", (row) => row.input, compact, "wide"),
  figures("Cache read", (row) => row.cacheRead, compact, "wide"),
  figures("Cache write", (row) => row.cacheWrite, compact, "wide"),
  figures("Output", (row) => row.output, compact, "wide"),
  figures("Tokens", tokens, compact),
  PRICE_COLUMN,
];
