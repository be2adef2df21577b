// Times the Dashboard and each route of the app at the given address, as rows of the table.

import { launch, open, settled } from "../../tests/browser/support.js";

const RUNS = 11;
const [url, size] = process.argv.slice(2);
const { origin, hash } = new URL(url);

/** @param {string} job @param {() => Promise<number>} measure */
async function row(job, measure) {
  const times = [];
  for (let run = 0; run < RUNS; run++) times.push(await measure());
  const median = times.sort((a, b) => a - b)[Math.floor(RUNS / 2)];
  console.log(`| ${job}, ${size} | ${median.toFixed(1)} ms | | | | |`);
}

/** @param {string} route @param {object} [sent] The body of a write. */
async function call(route, sent) {
  const start = performance.now();
  const token = hash.replace("#token=", "");
  const headers = { "x-token-harness-token": token, "content-type": "application/json", origin };
  const write = sent && { method: "POST", body: JSON.stringify(sent) };
  const response = await fetch(`${origin}/api/${route}`, { headers, ...write });
  const text = await response.text();
  if (!response.ok) throw new Error(`${route}: ${text}`);
  return { millis: performance.now() - start, data: JSON.parse(text).data };
}

/** Runs in the page: notes the first frame that holds the Dashboard's figures. */
function markFigures() {
  if (document.querySelector(".figures")) performance.mark("figures");
  else requestAnimationFrame(markFigures);
}

const browser = await launch();
const { page } = await open(browser, url);
await page.addInitScript(`(${markFigures})()`);
await row("App: from the request to the Dashboard's figures", async () => {
  await page.reload();
  await settled(page);
  return page.evaluate(() => performance.getEntriesByName("figures")[0].startTime);
});
await browser.close();

const [session] = (await call("history?by=session")).data.rows;
const routes = [
  ...["dashboard", "setup", "savings", "matrix", "candidates", "work", "log", "chain"],
  ...["about", "activity"],
  ...["day", "model", "project", "session"].map((by) => `history?by=${by}`),
  ...["history?since=30d", "insights?since=30d", "insights", `insights?session=${session.key}`],
  ...["savings?explain=true", "log?text=absent", "event?seq=9", "campaign?id=trial0"],
];
for (const route of routes) {
  await row(
    `App: \`/api/${route.replace(session.key, "ID")}\``,
    async () => (await call(route)).millis,
  );
}

const [SKILL, UNDO] = [{ kind: "agent-skill" }, { kind: "undo" }];
/** @param {object} change */
async function apply(change) {
  return (await call("apply", { ticket: (await call("preview", change)).data.ticket })).millis;
}
/** @param {object} step */
async function capture(step) {
  return (await call("capture", { benchmarkId: "fix", variant: "baseline", step })).millis;
}

await row("App: `/api/preview`", async () => (await call("preview", SKILL)).millis);
await row("App: `/api/apply`, or its undo", async () =>
  Math.max(await apply(SKILL), await apply(UNDO)),
);
await row("App: `/api/verify`", async () => (await call("verify", {})).millis);
await row("App: `/api/capture`, a start or its discard", async () =>
  Math.max(
    await capture({ action: "start", task: "hard", harness: "claude", acknowledged: false }),
    await capture({ action: "discard" }),
  ),
);
