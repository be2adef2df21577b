// What only paired runs can show: allowance, API cost and quality, and the pairs behind them.

import { address } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { compact, count, NOT_MEASURED, percent, title, usd, words } from "../lib/format.js";
import { interval } from "./charts.js";
import { table } from "./table.js";
import { badge, item, stat } from "./ui.js";

/** @import { CampaignView, Effect, Interval, PairView, Quality, RunView } from "#api" */
/** @typedef {Pick<Effect["fiveHour"], "state" | "pairs" | "savedPerTask">} Claim */

/** @type {Record<string, import("./ui.js").Tone | undefined>} */
const TONES = {
  promising: "good",
  "optimized-better": "good",
  mixed: "warn",
  incomparable: "warn",
  negative: "bad",
  "baseline-better": "bad",
};

/** @param {{ candidate: string | null, harness: string }} tested */
export function testedName({ candidate, harness }) {
  return `${candidate ? title(candidate) : "Unnamed change"} on ${title(harness)}`;
}

/** @param {Interval} range @param {(value: number) => string} format */
export function span({ low, high }, format) {
  return `${format(low)} to ${format(high)}`;
}

/** @param {Effect | undefined} effect */
function pairsAddress(effect) {
  return (
    effect &&
    address("/results/evaluations", { candidate: effect.candidate, harness: effect.harness })
  );
}

/**
 * @param {{ label: string, format: (value: number) => string, unit: string, needs: string }} figure
 * @param {Claim | undefined} claim
 * @param {string | undefined} href
 */
function claimStat({ label, format, unit, needs }, claim, href) {
  if (!claim?.savedPerTask) {
    return stat({
      label,
      value: null,
      note: `Needs 3 pairs ${needs}${claim?.pairs ? `; has ${claim.pairs}` : ""}`,
    });
  }
  const { state, savedPerTask: saved, pairs } = claim;
  const range = `${span(saved, format)}${unit} saved a task over ${count(pairs, "pair")}`;
  if (state === "inconclusive")
    return stat({ label, value: "Inconclusive", isWord: true, note: range, href });
  if (state !== "measured")
    return stat({
      label,
      value: "Not claimed",
      isWord: true,
      note: "Quality regressed",
      href,
      tone: "warn",
    });
  const isLoss = saved.high < 0;
  const value = `${format(Math.abs(saved.estimate))}${unit} ${isLoss ? "lost" : "saved"}`;
  return stat({
    label,
    value,
    basis: "measured",
    note: range,
    href,
    tone: isLoss ? "bad" : undefined,
  });
}

/** @param {Quality} quality */
export function qualityText({ state, pairs, onlyBaselinePassed, onlyOptimizedPassed }) {
  if (state === "not-measured") return NOT_MEASURED;
  if (state === "preserved") return `No regression seen in ${count(pairs, "pair")}`;
  return `Of ${count(pairs, "pair")}, ${onlyBaselinePassed} passed only without it and ${onlyOptimizedPassed} only with it`;
}

/** @param {Effect | undefined} effect */
function qualityStat(effect) {
  if (!effect || effect.quality.state === "not-measured")
    return stat({
      label: "Quality",
      value: null,
      note: "Needs a pair with a pass or fail for each run",
    });
  const isRegressed = effect.quality.state === "regressed";
  return stat({
    label: "Quality",
    value: isRegressed ? "Regressed" : "Held",
    basis: "measured",
    note: qualityText(effect.quality),
    href: pairsAddress(effect),
    tone: isRegressed ? "bad" : undefined,
  });
}

/** One tested change's figures; without one, what each would take. @param {Effect} [effect] */
export function effectStats(effect) {
  const points = {
    format: (/** @type {number} */ value) => value.toFixed(1),
    unit: " pts",
    needs: "with the agent's own readings",
  };
  const href = pairsAddress(effect);
  return {
    fiveHour: claimStat({ label: "5-hour allowance", ...points }, effect?.fiveHour, href),
    weekly: claimStat({ label: "Weekly allowance", ...points }, effect?.weekly, href),
    cost: claimStat(
      { label: "API cost", format: usd, unit: "", needs: "that were billed by the token" },
      effect?.apiCost,
      href,
    ),
    quality: qualityStat(effect),
  };
}

/** @param {Pick<CampaignView, "next" | "signal">} campaign */
export function signalBadge({ next, signal }) {
  return next ? badge("info", "Running") : badge(TONES[signal] ?? "quiet", words(signal));
}

/** @param {{ benchmarkId: string }} campaign */
export function campaignAddress({ benchmarkId }) {
  return address("/setup/evaluation", { id: benchmarkId });
}

/** Campaigns with their 95% intervals on one scale. @param {CampaignView[]} campaigns */
export function campaignIntervals(campaigns) {
  const ends = campaigns.flatMap(({ saving }) => (saving ? [saving.low, saving.high] : []));
  const reach = Math.ceil(Math.max(10, ...ends.map(Math.abs)) / 10) * 10;
  const row = (/** @type {CampaignView} */ campaign) => {
    const { saving, metric, finishedPairs, plannedPairs, rule } = campaign;
    const name = [
      h("a", { href: campaignAddress(campaign) }, testedName(campaign)),
      signalBadge(campaign),
    ];
    const figure =
      saving && metric
        ? [
            h(
              "p",
              "small",
              h("span", "strong", percent(saving.estimate)),
              ` of ${title(metric)} saved (${span(saving, percent)})`,
            ),
            interval(saving, reach),
          ]
        : h("p", "gap", `${NOT_MEASURED} yet`);
    return h(
      "div",
      "grid halves",
      item(name, `${finishedPairs} of ${plannedPairs} pairs. ${words(title(rule))}.`),
      h("div", "stack tight", figure),
    );
  };
  return h("div", "items", campaigns.map(row));
}

/** @param {RunView | null} run */
function runCell(run) {
  if (!run?.outcome) return h("span", "muted", run ? "Running" : "Not run");
  const cost = h(
    "span",
    { class: "muted", title: run.marks.map(title).join("; ") || null },
    run.usage ? compact(run.usage.localCost) : NOT_MEASURED,
  );
  return [run.outcome.passed ? "Passed" : badge("bad", "Failed"), " · ", cost];
}

/** @param {PairView} pair */
function verdictCell({ verdict, decidedBy, reasons }) {
  const why = decidedBy ? `on ${title(decidedBy)}` : reasons.map(title).join("; ");
  return [
    badge(TONES[verdict ?? ""] ?? "quiet", words(verdict ?? "unfinished")),
    " ",
    h("span", "muted wide", why),
  ];
}

/** @param {PairView[]} pairs */
export function pairsTable(pairs) {
  return table(
    "Pairs",
    pairs,
    [
      {
        label: "Pair",
        cell: (pair) =>
          h("a", { href: address("/ledger", { id: pair.benchmarkId }) }, pair.benchmarkId),
        kind: "name",
      },
      { label: "Task", cell: (pair) => words(pair.task), kind: "wide" },
      { label: "Baseline", cell: (pair) => runCell(pair.baseline), kind: "wide" },
      { label: "Optimized", cell: (pair) => runCell(pair.optimized), kind: "wide" },
      { label: "Verdict", cell: verdictCell, kind: "grow" },
      {
        label: "Saved",
        cell: ({ percentSaved }) => (percentSaved === null ? NOT_MEASURED : percent(percentSaved)),
        sort: (pair) => pair.percentSaved ?? -Infinity,
        kind: "num strong",
      },
    ],
    16,
  );
}

export const PAIRS_NOTE =
  "Each run's cost is in uncached input tokens. A pair links to its events.";
