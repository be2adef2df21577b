// Every campaign beside the others, in an order that favours none, and the pairs behind them.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { campaignIntervals, PAIRS_NOTE, pairsTable, testedName } from "../parts/paired.js";
import { backLink, card, empty, moreLink, pageHead } from "../parts/ui.js";

/** @param {import("../lib/router.js").Params} params */
export async function evaluations({ candidate, harness }) {
  const { campaigns, pairs } = await get("matrix", { candidate, harness });
  const lead = harness
    ? testedName({ candidate: candidate ?? null, harness })
    : "Each tool was tested on its own tasks, so this is no ranking";
  const head = [backLink("/results", "Results"), pageHead("Evaluation evidence", lead)];
  if (pairs.length === 0)
    return [
      head,
      h(
        "div",
        "card",
        empty("No paired run yet", moreLink("/setup#experiments", "Run an evaluation")),
      ),
    ];
  const byName = campaigns.toSorted((a, b) => testedName(a).localeCompare(testedName(b)));
  return [
    head,
    campaigns.length > 0 &&
      card({ title: "Campaigns", note: "Bars are 95% intervals." }, campaignIntervals(byName)),
    card({ title: "Pairs", note: PAIRS_NOTE }, pairsTable(pairs)),
  ];
}
