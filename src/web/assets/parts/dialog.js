// The one modal dialog.

import { h, replace } from "../lib/dom.js";
import { button, failure } from "./ui.js";

/** @import { Child } from "../lib/dom.js" */

const dialog = h("dialog", { "aria-labelledby": "dialog-title" });

export function closeDialog() {
  dialog.close();
}

/** @param {string} title @param {Child} body @param {Child} [action] The button that goes ahead. */
export function showDialog(title, body, action) {
  const heading = h("h2", { id: "dialog-title", tabindex: -1 }, title);
  replace(
    dialog,
    heading,
    h("div", { class: "dialog-body stack", tabindex: 0 }, body),
    h("div", "dialog-actions", button(action ? "Cancel" : "Close", closeDialog), action),
  );
  if (!dialog.open) document.body.appendChild(dialog).showModal();
  heading.focus();
}

/** Runs an action, and shows its failure if it fails. @param {string} title @param {() => Promise<unknown>} action */
export function attempt(title, action) {
  return action().catch((error) => showDialog(title, failure(error)));
}

addEventListener("popstate", closeDialog);
