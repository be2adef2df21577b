// Updating an optimizer and judging a combined stack. Homebrew and HarnessTrim are stand-ins.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import {
  assertAccessible,
  assertShows,
  click,
  Home,
  open,
  program,
  REPOSITORY,
  sharedBrowser,
  visit,
} from "./support.js";

const browser = await sharedBrowser();

test("an update is offered, installed on approval, and then current", async (t) => {
  const home = new Home(t, ["claude"]);
  const keg = "Cellar/rtk/bin/rtk";
  home.script(keg, "echo rtk 0.49.0");
  fs.symlinkSync(home.path(keg), home.path("bin/rtk"));
  const listing = JSON.stringify({ formulae: [{ versions: { stable: "1.1.0" } }] });
  home.script(
    "bin/brew",
    `case $1 in info) echo '${listing}' ;; upgrade) cp '${program("rtk")}' ~/${keg} ;; esac`,
  );
  const { page, faults } = await open(browser, (await home.serve()).url);
  await visit(page, "Setup");
  await click(page, "Check for updates");
  await assertShows(page, "dialog", "RTK 0.49.0 → 1.1.0");
  await assertAccessible(page);
  assert.match(home.run("rtk", "--version"), /0\.49\.0/);

  await click(page, "Update", "dialog");
  await assertShows(page, "dialog", "Done and verified");
  assert.match(home.run("rtk", "--version"), /1\.1\.0/);
  await click(page, "Close");
  await assertShows(page, "#optimizers .badge", "1.1.0");
  await click(page, "Check for updates");
  await assertShows(page, "dialog", "Up to date");
  assert.equal(await page.getByRole("button", { name: "Update", exact: true }).count(), 0);
  assert.deepEqual(faults, []);
});

test("a combined stack cannot be called working unseen, but can be called incompatible", async (t) => {
  const home = new Home(t, ["claude", "rtk"]);
  const output = { stdout: "[harnesstrim] ok", stderr: "", interrupted: false, isImage: false };
  const reply = { hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput: output } };
  home.script(
    "bin/harnesstrim",
    `case $1 in
      --version) echo 0.3.0 ;;
      capabilities) sed s/0.1.0/0.3.0/ '${REPOSITORY}/fixtures/optimizers/harnesstrim/capabilities.json' ;;
      hook) cat >/dev/null; echo '${JSON.stringify(reply)}' ;;
    esac`,
  );
  home.data("apply", "--plan", home.data("plan").id, "--yes");
  const { page } = await open(browser, (await home.serve()).url);
  const stack = '.card:has-text("Combined stack")';
  await visit(page, "Setup");
  await assertShows(page, `${stack} .badge`, "Not reviewed");
  await click(page, "Record as working");
  await assertShows(page, "dialog .notice.bad", "RTK");
  await click(page, "Close");

  await click(page, "Record as incompatible");
  await assertShows(page, "dialog", "exactly these versions and agents");
  assert.equal(home.data("stack-review").review.state, "not-recorded");
  await click(page, "Record it");
  await click(page, "Close");
  await assertShows(page, `${stack} .badge`, "Incompatible");
  assert.equal(home.data("stack-review").review.state, "incompatible");
  await visit(page, "Dashboard");
  await assertShows(page, ".next", "Action needed");
});
