// Changing a setup by clicks alone, with the real `claude` and `rtk` and a scripted model.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import {
  assertAccessible,
  assertShows,
  click,
  Home,
  open,
  PAGES,
  sharedBrowser,
  visit,
} from "./support.js";

/** @import { Page } from "playwright-core" */

const SETTINGS = ".claude/settings.json";
const ORIGINAL = '{\n\t"theme": "dark"\n}\n';
const browser = await sharedBrowser();

/** @param {import("./support.js").Scope} scope */
async function unconfigured(scope, settings = ORIGINAL) {
  const home = new Home(scope, ["claude", "rtk"]);
  home.write(SETTINGS, settings);
  home.run("git", "init", "--quiet");
  const { url } = await home.serve();
  return { home, url, ...(await open(browser, url)) };
}

/** @param {Page} page */
async function applySetup(page) {
  await click(page, "Review setup");
  await click(page, "Apply reviewed setup");
  await assertShows(page, "dialog", "Claude Code: Done and verified");
  await click(page, "Close");
}

/** Every file of a home but our own state, with its content. @param {Home} home */
function configuration(home) {
  const names = fs.readdirSync(home.root, { recursive: true, encoding: "utf8" });
  const files = names.filter(
    (name) => !/^(state|tmp)\b/.test(name) && fs.lstatSync(home.path(name)).isFile(),
  );
  return Object.fromEntries(files.map((name) => [name, home.read(name)]));
}

test("review, apply, verify, a benchmark pair and undo", async (t) => {
  const { home, page, faults } = await unconfigured(t);
  const claude = await home.scriptedClaude();
  await assertShows(page, ".next", "Connect your optimizer");
  await click(page, "Go to setup");
  await click(page, "Review setup");
  await assertShows(page, "dialog .diff", "rtk hook claude");
  await assertAccessible(page);
  await click(page, "Cancel");
  assert.equal(home.read(SETTINGS), ORIGINAL);

  await applySetup(page);
  assert.match(home.read(SETTINGS), /rtk hook claude/);
  await assertShows(page, "#optimizers", "Done and verified");
  await assertShows(page, "#optimizers", "No command has passed through it yet");

  await click(page, "Run standard evaluation");
  await click(page, "Start baseline capture");
  home.run("sh", "-c", `${await page.locator(".command code").innerText()} ${claude}`);
  await finishCapture(page);
  await click(page, "Start optimized capture");
  await assertShows(page, "#page", "Next: the optimized run");
  await page.getByRole("checkbox").check();
  await click(page, "Start optimized capture");
  home.run("sh", "-c", `claude ${claude}`);
  await finishCapture(page);
  await assertShows(page, "#page", "Pair 2 of 8");
  const [pair] = home.data("benchmark-matrix").pairs;
  assert.equal(pair.optimized.activation, "verified");
  assert.ok(pair.baseline.usage.requests > 0 && pair.optimized.usage.requests > 0);
  await assertShows(page, "table", pair.benchmarkId);

  await visit(page, "Setup");
  await click(page, "Verify");
  await assertShows(page, "dialog", "A real command went through it.");
  await click(page, "Close");
  await visit(page, "Dashboard");
  await assertShows(page, ".next", "Ready");

  await visit(page, "Setup");
  await click(page, "Review undo");
  await click(page, "Undo it");
  await click(page, "Close");
  assert.equal(home.read(SETTINGS), ORIGINAL);
  await assertShows(page, "#optimizers", "Not connected");
  assert.deepEqual(faults, []);
});

/** @param {Page} page */
async function finishCapture(page) {
  await click(page, "Finish capture");
  await page.getByLabel("Result").selectOption("passed");
  await click(page, "Record outcome");
}

test("opening every page changes no configuration", async (t) => {
  const home = new Home(t, ["claude", "rtk"]);
  home.write(SETTINGS, ORIGINAL);
  const before = configuration(home);
  const { page, faults } = await open(browser, (await home.serve()).url);
  for (const name of PAGES) {
    await visit(page, name);
    await assertAccessible(page);
  }
  assert.deepEqual(configuration(home), before);
  assert.deepEqual(faults, []);
});

test("a stale tab can neither apply nor capture", async (t) => {
  const { home, url, page: stale } = await unconfigured(t);
  const { page: fresh } = await open(browser, url);
  for (const page of [stale, fresh]) {
    await visit(page, "Setup");
    await click(page, "Review setup");
  }
  await click(stale, "Apply reviewed setup");
  await assertShows(stale, "dialog", "a newer one exists");
  assert.equal(home.read(SETTINGS), ORIGINAL);

  await click(fresh, "Cancel");
  await applySetup(fresh);
  await click(fresh, "Run standard evaluation");
  await stale.goto(fresh.url());
  await stale.getByText("Start baseline capture").waitFor();
  // Without its polling, the tab keeps what it saw.
  await stale.route("**/api/activity", () => {});
  await click(fresh, "Start baseline capture");
  await stale.getByText("Start baseline capture").click();
  await stale.locator("dialog").getByText("next step is to finish").waitFor();
  assert.equal(home.data("log", "--kind", "benchmark").events.length, 1);
});

test("each kind of tuning applies, and removing everything restores the settings", async (t) => {
  const { home, page, faults } = await unconfigured(t);
  await visit(page, "Setup");
  await page.getByLabel("Kind of task").selectOption("critical");
  for (const name of ["Status line", "Keep history", "Agent skill", "Lasting effort"]) {
    const row = `#tuning .item:has-text("${name}")`;
    await click(page, "Review", row);
    await click(page, "Apply reviewed setup");
    await click(page, "Close");
    await assertShows(page, `${row} .badge`, "On");
  }
  await click(page, "Remove", '#tuning .item:has-text("Status line")');
  await click(page, "Remove it");
  await click(page, "Close");
  assert.doesNotMatch(home.read(SETTINGS), /statusLine/);
  await click(page, "Review removal");
  await click(page, "Remove it all");
  assert.equal(home.read(SETTINGS), ORIGINAL);
  assert.deepEqual(faults, []);
});

test("a file edited after the preview is left alone", async (t) => {
  const { home, page } = await unconfigured(t);
  await visit(page, "Setup");
  await click(page, "Review setup");
  home.write(SETTINGS, "{}");
  await click(page, "Apply reviewed setup");
  await assertShows(page, "dialog", "This file changed after the plan was made.");
  assert.equal(home.read(SETTINGS), "{}");
});

test("broken settings are named, and nothing is offered", async (t) => {
  const { page } = await unconfigured(t, '{"hooks": {');
  await assertShows(page, ".next", "Action needed");
  await click(page, "See the fix");
  await assertShows(page, "#checks", "~/.claude/settings.json");
  await assertAccessible(page);
  await click(page, "Review setup");
  await assertShows(page, "dialog", "There is no safe change to make.");
  assert.equal(await page.getByText("Apply reviewed setup").count(), 0);
});
