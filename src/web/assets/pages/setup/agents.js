// The coding agents, each with its allowance and the optimizers connected to it.

import { h, prose } from "../../lib/dom.js";
import { title } from "../../lib/format.js";
import { gauges } from "../../parts/allowance.js";
import { changeButton, resultAt } from "../../parts/change.js";
import { installHint, isPresent, toolBadge } from "../../parts/stack.js";
import { card } from "../../parts/ui.js";

/** @import { Dashboard, HarnessState, Setup } from "#api" */

/** @param {HarnessState} agent @param {Dashboard} dashboard @param {Setup} setup */
function agentCard(agent, { pairs }, { advice, owned }) {
  const { harness, tool } = agent;
  const head = {
    title: title(harness),
    level: /** @type {const} */ ("h3"),
    aside: tool && toolBadge(tool),
  };
  if (!isPresent(tool))
    return card(head, h("p", "muted", "Install it, then refresh."), installHint(tool));
  const connected = pairs
    .filter((pair) => pair.harness === harness && pair.wiredBy)
    .map((pair) => title(pair.provider));
  const [gap] = advice?.harnesses.find((it) => it.harness === harness)?.missing ?? [];
  const needsStatusLine =
    agent.windows.length === 0 &&
    gap?.source === "status-line" &&
    !owned.some((it) => it.feature === "statusline");
  const install =
    needsStatusLine &&
    changeButton("Review the status line", () => ({ kind: "statusline" }), { place: harness });
  return card(
    {
      ...head,
      note:
        connected.length > 0 ? `Connected to ${connected.join(" and ")}` : "No optimizer connected",
    },
    resultAt(harness),
    gauges(
      agent,
      install
        ? "The status line records it, on a subscription."
        : gap && prose(`${gap.message} ${gap.remediation}`),
    ),
    install && h("div", {}, install),
  );
}

/** @param {Dashboard} dashboard @param {Setup} setup */
export function agents(dashboard, setup) {
  return h(
    "div",
    "grid halves",
    dashboard.harnesses.map((agent) => agentCard(agent, dashboard, setup)),
  );
}
