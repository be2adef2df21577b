// Calls the server with the token that the launch address carried.

/** @import { Api, Diagnostic } from "#api" */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

const TOKEN = "token";

/** The server refused a request, or did not answer. */
export class Refusal extends Error {
  /** @param {Pick<Diagnostic, "code" | "message" | "path" | "remediation">} diagnostic */
  constructor(diagnostic) {
    super(diagnostic.message);
    this.diagnostic = diagnostic;
  }
}

const SERVER_GONE = {
  code: "server-gone",
  message: "The app has stopped.",
  path: null,
  remediation: "Run `token-harness` in a terminal, and open the address that it prints.",
};

/** Moves a token from the address to storage, where reloads and new tabs find it. */
export function adoptToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get(TOKEN);
  if (!token) return false;
  localStorage.setItem(TOKEN, token);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/** An address with those values of `query` that are set. @param {string} path @param {Query} query */
export function address(path, query = {}) {
  const set = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const search = new URLSearchParams(set.map(([name, value]) => [name, String(value)])).toString();
  return search ? `${path}?${search}` : path;
}

/** @param {string} url @param {object} [body] */
async function send(url, body) {
  const headers = new Headers({ "x-token-harness-token": localStorage.getItem(TOKEN) ?? "" });
  if (body) headers.set("content-type", "application/json");
  /** @type {RequestInit} */
  const write = { method: "POST", body: JSON.stringify(body), referrerPolicy: "same-origin" };
  const response = await fetch(url, { headers, ...(body && write) }).catch(() => {
    throw new Refusal(SERVER_GONE);
  });
  if (!response.ok) throw new Refusal((await response.json()).diagnostics[0]);
  return response;
}

/**
 * @template {keyof Api} Route
 * @param {Route} route
 * @param {Query} [query]
 * @returns {Promise<Api[Route]>}
 */
export async function get(route, query) {
  return (await (await send(address(`/api/${route}`, query))).json()).data;
}

/**
 * @template {keyof Api} Route
 * @param {Route} route
 * @param {object} body
 * @returns {Promise<{ data: Api[Route], diagnostics: Diagnostic[] }>}
 */
export async function post(route, body) {
  return (await send(`/api/${route}`, body)).json();
}

/** Saves a route's answer as a file. @param {string} route @param {Query} query @param {string} name */
export async function download(route, query, name) {
  const file = await (await send(address(`/api/${route}`, query))).blob();
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(file);
  link.click();
  URL.revokeObjectURL(link.href);
}
