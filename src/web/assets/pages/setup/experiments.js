// Evaluations of the connected optimizers, and the experimental tools with their gates.

import { address } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { title } from "../../lib/format.js";
import { navigate } from "../../lib/router.js";
import { writeButton } from "../../parts/change.js";
import { showDialog } from "../../parts/dialog.js";
import { gateList } from "../../parts/gates.js";
import { campaignAddress, signalBadge, testedName } from "../../parts/paired.js";
import { isPresent } from "../../parts/stack.js";
import { badge, card, command, disclosure, item, moreLink } from "../../parts/ui.js";

/** @import { CampaignView, Card, Cards, Dashboard } from "#api" */
/** @typedef {{ candidate: string, harness: string }} Tested */

/** The running campaign of a tool on an agent, or else a new one under a free id. @param {Tested} tested @param {CampaignView[]} campaigns */
function evaluationAddress({ candidate, harness }, campaigns) {
  const running = campaigns.findLast(
    (it) => it.next && it.candidate === candidate && it.harness === harness,
  );
  if (running) return campaignAddress(running);
  const taken = new Set(campaigns.map((it) => it.benchmarkId));
  let id = `${candidate}-${harness}`;
  for (let number = 2; taken.has(id); number++) id = `${candidate}-${harness}-${number}`;
  return address("/setup/evaluation", { id, candidate, harness });
}

/** Asks for the agent only if there is a choice. @param {Tested[]} choices @param {CampaignView[]} campaigns */
function runButton(choices, campaigns) {
  const go = (/** @type {Tested} */ tested) => navigate(evaluationAddress(tested, campaigns));
  const ask = async () =>
    showDialog(
      "Which agent will run the tasks?",
      h(
        "div",
        "row",
        choices.map((it) => writeButton(title(it.harness), () => go(it))),
      ),
    );
  return (
    choices.length > 0 &&
    writeButton("Run standard evaluation", choices.length === 1 ? () => go(choices[0]) : ask)
  );
}

/** A way on with the latest campaign, or to a new one. @param {Tested[]} choices @param {CampaignView[]} campaigns */
function controls(choices, campaigns) {
  const latest = campaigns.findLast((it) =>
    choices.some(({ candidate, harness }) => it.candidate === candidate && it.harness === harness),
  );
  if (!latest) return runButton(choices, campaigns);
  const link = h(
    "a",
    { class: latest.next ? "button" : "button ghost", href: campaignAddress(latest) },
    latest.next ? "Continue" : "See the result",
  );
  return [signalBadge(latest), link, !latest.next && runButton(choices, campaigns)];
}

/** @param {Card} tool @param {string[]} harnesses @param {CampaignView[]} campaigns */
function toolCard(tool, harnesses, campaigns) {
  const { candidate, installed, version, purpose, licence, install, gates } = tool;
  const state = installed
    ? (version ?? "Installed")
    : installed === null
      ? "Not checked"
      : "Not installed";
  const choices = harnesses.map((harness) => ({ candidate, harness }));
  return card(
    {
      title: [tool.title, badge("quiet", state)],
      note: `${purpose} · ${licence}`,
      level: "h3",
      aside: h("div", "row", controls(choices, campaigns)),
    },
    h(
      "div",
      "stack tight",
      installed === false &&
        disclosure(`install ${candidate}`, "How to install it", command(install)),
      gateList(candidate, gates),
    ),
  );
}

/** @param {Dashboard} dashboard @param {Cards} cards @param {CampaignView[]} campaigns */
export function experiments({ pairs, harnesses }, { candidates }, campaigns) {
  const present = harnesses.filter((agent) => isPresent(agent.tool)).map((agent) => agent.harness);
  const connected = pairs
    .filter((pair) => pair.wiredBy)
    .map(({ provider, harness }) => ({ candidate: provider, harness }));
  return [
    connected.length > 0 &&
      h(
        "div",
        "card",
        h(
          "div",
          "items",
          connected.map((it) =>
            item(
              testedName(it),
              "Connected. Eight pairs of runs tell what it saves on whole tasks.",
              controls([it], campaigns),
            ),
          ),
        ),
      ),
    candidates.map((tool) => toolCard(tool, present, campaigns)),
    present.length === 0 &&
      h("p", "muted small", "An evaluation needs a coding agent. Install one first."),
    h("div", {}, moreLink("/results/evaluations", "Compare evaluation evidence")),
  ];
}
