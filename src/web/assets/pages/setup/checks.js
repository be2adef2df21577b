// Verify, update, remove and undo.

import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, title } from "../../lib/format.js";
import { refresh } from "../../lib/refresh.js";
import { changeButton, resultAt, writeButton } from "../../parts/change.js";
import { showDialog } from "../../parts/dialog.js";
import { checkLine, pairBadge } from "../../parts/stack.js";
import { card, item } from "../../parts/ui.js";

/** @import { Dashboard, Setup, StackView } from "#api" */

const place = "maintenance";

async function verify() {
  const { pairs, checks: general } = (await post("verify", {})).data;
  const relevant = pairs.filter((pair) => pair.wiredBy || pair.state === "failed");
  await refresh();
  showDialog("Verification", [
    relevant.length === 0 &&
      h("p", {}, "No optimizer is connected, so there is nothing to verify."),
    relevant.map((pair) => [
      h("h3", {}, `${title(pair.provider)} for ${title(pair.harness)}`, pairBadge(pair)),
      pair.checks.map(checkLine),
    ]),
    general.map(checkLine),
  ]);
}

/** @param {StackView} stack @param {Setup} setup @param {Dashboard} dashboard */
export function checks({ reevaluate }, { owned, undo }, { problems }) {
  const isDue = reevaluate.length > 0;
  return [
    problems.length > 0 && card({ title: "Needs attention", level: "h3" }, problems.map(checkLine)),
    h(
      "div",
      "card",
      resultAt(place),
      h(
        "div",
        "items",
        item(
          "Verify",
          isDue
            ? reevaluate.join(" ")
            : "Looks for proof that real commands pass through each optimizer.",
          writeButton("Verify", verify, isDue ? "primary" : ""),
        ),
        item(
          "Updates",
          "Asks each optimizer's own channel, over the network.",
          changeButton("Check for updates", () => ({ kind: "update" }), {
            place,
            approve: "Update",
          }),
        ),
        item(
          "Undo",
          undo ? `The latest change: ${undo}` : "There is nothing to undo.",
          undo &&
            changeButton("Review undo", () => ({ kind: "undo" }), { place, approve: "Undo it" }),
        ),
        item(
          "Remove everything",
          owned.length > 0
            ? `Takes out the ${count(owned.length, "item")} that token-harness added, and keeps your own edits.`
            : "token-harness has added nothing.",
          owned.length > 0 &&
            changeButton("Review removal", () => ({ kind: "remove" }), {
              place,
              approve: "Remove it all",
            }),
        ),
      ),
    ),
  ];
}
