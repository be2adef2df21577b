// Setup, as one ordered workflow. Opening it changes nothing; each change is reviewed first.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { machine } from "../lib/machine.js";
import { empty, notice, pageHead } from "../parts/ui.js";
import { agents } from "./setup/agents.js";
import { checks } from "./setup/checks.js";
import { experiments } from "./setup/experiments.js";
import { optimizers } from "./setup/optimizers.js";
import { tuning } from "./setup/tuning.js";

/** @param {string} id @param {string} title @param {string} lead @param {import("../lib/dom.js").Child} body */
function step(id, title, lead, body) {
  return h(
    "li",
    { class: "step", id },
    h("div", "step-head", h("h2", {}, title), h("p", "muted small", lead)),
    h("div", "stack", body),
  );
}

export async function setup() {
  const [dashboard, report, cards, { campaigns }] = await Promise.all([
    get("dashboard"),
    get("setup"),
    get("candidates"),
    get("matrix"),
  ]);
  const head = pageHead(
    "Setup",
    "You see the exact change before anything is written, and you can undo it",
  );
  const { stack } = report;
  if (!stack) return [head, h("div", "card", empty("Looking at your setup…"))];
  return [
    head,
    machine.readOnly &&
      notice("info", {
        message: "This app is read-only. To change something, start it without `--read-only`.",
      }),
    h(
      "ol",
      "steps",
      step(
        "agents",
        "Coding agents",
        "What is installed, and how much allowance is left.",
        agents(dashboard, report),
      ),
      step(
        "optimizers",
        "Optimizers",
        "They shorten shell output before the model reads it.",
        optimizers(stack, report),
      ),
      step(
        "experiments",
        "Evaluations and experimental tools",
        "Run the same task with and without a tool. You install experimental ones yourself.",
        experiments(dashboard, cards, campaigns),
      ),
      step(
        "tuning",
        "Agent tuning",
        "Optional. Each part can be removed on its own.",
        tuning(report),
      ),
      step(
        "checks",
        "Checks and maintenance",
        "Prove that it works, keep it current, or take it back.",
        checks(stack, report, dashboard),
      ),
    ),
  ];
}
