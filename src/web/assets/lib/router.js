// The address is the whole state of a page, so Back, reload and bookmarks work.

import { empty, failure, pageHead } from "../parts/ui.js";
import { address } from "./api.js";
import { h, replace, slot } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @typedef {Record<string, string | undefined>} Params */
/** @typedef {(params: Params) => Promise<Child>} Page */
/** @typedef {{ path: string, title: string, icon?: string, load: () => Promise<Page> }} Route */

const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

/** @type {Route[]} */
let routes = [];
let latestDraw = 0;
let drawnPath = "";

/** @returns {Params} */
function currentParams() {
  return Object.fromEntries(new URLSearchParams(location.search));
}

/** This page's address with some parameters changed. @param {import("./api.js").Query} changes */
export function here(changes) {
  return address(location.pathname, { ...currentParams(), ...changes });
}

/** @param {string} url */
export async function navigate(url) {
  history.pushState(null, "", url);
  document.querySelector("dialog")?.close();
  await redraw();
  scrollToFragment();
}

function scrollToFragment() {
  if (location.hash) document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

/** @param {Route | undefined} route */
async function contentOf(route) {
  if (!route) {
    return [
      pageHead("Not found"),
      empty("There is no such page", h("a", { href: "/" }, "Go to the Dashboard")),
    ];
  }
  // A page without a place in the menu needs its parameters, so the way back is its section.
  const section = routes.find((it) => it.path === `/${route.path.split("/")[1]}`) ?? route;
  return route
    .load()
    .then((page) => page(currentParams()))
    .catch((error) => [
      pageHead(route.title),
      failure(error),
      h("p", {}, h("a", { href: section.path }, `Back to ${section.title}`)),
    ]);
}

/** Replaces the page, and keeps the focus on the same control if it is still there. @param {Child} content */
function swap(content) {
  const page = slot("page");
  const controls = () => /** @type {HTMLElement[]} */ ([...page.querySelectorAll(FOCUSABLE)]);
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const alike = () => controls().filter((it) => it.textContent === focused?.textContent);
  const position = alike().indexOf(focused);
  replace(page, content);
  if (position >= 0) (alike()[position] ?? slot("main")).focus({ preventScroll: true });
}

/** Reads the page's reports again. The old ones stay in view until the new have arrived. */
export async function redraw() {
  const draw = ++latestDraw;
  const route = routes.find((it) => it.path === location.pathname);
  slot("page").ariaBusy = "true";
  const content = await contentOf(route);
  if (draw !== latestDraw) return;
  swap(content);
  slot("page").ariaBusy = "false";
  document.title = `${route?.title ?? "Not found"} · token-harness`;
  for (const link of slot("nav").querySelectorAll("a")) {
    link.ariaCurrent =
      link.pathname.split("/")[1] === location.pathname.split("/")[1] ? "page" : null;
  }
  if (drawnPath && drawnPath !== location.pathname) {
    slot("main").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  drawnPath = location.pathname;
}

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element && event.target.closest("a");
  const elsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || elsewhere || !link.getAttribute("href")?.startsWith("/")) return;
  event.preventDefault();
  navigate(link.href);
}

/** @param {Route[]} all */
export function startRouter(all) {
  routes = all;
  document.addEventListener("click", followLink);
  addEventListener("popstate", redraw);
  return redraw().then(scrollToFragment);
}
