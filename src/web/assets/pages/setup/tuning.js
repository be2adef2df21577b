// Optional changes to the agents' own settings, and the advice behind them.

import { h, prose } from "../../lib/dom.js";
import { title, words } from "../../lib/format.js";
import { changeButton, resultAt } from "../../parts/change.js";
import { badge, disclosure, item, select } from "../../parts/ui.js";

/** @import { Setup } from "#api" */

const FEATURES = [
  [
    "statusline",
    "Status line",
    "Shows context and allowance in Claude Code, and records the allowance.",
  ],
  [
    "keep-history",
    "Keep history",
    "Imports usage when a session ends, before the agent deletes its logs.",
  ],
  ["agent-skill", "Agent skill", "Lets the agent ask token-harness for advice before a task."],
  [
    "native-policy",
    "Lasting effort",
    "Sets reasoning effort and verbosity for the work you usually do.",
  ],
];

const policy = { task: "standard", profile: "balanced" };

/** @param {keyof typeof policy} field @param {string} label @param {string[]} values */
function policyChoice(field, label, values) {
  return select(
    label,
    values.map((value) => [value, words(value)]),
    policy[field],
    (value) => Object.assign(policy, { [field]: value }),
  );
}

/** @param {string[]} feature @param {Setup} setup */
function featureRow([kind, name, purpose], { owned }) {
  const isOn = owned.some((it) => it.feature === kind);
  const isPolicy = kind === "native-policy";
  return item(
    [name, isOn && badge("good", "On")],
    purpose,
    isPolicy && [
      policyChoice("task", "Kind of task", ["mechanical", "standard", "hard", "critical"]),
      policyChoice("profile", "Profile", ["economy", "balanced", "quality"]),
    ],
    isOn &&
      changeButton("Remove", () => ({ kind: "remove", feature: kind }), {
        place: "tuning",
        approve: "Remove it",
        kind: "ghost",
      }),
    changeButton("Review", () => ({ kind, ...(isPolicy && policy) }), { place: "tuning" }),
  );
}

/** @param {Setup} setup */
export function tuning(setup) {
  const advice = (setup.advice?.harnesses ?? []).flatMap(({ harness, advice }) =>
    advice.map((it) => item(prose(it.action), `${title(harness)}: ${it.evidence.join("; ")}`)),
  );
  const list = disclosure("advice", `Advice for now (${advice.length})`, h("div", "items", advice));
  list.open ||= location.hash === "#advice";
  const features = h(
    "div",
    "items",
    FEATURES.map((feature) => featureRow(feature, setup)),
  );
  return [
    h("div", "card", resultAt("tuning"), features),
    advice.length > 0 && h("div", { class: "card", id: "advice" }, list),
  ];
}
