// Where tokens went, as cards that the Insights page and a session share.

import { address } from "../lib/api.js";
import { h } from "../lib/dom.js";
import {
  bytes,
  compact,
  count,
  moment,
  number,
  percent,
  tilde,
  title,
  usd,
  words,
} from "../lib/format.js";
import { here } from "../lib/router.js";
import { meter, splitBar, swatch } from "./charts.js";
import { figures, table } from "./table.js";
import { badge, card, disclosure, finding, item, moreLink, segments } from "./ui.js";
import { sessionLink } from "./usage.js";

/** @import { Insights, Part } from "#api" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Params } from "../lib/router.js" */
/** @typedef {{ costUsd: number | null, percent: number }} Cost */

/** @type {Record<Part["part"], string>} */
const PARTS = {
  "tool-results": "What tools returned, paid for again by each later request",
  "fixed-context": "System prompt, instructions and tool lists",
  conversation: "Your messages and the agent's earlier replies",
  output: "What the model wrote",
  unexplained: "What the logs do not attribute",
};

const LISTS = /** @type {const} */ ([
  ["tools", "Tools"],
  ["programs", "Programs"],
  ["subcommands", "Subcommands"],
  ["mcpServers", "MCP servers"],
  ["skills", "Skills"],
  ["subagents", "Subagent answers"],
  ["subagentRequests", "Subagent requests"],
]);

/** @param {Cost} cost */
export function cost({ costUsd, percent: share }) {
  return h(
    "span",
    "cost num",
    h("span", "muted", usd(costUsd)),
    h("span", "strong", percent(share)),
  );
}

/** Where the app does what an advice's command does. @param {Insights["advice"][number]} advice */
export function adviceLink({ command }) {
  const [name, , id] = command.split(" ");
  if (name === "insights") return moreLink(address("/usage/session", { id }), "Worst session");
  return name === "plan"
    ? moreLink("/setup#optimizers", "Set up")
    : h("code", {}, `token-harness ${command}`);
}

/** @param {Insights} insights */
export function breakdownCard({ breakdown, totals }) {
  return card(
    {
      title: "Where the cost goes",
      note: `${usd(totals.listPriceUsd)} at list prices`,
      aside: badge("quiet", "Estimated split"),
    },
    splitBar(breakdown.map((part) => part.percent)),
    h(
      "div",
      "items",
      breakdown.map((part, index) =>
        item([swatch(index), words(part.part)], PARTS[part.part], cost(part)),
      ),
    ),
  );
}

/** @param {Insights} insights @param {Params} params */
export function carriedCard(insights, params) {
  const lists = LISTS.filter(([key]) => insights[key].length > 0);
  const [chosen] = lists.find(([key]) => key === params.list) ?? lists[0] ?? [];
  if (!chosen) return null;
  const rows = insights[chosen];
  const most = Math.max(...rows.map((row) => row.percent));
  const links = lists.map(([key, label]) => ({
    label,
    href: here({ list: key }),
    current: key === chosen,
  }));
  return card(
    {
      title: "Carried cost",
      note: "A result is paid for again by each later request, until compaction.",
      aside: segments("List", links),
    },
    table(
      "Carried cost",
      rows,
      [
        { label: "Name", cell: (row) => row.name, sort: (row) => row.name, kind: "name" },
        { label: "Relative cost", cell: (row) => meter(row.percent / most), kind: "grow wide" },
        figures("Calls", (row) => row.calls),
        figures("Received", (row) => row.resultBytes, bytes, "wide"),
        { label: "Cost", cell: (row) => usd(row.costUsd), sort: (row) => row.percent, kind: "num" },
        figures("Share", (row) => row.percent, percent, "strong"),
      ],
      8,
    ),
  );
}

/**
 * One kind of waste, with its worst cases inside.
 * @template {Cost} Case
 * @param {string} name
 * @param {{ count: number, worst: Case[] } & Partial<Cost>} waste
 * @param {(it: Case) => [title: Child, note: Child]} describe
 */
function wasteKind(name, { count: found, worst, costUsd = null, percent: share }, describe) {
  if (found === 0) return finding("good", { message: `${name}: none` });
  const summary = [
    h("span", "item-title", name),
    badge("quiet", number(found)),
    share !== undefined && cost({ costUsd, percent: share }),
  ];
  return disclosure(
    name,
    summary,
    h(
      "div",
      "items",
      worst.map((it) => item(...describe(it), cost(it))),
    ),
  );
}

/** @param {Insights} insights */
export function wasteCard({ cacheMisses, rereads, oversizedResults, unused }) {
  return card(
    { title: "Waste", note: "Cost that bought nothing new" },
    h(
      "div",
      "items",
      wasteKind("Expensive cache misses", cacheMisses, (it) => [
        `${compact(it.missedTokens)} tokens, likely cause: ${words(it.cause).toLowerCase()}`,
        [sessionLink(it.session), ` · ${moment(it.at)}`],
      ]),
      wasteKind("Files read again unchanged", rereads, (it) => [
        `${tilde(it.file ?? "A file read by a shell command")}, ${count(it.repeats, "repeat")}`,
        sessionLink(it.session),
      ]),
      wasteKind("Oversized results", oversizedResults, (it) => [
        `${bytes(it.resultBytes)} from ${it.tool}`,
        [sessionLink(it.session), ` · ${moment(it.at)}`],
      ]),
      wasteKind("Loaded and never used", { count: unused.length, worst: unused }, (it) => [
        it.name,
        `${it.kind === "skill" ? "Skill" : "MCP server"} of ${title(it.harness)}, in ${count(it.threads, "conversation")}`,
      ]),
    ),
  );
}
