// Audited live benchmarks: each arm beside the control, pair by pair.

import { address } from "../lib/api.js";
import { h } from "../lib/dom.js";
import {
  compact,
  count,
  moment,
  NOT_MEASURED,
  number,
  percent,
  title,
  words,
} from "../lib/format.js";
import { legend } from "./charts.js";
import { badge, card, item, moreLink, notice } from "./ui.js";

/** @import { ArmSummary, LiveResult } from "#api" */

/** @param {number} change Above zero is a loss. @param {(value: number) => string} format */
function direction(change, format) {
  return `${format(Math.abs(change))} ${change > 0 ? "more" : "fewer"}`;
}

/** One line for each pair, from the control's tokens to the arm's, on a scale from zero. @param {ArmSummary} arm @param {number} most */
function pairedPlot({ name, pairs }, most) {
  const line = (
    /** @type {ArmSummary["pairs"][number]} */ { task, seed, control, arm, difference },
  ) => {
    const [from, to] = [control.total / most, arm.total / most];
    const marks = [
      h("span", { class: "range", vars: { at: Math.min(from, to), share: Math.abs(to - from) } }),
      h("span", { class: "estimate series-4", vars: { at: from } }),
      h("span", { class: "estimate series-0", vars: { at: to } }),
    ];
    const isLoss = difference.total > 0;
    return h(
      "div",
      `paired ${isLoss ? "bad" : "good"}`,
      h("span", {}, task, h("span", "muted", ` #${seed}`)),
      h("div", { class: "track", "aria-hidden": "true" }, marks),
      h(
        "span",
        "num",
        `${compact(control.total)} → ${compact(arm.total)}`,
        isLoss && h("span", "toned", " loss"),
      ),
    );
  };
  return (
    pairs.length > 0 && [h("div", {}, pairs.map(line)), legend([title(name), "Control"], [0, 4])]
  );
}

/** @param {ArmSummary} arm */
function outcome({ kind, difference, percent: change, pairCount }) {
  if (kind === "control") return null;
  if (!difference || change === null) return badge("quiet", NOT_MEASURED);
  const { mean, sd } = difference.total;
  const spread = sd === null ? "" : `, SD ${compact(sd)}`;
  return [
    h(
      "span",
      "muted small",
      `${direction(Math.round(mean), number)} a run${spread}, in ${count(pairCount, "pair")}`,
    ),
    badge(change > 0 ? "bad" : "info", `${direction(change, percent)} tokens`),
  ];
}

/** @param {LiveResult["claim"]} claim */
function verdict(claim) {
  if (!claim)
    return h("p", "muted small", "Only a confirmation with a frozen protocol can support a claim.");
  const {
    arm,
    comparator,
    measure,
    outcome: conclusion,
    ratioMillionths: ratio,
    otherAttempts,
  } = claim;
  const share = (/** @type {number} */ millionths) => percent(millionths / 10_000);
  const figure =
    ratio &&
    ` ${arm} used ${share(ratio.estimate)} of ${comparator}'s ${words(measure).toLowerCase()} (${share(ratio.lower)} to ${share(ratio.upper)}); the claim was under ${share(claim.marginMillionths)}.`;
  const others = otherAttempts.map((it) => `${it.campaign} (${it.outcome ?? "never audited"})`);
  const tone = /** @type {const} */ ({
    confirmed: "good",
    inconclusive: "info",
    worse: "bad",
    invalid: "warn",
  })[conclusion];
  return notice(tone, {
    message: `${words(conclusion)}.${figure ?? ""}`,
    remediation: others.length > 0 ? `Other attempts at this claim: ${others.join(", ")}` : null,
  });
}

/** @param {LiveResult} result */
export function liveCard({ campaign, harness, model, auditedAt, auditPassed, arms, claim }) {
  const totals = arms.flatMap((arm) =>
    arm.pairs.flatMap((pair) => [pair.control.total, pair.arm.total]),
  );
  const most = 1.03 * Math.max(1, ...totals);
  const armRows = (/** @type {ArmSummary} */ arm) =>
    h(
      "div",
      "stack",
      item(
        words(title(arm.name)),
        `${arm.passes} of ${count(arm.attempts, "run")} passed`,
        outcome(arm),
      ),
      pairedPlot(arm, most),
    );
  return card(
    {
      title: [
        `Live benchmark ${campaign}`,
        auditPassed ? badge("good", "Audit passed") : badge("bad", "Audit failed"),
      ],
      note: `${title(harness)}, ${model}, ${moment(auditedAt)}. Billed tokens, measured on the wire; they enter no total.`,
      aside: moreLink(address("/ledger", { kind: "live", text: campaign }), "Events"),
    },
    h("div", "items", arms.map(armRows)),
    verdict(claim),
  );
}
