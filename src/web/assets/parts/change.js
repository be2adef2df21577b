// Every change goes one way: preview, the exact diff, approval by ticket, the verified result.

import { post } from "../lib/api.js";
import { h, prose } from "../lib/dom.js";
import { tilde, title, words } from "../lib/format.js";
import { machine } from "../lib/machine.js";
import { refresh } from "../lib/refresh.js";
import { redraw } from "../lib/router.js";
import { attempt, showDialog } from "./dialog.js";
import { badge, button, finding, item, notice } from "./ui.js";

/** @import { ChangeReport, Diagnostic, FileDiff, Preview, Transacted, Update } from "#api" */
/** @import { Child } from "../lib/dom.js" */

/** @type {Record<Transacted["outcome"], [import("./ui.js").Tone, string]>} */
const OUTCOMES = {
  committed: ["good", "Done and verified"],
  "rolled-back": ["warn", "Failed, and everything was restored"],
  dirty: ["bad", "Failed, and restoring is incomplete. Use Undo to recover"],
};

/** @type {Record<Update["state"], string>} */
const UPDATE_STATES = {
  current: "Up to date",
  upgradable: "Update available",
  blocked: "Held back: not reviewed",
  unavailable: "Its channel did not answer",
  "not-installed": "Not installed",
  "no-channel": "Update it the way you installed it",
};

/** The latest change, for the card that it was made from. @type {{ place: string, draw: () => Child } | null} */
let latest = null;

/** @param {string} place */
export function resultAt(place) {
  return latest?.place === place && latest.draw();
}

/** @param {FileDiff} file */
function diff({ action, path, linksTo, diff: hunks }) {
  /** @type {Record<string, string>} */
  const kinds = { "+": "added", "-": "removed", "@": "hunk" };
  const lines = hunks
    .trimEnd()
    .split("\n")
    .map((line) => h("span", kinds[line[0]] ?? "", `${line}\n`));
  const name = tilde(path) + (linksTo ? ` (a link to ${tilde(linksTo)})` : "");
  return h(
    "div",
    "diff",
    h("div", "row between", h("span", "mono", name), badge("quiet", words(action))),
    h("pre", {}, lines),
  );
}

/** @param {Pick<Transacted, "outcome"> & Partial<Transacted>} transaction */
function outcome({ outcome, harness, id, files = [] }) {
  const [tone, text] = OUTCOMES[outcome];
  const remediation = id && `Transaction \`${id}\`: ${files.map(tilde).join(", ")}`;
  return notice(tone, { message: `${harness ? `${title(harness)}: ` : ""}${text}.`, remediation });
}

/** @param {Preview} plan */
function planPreview({ id, admissions, unchanged, refused, files, notes }) {
  const admitted = admissions.filter((it) => it.admission !== "refused");
  return [
    !id &&
      h(
        "p",
        "strong",
        refused.length > 0 ? "There is no safe change to make." : "There is nothing to change.",
      ),
    refused.map((it) =>
      notice("warn", {
        ...it,
        message: `Left out${it.subject ? ` (${it.subject})` : ""}: ${it.message}`,
      }),
    ),
    admitted.map((it) =>
      finding("good", { message: `${title(it.provider)} for ${title(it.harness)}: ${it.reason}` }),
    ),
    unchanged.map((message) => finding("info", { message })),
    files.map(diff),
    id &&
      notes.length > 0 && [
        h("h3", {}, "What behaves differently"),
        h(
          "ul",
          {},
          notes.map((note) => h("li", {}, prose(note))),
        ),
      ],
  ];
}

/** @param {ChangeReport} change @returns {Child} */
function describe({ kind, report }) {
  switch (kind) {
    case "plan":
      return planPreview(report);
    case "applied":
      return [
        report.transactions.map(outcome),
        report.progress === "already-applied" &&
          notice("good", { message: "This is already applied, and intact." }),
        report.progress === "stale" &&
          notice("warn", { message: "The plan is stale, so nothing was changed." }),
        report.progress === "stopped" &&
          notice("warn", { message: "The rest of the plan was not applied." }),
      ];
    case "undo":
      if (report.transaction) return outcome(report.transaction);
      return [
        h(
          "p",
          {},
          report.title
            ? `This takes back “${report.title}” by restoring whole files.`
            : "There is nothing to undo.",
        ),
        report.editedSince.map((path) =>
          notice("warn", {
            message:
              "This file was edited since. Those edits are reverted too; the ledger keeps a snapshot.",
            path,
          }),
        ),
        report.files.map(diff),
      ];
    case "update":
      return report.providers.map((it) => [
        item(
          `${title(it.provider)} ${[it.installed, it.target].filter(Boolean).join(" → ")}`,
          it.detail && prose(it.detail),
          !it.outcome &&
            badge(it.state === "upgradable" ? "info" : "quiet", UPDATE_STATES[it.state]),
        ),
        it.outcome && outcome({ outcome: it.outcome }),
      ]);
    case "stack-review": {
      const stack = report.fingerprint
        .map((it) => `${title(it.provider)} ${it.version ?? ""}`)
        .join(" with ");
      if (report.awaitingApproval)
        return h(
          "p",
          {},
          `Record ${stack} as ${report.awaitingApproval}. This holds for exactly these versions and agents.`,
        );
      return notice("good", { message: `${stack} is recorded as ${report.review.state}.` });
    }
  }
}

/** @param {Diagnostic[]} diagnostics */
export function problems(diagnostics) {
  return diagnostics
    .filter((it) => it.severity !== "info")
    .map((it) => notice(it.severity === "error" ? "bad" : "warn", it));
}

/** A button that writes. A read-only app has none. @param {string} label @param {() => Promise<unknown>} action */
export function writeButton(label, action, kind = "") {
  return !machine.readOnly && button(label, () => attempt(label, action), kind);
}

/**
 * @typedef {object} Offer
 * @property {string} place The card that shows the result.
 * @property {string} [approve] The label of the approving button.
 * @property {string} [kind] The style of the button.
 */

/** @param {string} label @param {() => object} change @param {Offer} offer */
export function changeButton(label, change, { place, approve = "Apply reviewed setup", kind }) {
  /** @param {string} heading @param {string} ticket */
  async function apply(heading, ticket) {
    const { data, diagnostics } = await post("apply", { ticket });
    latest = { place, draw: () => describe(data) };
    await refresh({ afterChange: true });
    await redraw();
    showDialog(heading, [describe(data), problems(diagnostics)]);
  }
  async function review() {
    const { ticket, change: preview } = (await post("preview", change())).data;
    const heading = preview.kind === "plan" ? preview.report.title : label;
    const assurance = ticket && h("p", "muted small", "Nothing has changed yet.");
    showDialog(
      heading,
      [describe(preview), assurance],
      ticket && writeButton(approve, () => apply(heading, ticket), "primary"),
    );
  }
  return writeButton(label, review, kind);
}
