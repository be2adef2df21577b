// One evaluation: its next step, and what it has shown so far. The user runs the agent; we capture.

import { get, post } from "../lib/api.js";
import { h, prose } from "../lib/dom.js";
import { count, percent, tilde, title } from "../lib/format.js";
import { redraw } from "../lib/router.js";
import { problems, writeButton } from "../parts/change.js";
import { meter } from "../parts/charts.js";
import { closeDialog, showDialog } from "../parts/dialog.js";
import { gateList } from "../parts/gates.js";
import {
  campaignIntervals,
  PAIRS_NOTE,
  pairsTable,
  qualityText,
  span,
  testedName,
} from "../parts/paired.js";
import { backLink, card, command, facts, notice, pageHead, select } from "../parts/ui.js";

/** @import { CampaignReport } from "#api" */
/** @typedef {NonNullable<CampaignReport["next"]>} Due */

/** @type {Record<Due["task"], string>} */
const TASKS = {
  mechanical: "a rename, a lookup or another routine edit",
  standard: "an everyday feature or fix",
  hard: "a difficult bug, or a change across several parts",
  critical: "architecture, a migration or a release",
};

/** Names the step that this page saw, so that a stale tab is refused. @param {Due} due @param {object} step */
async function capture({ benchmarkId, variant }, step) {
  try {
    const warnings = problems((await post("capture", { benchmarkId, variant, step })).diagnostics);
    if (warnings.length > 0) showDialog("Recorded, with a warning", warnings);
    else closeDialog();
  } finally {
    await redraw();
  }
}

/** @param {string} label */
function checkbox(label) {
  const input = h("input", { type: "checkbox", required: true });
  return { input, row: h("label", "check", input, label) };
}

/** @param {Due} due */
function startControls(due) {
  const { task, harness, candidate, variant } = due;
  const isOn =
    variant === "optimized" &&
    checkbox(
      `${title(candidate ?? "It")} is switched on. This is recorded, and proves nothing by itself.`,
    );
  const start = async () => {
    if (isOn && !isOn.input.reportValidity()) return;
    await capture(due, { action: "start", task, harness, candidate, acknowledged: Boolean(isOn) });
  };
  const button = writeButton(`Start ${variant} capture`, start, "primary");
  return button && [isOn ? isOn.row : null, h("div", "row", button)];
}

/** @param {Due} due */
async function askOutcome(due) {
  const result = select(
    "Result",
    [
      ["", "Choose…"],
      ["passed", "Passed"],
      ["failed", "Failed"],
    ],
    "",
  );
  result.required = true;
  const attempts = h("input", { type: "number", min: 1, max: 1000, value: 1, required: true });
  const billed = checkbox("This run was billed by the token");
  billed.input.required = false;
  const record = async () => {
    if (!result.reportValidity() || !attempts.reportValidity()) return;
    await capture(due, {
      action: "finish",
      passed: result.value === "passed",
      attempts: attempts.valueAsNumber,
      billed: billed.input.checked,
    });
  };
  const fields = h(
    "div",
    "grid halves",
    h("label", "field", "Result", result),
    h("label", "field", "Attempts that it took", attempts),
  );
  showDialog(
    `Finish the ${due.variant} run`,
    [
      h("p", "muted", "Did the agent do the task properly? A finished run cannot be replaced."),
      fields,
      billed.row,
    ],
    writeButton("Record outcome", record, "primary"),
  );
}

/** @param {Due} due */
function finishControls(due) {
  const discard = () => capture(due, { action: "discard" });
  return h(
    "div",
    "row",
    writeButton("Finish capture", () => askOutcome(due), "primary"),
    writeButton("Discard this run", discard, "ghost"),
  );
}

/** @param {CampaignReport} campaign @param {Due} due */
function stepCard({ guide, waitingFor, finishedPairs, plannedPairs }, due) {
  const isStart = due.action === "start";
  const what = isStart
    ? `Take a ${due.task} task: ${TASKS[due.task]}. Both runs of a pair get the same prompt and the same files, each in a new session.`
    : `The capture is open. Give ${title(due.harness)} the task in a new session, and use no other session until you finish.`;
  const blocked =
    waitingFor &&
    notice("warn", {
      message: `A run of \`${waitingFor.benchmarkId}\` is still open on this agent. Finish it first.`,
      remediation: `\`token-harness ${waitingFor.command}\``,
    });
  return card(
    {
      title: isStart ? `Next: the ${due.variant} run` : `Capturing the ${due.variant} run`,
      aside: h("span", "muted small", `Pair ${finishedPairs + 1} of ${plannedPairs}`),
    },
    meter(finishedPairs / plannedPairs),
    h("p", {}, what),
    guide &&
      h("div", "stack tight", h("p", "muted", prose(guide.advice)), guide.commands.map(command)),
    blocked ?? (isStart ? startControls(due) : finishControls(due)),
  );
}

/** @param {CampaignReport} campaign */
function findingsCard(campaign) {
  const { quality, timeSaving, activation, decisionReady } = campaign;
  return card(
    {
      title: "Result",
      note: decisionReady ? "Enough evidence to decide." : "Not enough evidence to decide.",
    },
    campaignIntervals([campaign]),
    facts([
      ["Quality", qualityText(quality)],
      [
        "Time saved",
        timeSaving && `${percent(timeSaving.estimate)} (${span(timeSaving, percent)})`,
      ],
      [
        "Seen active",
        `In ${count(activation.verified, "run")}; not in ${activation.blocked}; unknown in ${activation.unknown}`,
      ],
    ]),
    campaign.gates && gateList(campaign.benchmarkId, campaign.gates),
  );
}

/** @param {import("../lib/router.js").Params} params */
export async function campaign({ id, candidate, harness }) {
  const report = await get("campaign", { id, candidate, harness });
  return [
    backLink("/setup#experiments", "Setup"),
    pageHead(
      testedName(report),
      `The evaluation ${report.benchmarkId}, in ${tilde(report.project)}`,
    ),
    report.next && stepCard(report, report.next),
    report.finishedPairs > 0 && findingsCard(report),
    report.pairs.length > 0 && card({ title: "Pairs", note: PAIRS_NOTE }, pairsTable(report.pairs)),
  ];
}
