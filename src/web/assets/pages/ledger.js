// The Ledger: raw events, filtered and paged, and whether their chain holds.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment, words } from "../lib/format.js";
import { machine as app } from "../lib/machine.js";
import { isPending } from "../lib/refresh.js";
import { here, navigate } from "../lib/router.js";
import { eventTable } from "../parts/events.js";
import { filtersOf, periodPicker } from "../parts/period.js";
import { backLink, card, empty, facts, notice, pageHead, select } from "../parts/ui.js";

/** @import { Verification } from "#api" */
/** @import { Params } from "../lib/router.js" */

/** @param {Verification | null} chain */
function chainStatus(chain) {
  if (!chain && isPending("chain")) return notice("info", { message: "Checking the chain…" });
  if (!chain)
    return notice("bad", {
      message: "The chain could not be checked.",
      remediation: "Run `token-harness log verify`.",
    });
  if (chain.problem) {
    const remediation =
      "Restore the file, or run `token-harness log recover` to go on from the last sound event.";
    return notice("bad", {
      message: `The chain is broken at event ${chain.firstBadSeq}: ${chain.problem}`,
      remediation,
    });
  }
  const head = chain.head ? `, up to \`${chain.head.slice(0, 16)}\`` : "";
  return notice("good", {
    message: `The chain is intact: ${count(chain.events, "event")} verified${head}.`,
    remediation:
      "Only a checkpoint kept elsewhere can reveal a cut tail or a full rewrite: `token-harness log checkpoint`.",
  });
}

/** @param {Params} params */
function searchForm(params) {
  const text = h("input", {
    type: "search",
    value: params.text,
    placeholder: "Search events",
    "aria-label": "Search events",
  });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    navigate(here({ text: text.value.trim(), before: null, id: null }));
  };
  /** @type {[string, string][]} */
  const options = [...new Set([params.kind ?? "", "", ...app.eventKinds])]
    .sort()
    .map((kind) => [kind, kind || "All kinds"]);
  const kind = select("Kind", options, params.kind ?? "", (chosen) =>
    navigate(here({ kind: chosen, before: null })),
  );
  return h(
    "form",
    { class: "row", role: "search", onsubmit },
    text,
    kind,
    h("button", "button", "Search"),
  );
}

/** @param {Params} params */
async function oneEvent({ seq, machine }) {
  const event = await get("event", { seq, machine });
  const mono = (/** @type {string} */ text) => h("span", "mono", text);
  const body = event.body
    ? h("pre", { class: "code", tabindex: 0 }, JSON.stringify(event.body, null, 2))
    : h("p", "muted", "Its machine withheld the body.");
  return [
    backLink("/ledger", "Ledger"),
    pageHead(`Event ${event.seq}`, event.summary),
    card(
      { title: "Header" },
      facts([
        ["Kind", mono(`${event.kind}, version ${event.version}`)],
        ["Time", moment(event.at)],
        ["Subject", event.subject],
        ["Day", event.day],
        ["Privacy", event.privacy && words(event.privacy)],
        ["Machine", mono(event.origin)],
        ["Hash", mono(event.hash)],
        ["Hash of the body", mono(event.bodyHash)],
      ]),
    ),
    card({ title: "Body" }, body),
  ];
}

/** @param {Params} given */
export async function ledger(given) {
  if (given.seq) return oneEvent(given);
  /** @type {Params} */
  const params = { since: "all", ...given };
  const { since, until } = filtersOf(params);
  const { kind, text, before, machine, id } = params;
  const [{ events, more }, chain] = await Promise.all([
    get("log", { since, until, kind, text, before, machine, id }),
    get("chain"),
  ]);
  return [
    pageHead(
      "Ledger",
      id
        ? [`The events of ${id} · `, h("a", { href: "/ledger" }, "All events")]
        : "Every check, change and import, in the order it was recorded",
      periodPicker(params),
    ),
    chainStatus(chain),
    h(
      "div",
      "card",
      searchForm(params),
      events.length > 0
        ? eventTable("Events", events)
        : empty("No event matches", h("a", { href: "/ledger" }, "Clear the filters")),
      (before || more) &&
        h(
          "div",
          "row end",
          before && h("a", { class: "button", href: here({ before: null }) }, "Newest"),
          more && h("a", { class: "button", href: here({ before: events[0].seq }) }, "Older"),
        ),
    ),
  ];
}
