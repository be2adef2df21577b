// The coding agents, each with its allowance and the optimizers connected to it.

import { h, prose } from "../../lib/dom.js";
import { title } from "../../lib/format.js";
import { gauges } from "../../parts/allowance.js";
import { installHint, isPresent, toolBadge } from "../../parts/stack.js";
import { card } from "../../parts/ui.js";

/** @import { Dashboard, HarnessState, Setup } from "#api" */

/** @param {HarnessState} agent @param {Dashboard} dashboard @param {Setup} setup */
function agentCard(agent, { pairs }, { advice }) {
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
  return card(
    {
      ...head,
      note:
        connected.length > 0 ? `Connected to ${connected.join(" and ")}` : "No optimizer connected",
    },
    gauges(agent, gap && prose(`${gap.message} ${gap.remediation}`)),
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
