// Events of the ledger, in lists and as the evidence behind a figure.

import { address } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment, number, words } from "../lib/format.js";
import { figures, table } from "./table.js";
import { card, empty, facts } from "./ui.js";

/** @import { Explanation, Listed } from "#api" */

/** @param {{ origin: string, seq: number }} event */
function eventLink({ origin, seq }) {
  return h("a", { class: "mono", href: address("/ledger", { seq, machine: origin }) }, `#${seq}`);
}

/** Newest first. @param {string} name @param {Listed[]} events */
export function eventTable(name, events, pageSize = events.length) {
  return table(
    name,
    events.toReversed(),
    [
      { label: "Event", cell: eventLink },
      { label: "Time", cell: (event) => moment(event.at), kind: "wide muted" },
      { label: "Kind", cell: (event) => h("code", {}, event.kind), kind: "wide" },
      { label: "Summary", cell: (event) => event.summary, kind: "grow" },
    ],
    pageSize,
  );
}

/** The events of those figures whose key starts with `key`, and the rules. @param {Explanation | null} explanation @param {string} key */
export function evidence(explanation, key) {
  const shares = (explanation?.figures ?? [])
    .filter((it) => it.key.startsWith(key))
    .flatMap((it) => it.events.map((share) => ({ ...share, key: it.key })));
  const sum = shares.reduce((total, share) => total + share.amount, 0);
  const list = table("Events behind the figure", shares, [
    { label: "Event", cell: eventLink, sort: (share) => share.seq },
    { label: "Counted as", cell: (share) => share.key, sort: (share) => share.key, kind: "grow" },
    figures("Records", (share) => share.records),
    figures("Amount", (share) => share.amount),
  ]);
  return [
    card(
      { title: "Events", note: `They add up to ${number(sum)}.` },
      shares.length > 0 ? list : empty("No event contributes to this figure"),
    ),
    card(
      { title: "Rules" },
      facts(
        (explanation?.rules ?? []).map((it) => [
          words(it.figure.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)),
          it.rule,
        ]),
      ),
    ),
  ];
}
