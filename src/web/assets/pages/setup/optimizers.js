// The managed optimizers, and the state of their combination.

import { h, prose } from "../../lib/dom.js";
import { title } from "../../lib/format.js";
import { changeButton, resultAt } from "../../parts/change.js";
import {
  checkLine,
  installHint,
  isPresent,
  pairBadge,
  pairReason,
  toolBadge,
} from "../../parts/stack.js";
import { badge, card, disclosure, item } from "../../parts/ui.js";

/** @import { Pair, Setup, StackView, Tool } from "#api" */

/** The findings that an option of the plan resolves. @type {Record<string, [label: string, option: string] | undefined>} */
const REMEDIES = {
  "approval-prompts": ["Review allow rules", "allowRewritten"],
  "sandbox-blocks-records": ["Review sandbox access", "recordInSandbox"],
};

/** @param {Pair} pair */
function pairDetails({ provider, harness, checks }) {
  const line = (/** @type {Pair["checks"][number]} */ check) => {
    const remedy = REMEDIES[check.code];
    const fix =
      remedy &&
      changeButton(remedy[0], () => ({ kind: "wire", provider, harness, [remedy[1]]: true }), {
        place: provider,
      });
    return fix
      ? h("div", "item", checkLine({ ...check, remediation: null }), fix)
      : checkLine(check);
  };
  return [h("h4", "eyebrow", title(harness)), checks.map(line)];
}

/** @param {Tool} tool @param {StackView} stack @param {Setup} setup */
function optimizerCard(tool, stack, { owned }) {
  const head = { title: [tool.title, toolBadge(tool)], level: /** @type {const} */ ("h3") };
  const provider = tool.id;
  const pairs = stack.pairs.filter((pair) => pair.provider === provider);
  if (!isPresent(tool) && pairs.length === 0) {
    return card(
      head,
      h("p", "muted", "Install it yourself, then refresh. token-harness connects it."),
      installHint(tool),
    );
  }
  const isFirst = stack.fingerprint.length === 0;
  const actions = [
    owned.some((it) => it.feature === provider) &&
      changeButton("Remove", () => ({ kind: "remove", feature: provider }), {
        place: provider,
        approve: "Remove it",
        kind: "ghost",
      }),
    changeButton("Review setup", () => ({ kind: "wire", provider }), {
      place: provider,
      kind: isFirst ? "primary" : "",
    }),
  ];
  return card(
    { ...head, aside: h("div", "row", actions) },
    resultAt(provider),
    pairs.length === 0
      ? h("p", "muted", "There is no agent to connect it to yet.")
      : h(
          "div",
          "items",
          pairs.map((pair) => item(title(pair.harness), prose(pairReason(pair)), pairBadge(pair))),
          disclosure(provider, "What was checked", pairs.map(pairDetails)),
        ),
  );
}

/** @param {StackView} stack */
function combination({ review, fingerprint }) {
  if (review.state === "not-applicable") return null;
  const record = (/** @type {string} */ label, /** @type {string} */ verdict) =>
    review.state !== verdict &&
    changeButton(label, () => ({ kind: "stack-review", verdict }), {
      place: "stack",
      approve: "Record it",
    });
  const states = {
    reviewed: badge("good", "Reviewed"),
    incompatible: badge("bad", "Incompatible"),
    "not-recorded": badge("warn", "Not reviewed"),
  };
  const note = `${fingerprint.map((it) => title(it.provider)).join(" and ")} together. Each working alone does not prove that they work together.`;
  return card(
    { title: ["Combined stack", states[review.state]], note, level: "h3" },
    resultAt("stack"),
    review.changed.length > 0 &&
      h("p", "muted small", `Since the last review: ${review.changed.join("; ")}`),
    h(
      "div",
      "row",
      record("Record as working", "reviewed"),
      record("Record as incompatible", "incompatible"),
    ),
  );
}

/** @param {StackView} stack @param {Setup} setup */
export function optimizers(stack, setup) {
  return [
    stack.tools
      .filter((tool) => tool.role === "provider")
      .map((tool) => optimizerCard(tool, stack, setup)),
    combination(stack),
  ];
}
