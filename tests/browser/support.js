// A scratch home, the real binary serving it, and Chromium. Nothing of the real home reaches them.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, afterEach } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */
/** @typedef {{ after: (cleanUp: () => unknown) => void }} Scope */

const { env } = process;
export const REPOSITORY = path.resolve(import.meta.dirname, "../..");
const BINARY = env.TOKEN_HARNESS_BINARY ?? path.join(REPOSITORY, "target/debug/token-harness");
const PEERS = execFileSync(path.join(REPOSITORY, ".ci/peers"), { encoding: "utf8" }).trim();
/** Generous, since a loaded machine is no failure. */
const PATIENCE_MS = 120_000;

export const PAGES = ["Dashboard", "Setup", "Results", "Usage", "Insights", "Work", "Ledger"];

/** A real program of `.ci/install`. @param {string} name */
export function program(name) {
  return fs.realpathSync(path.join(PEERS, "bin", name));
}

export class Home {
  /** @param {Scope} scope @param {string[]} [programs] Real programs of `.ci/install` to put on PATH. */
  constructor(scope, programs = []) {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "th-browser-")));
    for (const folder of ["project", "bin", "tmp"]) fs.mkdirSync(this.path(folder));
    for (const name of programs) fs.symlinkSync(program(name), this.path(`bin/${name}`));
    const PATH = [this.path("bin"), path.dirname(BINARY), "/usr/bin", "/bin"].join(path.delimiter);
    const variables = {
      HOME: this.root,
      TOKEN_HARNESS_HOME: this.path("state"),
      TMPDIR: this.path("tmp"),
      PATH,
      TZ: "UTC",
      RTK_TELEMETRY_DISABLED: "1",
    };
    this.options = { cwd: this.path("project"), env: variables };
    /** @type {(() => Promise<unknown>)[]} */
    this.stops = [];
    scope.after(async () => {
      await Promise.all(this.stops.map((stop) => stop()));
      fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 10 });
    });
  }

  /** @param {string} relative */
  path(relative) {
    return path.join(this.root, relative);
  }

  /** @param {string} relative @param {string} content */
  write(relative, content) {
    fs.mkdirSync(path.dirname(this.path(relative)), { recursive: true });
    fs.writeFileSync(this.path(relative), content);
  }

  /** A shell script that stands in for a program. @param {string} relative @param {string} body */
  script(relative, body) {
    this.write(relative, `#!/bin/sh\n${body}\n`);
    fs.chmodSync(this.path(relative), 0o755);
  }

  /** @param {string} relative */
  read(relative) {
    return fs.readFileSync(this.path(relative), "utf8");
  }

  /** @param {string} program @param {string[]} words */
  run(program, ...words) {
    return execFileSync(program, words, { ...this.options, encoding: "utf8" });
  }

  /** The `data` of a command that must succeed. @param {string[]} words */
  data(...words) {
    return JSON.parse(this.run(BINARY, ...words, "--json")).data;
  }

  /** Starts a server that prints its address, and stops it with the home. @param {string} program @param {string[]} words */
  async start(program, ...words) {
    const server = spawn(program, words, { ...this.options, stdio: ["pipe", "pipe", "ignore"] });
    const ended = once(server, "exit");
    const stop = () => {
      server.kill("SIGINT");
      return ended;
    };
    this.stops.push(stop);
    for await (const url of createInterface(server.stdout)) return { url, stop };
    throw new Error(`${program} printed no address.`);
  }

  /** @param {string[]} flags */
  serve(...flags) {
    return this.start(BINARY, "ui", "--no-open", ...flags);
  }

  /** Points `claude` at a scripted model, and gives the flags of a run that calls `git status`. */
  async scriptedClaude() {
    const { url } = await this.start(path.join(path.dirname(BINARY), "examples/scripted_model"));
    Object.assign(this.options.env, {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "sk-ant-scripted",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
      // Whatever it still wants from the internet ends at the scripted model.
      HTTPS_PROXY: url,
      NO_PROXY: "127.0.0.1",
    });
    return "-p Check --permission-mode dontAsk --allowedTools Bash </dev/null";
  }
}

/** A browser for all the tests of a file. */
export async function sharedBrowser() {
  const browser = await launch();
  after(() => browser.close());
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  return browser;
}

export function launch() {
  const folders = (env.PATH ?? "").split(path.delimiter);
  const executablePath = folders.map((folder) => path.join(folder, "chromium")).find(fs.existsSync);
  assert.ok(executablePath, "chromium is not on PATH: run .ci/install");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Opens the app and waits for its first refresh. @param {Browser} browser @param {string} url @param {BrowserContextOptions} [options] */
export async function open(browser, url, options) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 900 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  /** Console errors, and requests to anything but the app. @type {string[]} */
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on(
    "request",
    (request) =>
      new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
  );
  await page.goto(url);
  await settled(page);
  return { page, faults };
}

/** Waits until nothing is being read or drawn. @param {Page} page */
export async function settled(page) {
  await page.locator('body[data-state="idle"]:not(:has([aria-busy="true"]))').waitFor();
}

/** Clicks a link or button by its exact name. @param {Page} page @param {string} name @param {string} [within] A selector. */
export async function click(page, name, within = "body") {
  const [area, named] = [page.locator(within), { name, exact: true }];
  await area.getByRole("button", named).or(area.getByRole("link", named)).first().click();
  await settled(page);
}

/** @param {Page} page @param {string} name */
export function visit(page, name) {
  return click(page, name, "#nav");
}

/** @param {Page} page @param {string} selector @param {string} expected */
export async function assertShows(page, selector, expected) {
  const text = await page.locator(selector).first().innerText();
  assert.ok(text.includes(expected), `Expected "${expected}" in ${selector}:\n${text}`);
}

/** No serious axe-core finding, and nothing wider than the window. @param {Page} page */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  /** @type {axe.AxeResults["violations"]} */
  const violations = await page.evaluate(
    "axe.run({ resultTypes: ['violations'] }).then((it) => it.violations)",
  );
  const serious = violations.filter((it) => it.impact === "serious" || it.impact === "critical");
  assert.deepEqual(
    serious.flatMap((it) => it.nodes.map((node) => `${it.id}: ${node.html}`)),
    [],
    page.url(),
  );
  assert.ok(
    await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
    `${page.url()} overflows`,
  );
}
