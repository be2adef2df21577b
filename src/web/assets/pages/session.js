// One session: its totals, its context over time, and where its tokens went.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { compact, moment, number, shortId, tilde, title, usd, words } from "../lib/format.js";
import { area } from "../parts/charts.js";
import { breakdownCard, carriedCard, wasteCard } from "../parts/insights.js";
import { figures, table } from "../parts/table.js";
import { backLink, card, disclosure, empty, pageHead } from "../parts/ui.js";
import { totalsStats } from "../parts/usage.js";

/** @import { Point } from "#api" */

/** @param {Point} point */
function remark({ cacheMiss, afterCompaction }) {
  if (cacheMiss) return `Cache miss: ${words(cacheMiss).toLowerCase()}`;
  return afterCompaction ? "After compaction" : null;
}

/** @param {Point[]} timeline */
function contextCard(timeline) {
  const points = timeline
    .filter((it) => !it.subagent)
    .map((it) => ({ label: moment(it.at), value: it.contextTokens, mark: remark(it) }));
  const requests = table("Requests", timeline, [
    { label: "Time", cell: (it) => moment(it.at), sort: (it) => it.at },
    {
      label: "Note",
      cell: (it) => remark(it) ?? (it.subagent && `Subagent: ${it.subagent}`),
      kind: "grow muted",
    },
    figures("Context", (it) => it.contextTokens),
    figures("Cache read", (it) => it.cacheRead, number, "wide"),
    figures("Output", (it) => it.output, number, "wide"),
    {
      label: "List price",
      cell: (it) => usd(it.costUsd),
      sort: (it) => it.costUsd ?? -1,
      kind: "num",
    },
  ]);
  return card(
    {
      title: "Context over time",
      note: "Tokens sent with each request of the main thread. Dots mark compactions and cache misses.",
    },
    points.length > 0 &&
      area("Context by request. The table below has the figures.", points, compact),
    disclosure("requests", `All ${number(timeline.length)} requests`, requests),
  );
}

/** @param {import("../lib/router.js").Params} params */
export async function session({ id = "", ...params }) {
  const filter = { session: id || "none" };
  const [history, insights] = await Promise.all([
    get("history", { ...filter, by: "session" }),
    get("insights", filter),
  ]);
  const back = backLink("/usage?by=session", "Sessions");
  const detail = history.rows[0]?.session;
  if (!detail) return [back, pageHead("Session"), empty("No usage is recorded for this session")];
  const where = [
    title(detail.harness),
    detail.project && tilde(detail.project),
    `last active ${moment(detail.lastActive)}`,
  ];
  return [
    back,
    pageHead(`Session ${shortId(id)}`, where.filter(Boolean).join(" · ")),
    totalsStats(history.totals),
    contextCard(insights.timeline ?? []),
    h("div", "grid halves", breakdownCard(insights), wasteCard(insights)),
    carriedCard(insights, params),
  ];
}
