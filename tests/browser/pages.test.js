// Reading: every page in both themes and widths, its figures, and the ways of getting around.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import {
  assertAccessible,
  assertShows,
  click,
  Home,
  open,
  PAGES,
  settled,
  sharedBrowser,
  visit,
} from "./support.js";

const MARKUP = "<img src=x onerror=alert(1)><b>x";
const browser = await sharedBrowser();

/** Claude Code's log of two requests. @param {Home} home @param {{ cwd: string, gitBranch: string, model: string }} names */
function writeLog(home, { model, ...place }) {
  const reply = (/** @type {number} */ input, /** @type {string} */ sessionId) => ({
    type: "assistant",
    sessionId,
    timestamp: new Date(Date.now() - 3_600_000).toISOString(),
    message: { id: `message-${input}`, model, usage: { input_tokens: input, output_tokens: 5000 } },
    ...place,
  });
  home.write(".claude/projects/work/small.jsonl", `${JSON.stringify(reply(40_000, "small"))}\n`);
  home.write(".claude/projects/work/large.jsonl", `${JSON.stringify(reply(150_000, "large"))}\n`);
}

test("the sample fills every page, in both themes, wide and narrow", async (t) => {
  const home = new Home(t);
  const { url, stop } = await home.serve("--demo");
  /** From a page, the first link to each of its details. @type {Record<string, string[] | undefined>} */
  const details = {
    Setup: ['a[href^="/setup/evaluation"]'],
    Results: ["a.traced", 'a[href="/results/evaluations"]'],
    Insights: ['td a[href^="/usage/session"]'],
    Work: ["td a"],
    Ledger: ["td a"],
  };
  for (const [colorScheme, width] of /** @type {const} */ ([
    ["light", 1360],
    ["dark", 360],
  ])) {
    const { page, faults } = await open(browser, url, {
      colorScheme,
      viewport: { width, height: 800 },
    });
    const inspect = async () => {
      await settled(page);
      assert.equal(await page.locator(".empty, .notice.bad").count(), 0, page.url());
      assert.doesNotMatch(await page.locator("#page").innerText(), /undefined|NaN|\[object/);
      await assertAccessible(page);
    };
    for (const name of PAGES) {
      await visit(page, name);
      await inspect();
      for (const link of details[name] ?? []) {
        await page.locator(link).first().click();
        await inspect();
        await visit(page, name);
      }
    }
    assert.deepEqual(faults, []);
  }
  await stop();
  assert.deepEqual(readdirSync(home.path("tmp")), []);
});

test("a figure leads to events that add up to it, and the bundle verifies", async (t) => {
  const home = new Home(t);
  const { page } = await open(browser, (await home.serve("--demo", "--read-only")).url);
  await visit(page, "Setup");
  assert.deepEqual(
    (await page.locator("#page button").allTextContents()).filter((it) => it !== "Copy"),
    [],
  );

  await visit(page, "Results");
  const downloading = page.waitForEvent("download");
  await click(page, "Download a bundle");
  await (await downloading).saveAs(home.path("bundle.json"));
  home.data("bundle", "verify", home.path("bundle.json"));

  const [{ saved }] = home.data("savings", "--demo", "--since", "30d").providers;
  await click(page, saved.toLocaleString("en-US"));
  await assertShows(page, "#page", `They add up to ${saved.toLocaleString("en-US")}.`);
  await page.locator("td a").first().click();
  await page.getByText("reductions.imported, version").waitFor();
});

test("usage equals the command's, and Back, reload, sorting and the keyboard work", async (t) => {
  const home = new Home(t);
  writeLog(home, { cwd: "/work", gitBranch: "main", model: "claude-sonnet-4-6" });
  const { page, faults } = await open(browser, (await home.serve()).url);
  assert.equal(new URL(page.url()).hash, "");
  const price = `$${home.data("history", "--since", "30d").totals.listPriceUsd.toFixed(2)}`;
  await assertShows(page, ".figures", price);

  await page.locator("#nav").getByText("Usage").press("Enter");
  await settled(page);
  await assertShows(page, ".stats", price);
  await page.getByRole("link", { name: "Session" }).press("Enter");
  await settled(page);
  assert.equal(await page.locator(":focus").innerText(), "Session");
  await assertShows(page, "td", "large");
  await click(page, "Tokens", "table");
  await click(page, "Tokens ↓", "table");
  await click(page, "small", "table");
  await page.reload();
  await settled(page);
  await assertShows(page, ".stats", "45K");
  await page.goBack();
  await page.getByRole("table", { name: "Usage by session" }).waitFor();
  assert.deepEqual(faults, []);
});

test("the chain's check covers what the refresh appended", async (t) => {
  const home = new Home(t);
  const { page } = await open(browser, (await home.serve()).url);
  await visit(page, "Ledger");
  const { events } = home.data("log", "verify");
  assert.ok(events > 0);
  await assertShows(page, "#page .notice", `intact: ${events} events`);
});

test("an unknown evaluation leads back to Setup", async (t) => {
  const { page } = await open(browser, (await new Home(t).serve()).url);
  await page.goto(new URL("/setup/evaluation?id=gone", page.url()).href);
  await click(page, "Back to Setup");
  await assertShows(page, "h1", "Setup");
});

test("the ledger filters and pages", async (t) => {
  const { page } = await open(browser, (await new Home(t).serve("--demo")).url);
  await visit(page, "Ledger");
  await assertShows(page, "#page .notice", "The chain is intact");
  const numbers = async () =>
    (await page.locator("td a").allInnerTexts()).map((text) => Number(text.slice(1)));
  const oldest = Math.min(...(await numbers()));
  await click(page, "Older");
  assert.equal((await numbers())[0], oldest - 1);
  await page.getByLabel("Search events").fill("wire rtk");
  await page.getByLabel("Kind").selectOption("transaction.begun");
  await settled(page);
  await click(page, "Search");
  assert.equal((await numbers()).length, 1);
});

test("markup in a project, branch or model name shows as text", async (t) => {
  const home = new Home(t);
  writeLog(home, { cwd: `/work/${MARKUP}`, gitBranch: MARKUP, model: MARKUP });
  const { page, faults } = await open(browser, (await home.serve()).url);
  await visit(page, "Usage");
  for (const group of ["Project", "Branch", "Model", "Session"]) {
    await click(page, group, ".segments[aria-label='Group by']");
    await assertShows(page, "table", MARKUP);
    assert.equal(await page.locator("#page :is(img, b)").count(), 0);
  }
  assert.deepEqual(faults, []);
});

test("an empty home says what to do, and a stopped server is noticed", async (t) => {
  const { url, stop } = await new Home(t).serve();
  const { page, faults } = await open(browser, url);
  await assertShows(page, ".next", "Install a coding agent");
  for (const name of PAGES) {
    await visit(page, name);
    await assertAccessible(page);
  }
  assert.deepEqual(faults, []);
  assert.deepEqual(await stop(), [0, null]);
  await page.getByText("The app has stopped.").waitFor();
});

test("a first import shows its progress", async (t) => {
  const home = new Home(t);
  const { page } = await open(browser, (await home.serve()).url);
  // A real import is over too soon to be seen reliably, so its report is held at one moment.
  await page.route("**/api/activity", async (route) => {
    const json = await (await route.fetch()).json();
    Object.assign(json.data, { pending: ["usage", "tools"], importedBytes: 25e7, totalBytes: 1e9 });
    await route.fulfill({ json });
  });
  await page.getByText("250 MB of 1 GB").waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a tab without the token, and another site, get nothing", async (t) => {
  const home = new Home(t);
  const { url } = await home.serve();
  const { origin, hash } = new URL(url);
  const page = await browser.newPage();
  await page.goto(origin);
  await page.getByText("Open the app from your terminal").waitFor();

  const site = createServer((_, response) => response.end("Another site")).listen(0, "127.0.0.1");
  t.after(() => site.close().closeAllConnections());
  await once(site, "listening");
  await page.goto(
    `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (site.address()).port}`,
  );
  const outcome = await page.evaluate(
    ([address, token]) => {
      const headers = { "x-token-harness-token": token, "content-type": "application/json" };
      return fetch(address, { method: "POST", headers, body: "{}" }).then(
        () => "answered",
        () => "refused",
      );
    },
    [`${origin}/api/verify`, hash.replace("#token=", "")],
  );
  assert.equal(outcome, "refused");
  assert.deepEqual(home.data("log").events, []);
});
