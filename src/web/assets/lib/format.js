// Figures, times and names as people read them.

import { machine, now } from "./machine.js";

/** @import { Buckets } from "#api" */

export const NOT_MEASURED = "Not measured";
export const DAY = 86_400_000;
const LOCALE = "en-US";

export const number = new Intl.NumberFormat(LOCALE).format;
export const compact = new Intl.NumberFormat(LOCALE, {
  notation: "compact",
  maximumSignificantDigits: 3,
}).format;
const dollars = new Intl.NumberFormat(LOCALE, { style: "currency", currency: "USD" }).format;
const relative = new Intl.RelativeTimeFormat(LOCALE, { style: "narrow" });

/** @param {number | null} amount */
export function usd(amount) {
  if (amount === null) return "No price";
  return amount > 0 && amount < 0.005 ? "<$0.01" : dollars(amount);
}

/** A price that may leave requests out. @param {{ listPriceUsd: number | null, priceComplete: boolean }} figures */
export function price({ listPriceUsd, priceComplete }) {
  return usd(listPriceUsd) + (priceComplete || listPriceUsd === null ? "" : "+");
}

/** @param {number} value */
export function percent(value) {
  return value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

/** @param {number} amount */
export function bytes(amount) {
  return amount < 1000
    ? `${amount} B`
    : `${compact(amount).replace("B", "G").replace(/(\D)$/, " $1")}B`;
}

/** @param {number} amount @param {string} noun */
export function count(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {Buckets} buckets */
export function tokens({ input, cacheRead, cacheWrite, output }) {
  return input + cacheRead + cacheWrite + output;
}

/** A kebab-case word, or a phrase, as a label. @param {string} word */
export function words(word) {
  const phrase = word.includes(" ") ? word : word.replaceAll("-", " ");
  return phrase.charAt(0).toUpperCase() + phrase.slice(1);
}

/** What the library calls an agent, a tool or a rule. @param {string} id */
export function title(id) {
  return machine.titles[id] ?? id;
}

/** @param {string} path */
export function tilde(path) {
  const rest = path.slice(machine.home.length);
  return path.startsWith(machine.home) && /^[/\\]/.test(rest) ? `~${rest}` : path;
}

/** Codex's ids are version 7 UUIDs, whose first 8 digits change only about once a minute. @param {string} id */
export function shortId(id) {
  return id.slice(0, id.startsWith("-7", 13) ? 13 : 8);
}

/** A formatter is slow to make, so it is made once, when first used. @param {string} locale @param {Intl.DateTimeFormatOptions} options */
function dateFormat(locale, options) {
  /** @type {Intl.DateTimeFormat | undefined} */
  let format;
  return (/** @type {string | number} */ time) => {
    format ??= new Intl.DateTimeFormat(locale, { timeZone: machine.timezone, ...options });
    return format.format(new Date(time));
  };
}

export const moment = dateFormat(LOCALE, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});
/** Spells out a `YYYY-MM-DD` key. */
export const day = dateFormat(LOCALE, { timeZone: "UTC", month: "short", day: "numeric" });
/** The `YYYY-MM-DD` key of a time, in the server's zone. */
export const dayKey = dateFormat("sv", {});

/** Such as "5m ago" or "in 3h". @param {string} at */
export function fromNow(at) {
  const minutes = Math.round((Date.parse(at) - now()) / 60_000);
  if (minutes === 0) return "just now";
  if (Math.abs(minutes) < 90) return relative.format(minutes, "minute");
  if (Math.abs(minutes) < 48 * 60) return relative.format(Math.round(minutes / 60), "hour");
  return relative.format(Math.round(minutes / (24 * 60)), "day");
}
