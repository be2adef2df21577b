// What surrounds every page: navigation, theme, Refresh, and word of the server.

import { Refusal } from "../lib/api.js";
import { h, replace, slot } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { machine } from "../lib/machine.js";
import { refresh, status, updates } from "../lib/refresh.js";
import { meter } from "./charts.js";
import { icon } from "./icons.js";
import { badge, button, disclosure, failure, finding, notice, pageHead } from "./ui.js";

/** @import { Activity } from "#api" */

/** An import smaller than this is over before a bar would help. */
const LONG_IMPORT_BYTES = 20_000_000;

function toggleTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

/** @param {Activity} activity */
function importProgress({ pending, importedBytes, totalBytes }) {
  if (!pending.includes("tools") || !totalBytes || totalBytes < LONG_IMPORT_BYTES) return null;
  const what = pending.includes("usage")
    ? "Importing your agents' logs"
    : "Reading tool calls for Insights";
  const done = Math.min(importedBytes, totalBytes);
  return h(
    "div",
    "notice info stack",
    h(
      "div",
      "row between",
      what,
      h(
        "span",
        { class: "muted small", "aria-hidden": "true" },
        `${bytes(done)} of ${bytes(totalBytes)}`,
      ),
    ),
    meter(done / totalBytes),
  );
}

function banners() {
  const { activity, lost, outdated } = status;
  if (lost) return failure(lost);
  const problems = activity?.problems ?? [];
  const warnings = problems.filter((it) => it.severity !== "error");
  return [
    activity && importProgress(activity),
    outdated &&
      notice("info", { message: "Checking again. Until then, this is the previous state." }),
    problems.map((it) => it.severity === "error" && notice("bad", it)),
    warnings.length > 0 &&
      disclosure(
        "warnings",
        `${count(warnings.length, "warning")} while reading this machine`,
        warnings.map((it) => finding("warn", it)),
      ),
  ];
}

/** @param {import("../lib/router.js").Route[]} routes */
export function drawShell(routes) {
  const theme = localStorage.getItem("theme");
  if (theme) document.documentElement.dataset.theme = theme;
  replace(
    slot("nav"),
    routes.map((it) => it.icon && h("a", { href: it.path }, icon(it.icon), it.title)),
  );
  replace(
    slot("tools"),
    h(
      "div",
      "row modes",
      machine.demo && badge("warn", "Sample data"),
      machine.readOnly && badge("quiet", "Read-only"),
    ),
    button([icon("refresh"), h("span", "label", "Refresh")], () => refresh(), "ghost"),
    button([icon("theme"), h("span", "label", "Theme")], toggleTheme, "ghost"),
  );
  updates.addEventListener("change", () => {
    // Screen readers announce each replacement, so an unchanged banner stays.
    const fresh = h("div", {}, banners());
    if (fresh.textContent !== slot("banners").textContent)
      replace(slot("banners"), [...fresh.childNodes]);
    slot("banners").classList.toggle("pinned", Boolean(status.lost));
    const isBusy = !status.lost && Boolean(status.activity?.pending.length);
    document.body.dataset.state = isBusy ? "refreshing" : "idle";
  });
}

/** In place of the app, when the server does not accept this tab. @param {unknown} error */
export function showLocked(error) {
  const isLocked = error instanceof Refusal && error.diagnostic.code === "wrong-token";
  replace(
    slot("page"),
    pageHead(isLocked ? "Open the app from your terminal" : "The app cannot start"),
    failure(error),
  );
}
