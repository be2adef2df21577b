// The pieces that pages are made of.

import { Refusal } from "../lib/api.js";
import { h, prose, replace } from "../lib/dom.js";
import { NOT_MEASURED, tilde } from "../lib/format.js";
import { icon } from "./icons.js";

/** @import { Child, Children } from "../lib/dom.js" */
/** @typedef {"good" | "warn" | "bad" | "info" | "quiet"} Tone */
/** @typedef {{ message: string, path?: string | null, remediation?: string | null }} Finding */

/** @param {string} title @param {Child} [lead] @param {Children} controls */
export function pageHead(title, lead, ...controls) {
  return h(
    "div",
    "page-head",
    h("div", {}, h("h1", {}, title), lead && h("p", "muted", lead)),
    h("div", "row", controls),
  );
}

/** @param {string} href @param {string} label */
export function backLink(href, label) {
  return h("a", { class: "back", href }, icon("back"), label);
}

/** @param {string} href @param {string} label */
export function moreLink(href, label) {
  return h("a", { class: "more", href }, label, icon("arrow"));
}

/** @param {{ title: Child, note?: Child, aside?: Child, level?: "h2" | "h3" }} head @param {Children} body */
export function card({ title, note, aside, level = "h2" }, ...body) {
  const heading = h("div", {}, h(level, {}, title), note && h("p", "muted small", note));
  return h("section", "card", h("div", "card-head", heading, aside), body);
}

/** @param {Tone} tone @param {string} label */
export function badge(tone, label) {
  return h("span", `badge ${tone}`, label);
}

/**
 * One figure, with how it is known. Without a value it says "Not measured".
 * @param {{ label: string, value: string | null, basis?: "measured" | "estimated", note?: Child, href?: string, tone?: Tone, isWord?: boolean }} figure
 */
export function stat({ label, value, basis, note, href, tone, isWord }) {
  const known = value === null ? "unmeasured" : basis;
  const text = [known === "estimated" && h("span", "about", "≈"), value ?? NOT_MEASURED];
  return h(
    "div",
    `stat ${isWord ? "word" : (known ?? "")}`,
    h("div", "stat-label", label, value !== null && basis && h("span", "basis", basis)),
    h(href ? "a" : "div", { class: `stat-value ${tone ?? ""}`, href }, text),
    note && h("p", "muted small", note),
  );
}

/** @param {Tone} tone @param {Finding} finding */
export function finding(tone, { message, path, remediation }) {
  return h(
    "div",
    `finding ${tone}`,
    icon(tone),
    h(
      "div",
      {},
      h("p", {}, prose(message)),
      path && h("p", "mono muted", tilde(path)),
      remediation && h("p", "muted small", prose(remediation)),
    ),
  );
}

/** A finding that stands out. @param {Tone} tone @param {Finding} found */
export function notice(tone, found) {
  return h("div", `notice ${tone}`, finding(tone, found));
}

/** @param {unknown} error */
export function failure(error) {
  if (error instanceof Refusal) return notice("bad", error.diagnostic);
  console.error(error);
  return notice("bad", { message: `The page failed: ${error}`, remediation: "Reload it." });
}

/** @param {string} title @param {Children} help */
export function empty(title, ...help) {
  return h(
    "div",
    "empty",
    h("p", "empty-title", title),
    help.map((line) => line && h("div", "muted", line)),
  );
}

/** A button that is busy while its action runs. @param {Child} label @param {() => unknown} action */
export function button(label, action, kind = "") {
  const element = h("button", { type: "button", class: `button ${kind}` }, label);
  element.addEventListener("click", async () => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      await action();
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

/** A line for the terminal. @param {string} line */
export function command(line) {
  const copy = button(
    "Copy",
    async () => {
      await navigator.clipboard.writeText(line);
      replace(copy, "Copied");
    },
    "ghost",
  );
  return h("div", "command", h("code", {}, line), copy);
}

/** @param {string} label @param {[value: string, label: string][]} options @param {string | undefined} chosen @param {(value: string) => unknown} [onChange] */
export function select(label, options, chosen, onChange) {
  const choices = options.map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  const element = h("select", { "aria-label": label }, choices);
  element.addEventListener("change", () => onChange?.(element.value));
  return element;
}

/** Links of which one is current. @param {string} label @param {{ label: string, href: string, current: boolean }[]} links */
export function segments(label, links) {
  return h(
    "div",
    { class: "segments", role: "group", "aria-label": label },
    links.map(({ label, href, current }) =>
      h("a", { href, "aria-current": current && "true" }, label),
    ),
  );
}

/** Labelled values; those without a value are left out. @param {[string, Child][]} entries */
export function facts(entries) {
  return h(
    "dl",
    "facts",
    entries.map(
      ([name, value]) =>
        (value || value === 0) && h("div", {}, h("dt", {}, name), h("dd", {}, value)),
    ),
  );
}

/** A row of a list: what it is, and a state or an action. @param {Child} title @param {Child} note @param {Children} aside */
export function item(title, note, ...aside) {
  const text = h("div", {}, h("div", "item-title", title), note && h("div", "muted small", note));
  return h("div", "item", text, h("div", "row", aside));
}

/** @type {Set<string>} */
const opened = new Set();

/** Details that stay open when the page is drawn again. @param {string} key @param {Child} summary @param {Children} body */
export function disclosure(key, summary, ...body) {
  const element = h(
    "details",
    { open: opened.has(key) },
    h("summary", {}, summary),
    h("div", "stack", body),
  );
  element.addEventListener("toggle", () => (element.open ? opened.add(key) : opened.delete(key)));
  return element;
}

/** @type {Map<string, Child>} */
const arrived = new Map();

/** A part that its page does not wait for. Its last content shows meanwhile. @param {string} key @param {Promise<Child>} content */
export function later(key, content) {
  const element = h(
    "div",
    { class: "stack", "aria-busy": "true" },
    arrived.get(key) ?? h("p", "muted", "Loading…"),
  );
  content.catch(failure).then((child) => {
    arrived.set(key, child);
    replace(element, child);
    element.ariaBusy = null;
  });
  return element;
}
