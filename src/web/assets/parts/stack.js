// The state of tools and of their connections, in words.

import { h } from "../lib/dom.js";
import { fromNow } from "../lib/format.js";
import { badge, command, finding } from "./ui.js";

/** @import { Check, Pair, Tool } from "#api" */
/** @import { Tone } from "./ui.js" */

/** @type {Record<Check["status"], Tone>} */
const CHECK_TONES = {
  fail: "bad",
  warn: "warn",
  pass: "good",
  info: "info",
  skip: "quiet",
  "not-exercised": "quiet",
};

/** @param {Check} check */
export function checkLine(check) {
  return finding(CHECK_TONES[check.status], check);
}

/** @param {Tool | null} tool */
export function isPresent(tool) {
  return tool !== null && tool.state !== "absent";
}

/** A tool's hint is a command, which another source may follow. @param {Tool | null} tool */
export function installHint(tool) {
  const [line, other] = tool?.install?.split(", or ") ?? [];
  return (
    line && h("div", "stack tight", command(line), other && h("p", "muted small", `Or: ${other}`))
  );
}

/** @param {Tool} tool */
export function toolBadge({ state, version, versionState }) {
  if (state === "absent") return badge("quiet", "Not installed");
  if (state === "broken") return badge("bad", "Broken");
  if (versionState === "below-range") return badge("warn", `${version}, too old`);
  return badge("quiet", version ?? "Version unknown");
}

/** @param {Pair} pair */
export function pairBadge({ state, wiredBy, evidence }) {
  if (state === "failed") return badge("bad", "Broken");
  if (!wiredBy) return badge("quiet", "Not connected");
  if (state === "degraded") return badge("warn", "Needs a look");
  return evidence === "observed" ? badge("good", "Working") : badge("info", "Connected");
}

/** Why a pair is in its state. @param {Pair} pair */
export function pairReason({ state, wiredBy, receipt, checks }) {
  if (state === "failed" || state === "degraded" || !wiredBy) return checks[0]?.message ?? "";
  return receipt
    ? `Last seen working ${fromNow(receipt.at)}`
    : "No command has passed through it yet";
}
