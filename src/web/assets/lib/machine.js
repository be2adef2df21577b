// What the server said about itself: its clock, its zone, its home and its mode.

/** @import { About } from "#api" */

/** @type {About} */
export let machine;
let clockOffset = 0;

/** @param {About} about */
export function setMachine(about) {
  machine = about;
  clockOffset = Date.parse(about.now) - Date.now();
}

/** The server's time, in milliseconds. */
export function now() {
  return Date.now() + clockOffset;
}
