// Follows the server's background work. Only opening the app, Refresh and a change start any.

import { get } from "./api.js";
import { redraw } from "./router.js";

/** @import { Activity } from "#api" */
/** @typedef {{ activity: Activity | null, outdated: boolean, lost: unknown }} Status */

const BUSY_POLL_MS = 200;
const IDLE_POLL_MS = 2000;

/** `outdated` is set from a change until the machine has been read again. @type {Status} */
export const status = { activity: null, outdated: false, lost: null };
/** Fires `change` whenever `status` does. */
export const updates = new EventTarget();

let drawnRevision = -1;
let timer = 0;
let refreshesAsked = 0;

/** Whether a stage has yet to end for the first or latest time. @param {Activity["pending"][number]} stage */
export function isPending(stage) {
  return status.activity?.pending.includes(stage) ?? true;
}

/** @param {"activity" | "refresh"} route */
async function ask(route) {
  try {
    const asked = route === "refresh" ? ++refreshesAsked : refreshesAsked;
    const activity = await get(route);
    // An answer from before the latest Refresh would call it finished.
    if (asked !== refreshesAsked) return;
    Object.assign(status, { activity, lost: null });
    if (route === "refresh" && drawnRevision < 0) drawnRevision = activity.revision;
    const isTyping = document.activeElement?.matches("#page input");
    if (activity.revision !== drawnRevision && !isTyping) {
      drawnRevision = activity.revision;
      await redraw();
    }
    if (status.activity === activity) status.outdated &&= isPending("probes");
  } catch (error) {
    status.lost = error;
  }
  updates.dispatchEvent(new Event("change"));
}

/** Imports and probes again. @param {{ afterChange?: boolean }} [options] */
export async function refresh({ afterChange = false } = {}) {
  await ask("refresh");
  if (afterChange) {
    status.outdated = isPending("probes");
    updates.dispatchEvent(new Event("change"));
  }
  watch();
}

/** Polls for progress, which also tells when the server has gone. It reads no report by itself. */
function watch() {
  clearTimeout(timer);
  const isBusy = !status.lost && status.activity?.pending.length;
  timer = window.setTimeout(
    () => ask("activity").then(watch),
    isBusy ? BUSY_POLL_MS : IDLE_POLL_MS,
  );
}
