// Starts the app: the shell, the first page from what is recorded, and a refresh behind it.

import { adoptToken, get } from "./lib/api.js";
import { setMachine } from "./lib/machine.js";
import { refresh } from "./lib/refresh.js";
import { startRouter } from "./lib/router.js";
import { campaign } from "./pages/campaign.js";
import { dashboard } from "./pages/dashboard.js";
import { evaluations } from "./pages/evaluations.js";
import { insights } from "./pages/insights.js";
import { ledger } from "./pages/ledger.js";
import { results } from "./pages/results.js";
import { session } from "./pages/session.js";
import { setup } from "./pages/setup.js";
import { usage } from "./pages/usage.js";
import { work } from "./pages/work.js";
import { drawShell, showLocked } from "./parts/shell.js";

/** @type {import("./lib/router.js").Route[]} */
const ROUTES = [
  { path: "/", title: "Dashboard", icon: "dashboard", page: dashboard },
  { path: "/setup", title: "Setup", icon: "setup", page: setup },
  { path: "/setup/evaluation", title: "Evaluation", page: campaign },
  { path: "/results/evaluations", title: "Evaluation evidence", page: evaluations },
  { path: "/results", title: "Results", icon: "results", page: results },
  { path: "/usage", title: "Usage", icon: "usage", page: usage },
  { path: "/usage/session", title: "Session", page: session },
  { path: "/insights", title: "Insights", icon: "insights", page: insights },
  { path: "/work", title: "Work", icon: "work", page: work },
  { path: "/ledger", title: "Ledger", icon: "ledger", page: ledger },
];

async function start() {
  adoptToken();
  // A restarted app's address differs only in its fragment, which loads nothing by itself.
  addEventListener("hashchange", () => adoptToken() && location.reload());
  setMachine(await get("about"));
  drawShell(ROUTES);
  await startRouter(ROUTES);
  await refresh();
}

start().catch(showLocked);
