// The Dashboard: is it ready, what is next, what is active, and what has been measured.

import { get } from "../lib/api.js";
import { h, prose } from "../lib/dom.js";
import { compact, fromNow, number, percent, price, title, tokens } from "../lib/format.js";
import { isPending } from "../lib/refresh.js";
import { gauges } from "../parts/allowance.js";
import { icon } from "../parts/icons.js";
import { adviceLink } from "../parts/insights.js";
import { effectStats, testedName } from "../parts/paired.js";
import { USUAL_PERIOD } from "../parts/period.js";
import { checkLine, isPresent, pairBadge, pairReason } from "../parts/stack.js";
import { badge, card, empty, finding, item, later, moreLink, pageHead, stat } from "../parts/ui.js";
import { dailyChart, daysByAgent, MEASURES, noUsage } from "../parts/usage.js";

/** @import { Dashboard, HistoryReport, NextStep, Readiness, SavingsReport } from "#api" */

const FILTERS = { since: USUAL_PERIOD };

/** @type {Record<Readiness, [import("../parts/ui.js").Tone, string]>} */
const STATES = {
  ready: ["good", "Ready"],
  limited: ["warn", "Working, with limits"],
  "action-needed": ["warn", "Action needed"],
  "setup-needed": ["info", "Setup needed"],
};

/** @type {Record<NextStep["code"], [href: string, label: string]>} */
const ACTIONS = {
  "install-agent": ["/setup#agents", "See how"],
  "install-optimizer": ["/setup#optimizers", "See the optimizers"],
  repair: ["/setup#checks", "See the fix"],
  "review-setup": ["/setup#optimizers", "Go to setup"],
  "review-stack": ["/setup#optimizers", "Go to the review"],
  "review-quality": ["/results", "See the runs"],
  verify: ["/setup#checks", "Go to checks"],
  "spare-allowance": ["/setup#advice", "See the advice"],
  "use-agent": ["/setup#checks", "Go to checks"],
  measure: ["/setup#experiments", "Start measuring"],
  "see-results": ["/results", "See the results"],
};

/** @param {Dashboard} report */
function nextStep({ state, nextStep: step }) {
  if (!state || !step) {
    return h(
      "section",
      "next",
      h(
        "div",
        {},
        badge("quiet", "Checking"),
        h("h2", {}, "Looking at your setup…"),
        h("p", "muted", "This only reads. Nothing changes without your approval."),
      ),
    );
  }
  const [tone, name] = STATES[state];
  const [href, label] = ACTIONS[step.code];
  return h(
    "section",
    "next",
    h(
      "div",
      {},
      badge(step.code === "repair" ? "bad" : tone, name),
      h("h2", {}, step.title),
      h("p", "muted", prose(step.reason)),
    ),
    h("a", { class: "button primary", href }, label, icon("arrow")),
  );
}

/** Optimizers' figures are never added together, so each has its own. @param {SavingsReport} savings */
function reductions({ providers }) {
  if (providers.length === 0)
    return stat({
      label: "Tool output saved",
      value: null,
      note: "No optimizer has recorded anything",
    });
  return providers.map((it) =>
    stat({
      label: `${title(it.provider)}: output saved`,
      value: compact(it.saved),
      basis: it.class === "exact-local" ? "measured" : "estimated",
      note: `${it.unit === "tokens" ? "Tokens" : "Characters"}, of ${compact(it.claimed)} that it claims`,
      href: "/results",
      tone: it.saved < 0 ? "bad" : undefined,
    }),
  );
}

/** Of several tested changes: a regression, else one that is in use, else the best tested. @param {SavingsReport} savings @param {Dashboard} report */
function measured(savings, { pairs }) {
  /** @param {import("#api").Effect} effect */
  const urgency = ({ candidate, harness, quality }) => {
    const isInUse = pairs.some(
      (it) => it.wiredBy && it.provider === candidate && it.harness === harness,
    );
    return Number(isInUse) * (quality.state === "regressed" ? 2 : 1);
  };
  const [effect] = savings.paired.effects.toSorted(
    (a, b) => urgency(b) - urgency(a) || b.quality.pairs - a.quality.pairs,
  );
  const { fiveHour, cost, quality } = effectStats(effect);
  const heading = `Value in the last 30 days${effect ? ` · paired runs of ${testedName(effect)}` : ""}`;
  return h(
    "section",
    "stack tight",
    h("h2", "caption", heading),
    h("div", "stats", reductions(savings), fiveHour, cost, quality),
  );
}

/** @param {HistoryReport} history @param {Awaited<ReturnType<typeof daysByAgent>>} days */
function usageCard({ totals, trend }, days) {
  const head = {
    title: "Daily usage",
    note: "Last 30 days, at API list prices",
    aside: moreLink("/usage", "Usage"),
  };
  if (totals.requests === 0) return card(head, noUsage());
  const change = trend.changePercent;
  const figure = (/** @type {string} */ value, /** @type {string} */ label) =>
    h("div", {}, h("span", "figure", value), h("span", "muted small", label));
  const isPriced = totals.listPriceUsd !== null;
  return card(
    isPriced ? head : { ...head, note: "Last 30 days, in tokens" },
    h(
      "div",
      "figures",
      isPriced && figure(price(totals), "estimated"),
      figure(compact(tokens(totals)), "tokens"),
      figure(number(totals.requests), "requests"),
      change !== null &&
        figure(`${change < 0 ? "−" : "+"}${percent(Math.abs(change))}`, "token trend"),
    ),
    dailyChart(days, isPriced ? MEASURES.price : MEASURES.tokens, {}),
  );
}

/** @param {Dashboard} report */
function allowanceCard({ harnesses }) {
  const agents = harnesses.filter((agent) => agent.budget || isPresent(agent.tool));
  const remedy = () => h("a", { href: "/setup#agents" }, "See how to get a reading");
  return card(
    { title: "Allowance" },
    agents.map((agent) =>
      h("div", "stack tight", h("h3", "eyebrow", title(agent.harness)), gauges(agent, remedy())),
    ),
    agents.length === 0 &&
      empty("No agent found yet", "Its five-hour and weekly limits will show here."),
  );
}

/** @param {Dashboard} report */
function activeCard({ pairs, problems }) {
  const active = pairs.filter((pair) => pair.wiredBy);
  return card(
    { title: "Active optimizers", aside: moreLink("/setup", "Setup") },
    active.length > 0
      ? h(
          "div",
          "items",
          active.map((pair) =>
            item(
              `${title(pair.provider)} for ${title(pair.harness)}`,
              pair.state === "healthy" && pairReason(pair),
              pairBadge(pair),
            ),
          ),
        )
      : h("p", "muted", "None is connected to an agent."),
    problems.map(checkLine),
    active.length > 0 &&
      problems.length === 0 &&
      finding("good", { message: "No integration needs attention." }),
  );
}

/** The first advice that still applies, or else the costliest tool. @param {Dashboard} report */
async function topInsight({ pairs }) {
  const {
    advice,
    tools: [tool],
  } = await get("insights", FILTERS);
  const hasOptimizer = pairs.some((pair) => pair.wiredBy);
  const first = advice.find((it) => !(hasOptimizer && it.code === "try-optimizer"));
  if (first) return item(first.title, first.evidence, adviceLink(first));
  if (tool)
    return item(
      `${tool.name} is your costliest tool`,
      `Its results are an estimated ${percent(tool.percent)} of your cost.`,
    );
  return h(
    "p",
    "muted",
    isPending("tools") ? "Reading tool calls…" : "Nothing stands out in the last 30 days.",
  );
}

export async function dashboard() {
  const [report, savings, history, days] = await Promise.all([
    get("dashboard"),
    get("savings", FILTERS),
    get("history", FILTERS),
    daysByAgent(FILTERS),
  ]);
  const { checkedAt, recommendation } = report;
  return [
    pageHead(
      "Dashboard",
      null,
      checkedAt && h("span", "muted small", `Checked ${fromNow(checkedAt)}`),
    ),
    nextStep(report),
    measured(savings, report),
    h("div", "grid main-side", usageCard(history, days), allowanceCard(report)),
    h(
      "div",
      "grid main-side",
      card(
        { title: "Worth a look", aside: moreLink("/insights", "Insights") },
        h(
          "div",
          "items",
          later("insight", topInsight(report)),
          recommendation &&
            item(
              prose(`${title(recommendation.harness)}: ${recommendation.action}`),
              recommendation.evidence[0],
            ),
        ),
      ),
      activeCard(report),
    ),
  ];
}
