// A candidate's promotion gates.

import { title, words } from "../lib/format.js";
import { disclosure, finding } from "./ui.js";

/** @import { Gates } from "#api" */

/** @type {Record<Gates["all"][number]["state"], import("./ui.js").Tone>} */
const GATE_TONES = {
  passed: "good",
  blocked: "bad",
  unreviewed: "quiet",
  "not-applicable": "quiet",
};

/** @param {string} key @param {Gates} gates */
export function gateList(key, { passed, applicable, all }) {
  const lines = all.map((it) =>
    finding(GATE_TONES[it.state], {
      message: words(title(it.gate)),
      remediation: `${words(it.state)}: ${it.reason}`,
    }),
  );
  return disclosure(`gates ${key}`, `${passed} of ${applicable} gates passed`, lines);
}
