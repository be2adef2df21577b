// The period and agent that a page is about, kept in its address.

import { h } from "../lib/dom.js";
import { DAY, day, dayKey, title } from "../lib/format.js";
import { machine, now } from "../lib/machine.js";
import { here, navigate } from "../lib/router.js";
import { segments, select } from "./ui.js";

/** @import { Params } from "../lib/router.js" */

export const USUAL_PERIOD = "30d";

const ALL_TIME = "all";
const SPANS = [
  ["24h", "24h"],
  ["7d", "7d"],
  ["30d", "30d"],
  ["90d", "90d"],
  [ALL_TIME, "All"],
];

/** The filters of an address, as the API takes them. @param {Params} params */
export function filtersOf({ since = USUAL_PERIOD, until, harness, project }) {
  return { since: since === ALL_TIME ? undefined : since, until, harness, project };
}

/** @param {Params} params */
export function periodName({ since = USUAL_PERIOD, until }) {
  if (until) return since === until ? day(since) : `${day(since)} to ${day(until)}`;
  if (since === ALL_TIME) return "All time";
  return /^\d+[dh]$/.test(since)
    ? `Last ${since.replace("d", " days").replace(/h$/, " hours")}`
    : `Since ${since}`;
}

/** @param {string} since @param {string} until */
function dateRange(since, until) {
  const input = (/** @type {string} */ label, /** @type {string} */ value) =>
    h("input", { type: "date", "aria-label": label, value, required: true });
  const [from, to] = [input("From", since), input("To", until)];
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const [first, last] = [from.value, to.value].sort();
    navigate(here({ since: first, until: last }));
  };
  return h("form", { class: "row", onsubmit }, from, to, h("button", "button", "Show"));
}

/** @param {Params} params */
export function periodPicker({ since = USUAL_PERIOD, until }) {
  const links = SPANS.map(([span, label]) => ({
    label,
    href: here({ since: span, until: null }),
    current: span === since && !until,
  }));
  const lastWeek = { since: dayKey(now() - 6 * DAY), until: dayKey(now()) };
  links.push({ label: "Dates", href: here(until ? {} : lastWeek), current: Boolean(until) });
  return [until && dateRange(since, until), segments("Period", links)];
}

/** @param {Params} params */
export function agentPicker({ harness }) {
  /** @type {[string, string][]} */
  const agents = machine.harnesses.map((id) => [id, title(id)]);
  return select("Agent", [["", "All agents"], ...agents], harness, (chosen) =>
    navigate(here({ harness: chosen })),
  );
}
