// Starts the app: the shell, the first page from what is recorded, and a refresh behind it.

import { adoptToken, get } from "./lib/api.js";
import { setMachine } from "./lib/machine.js";
import { refresh } from "./lib/refresh.js";
import { startRouter } from "./lib/router.js";
import { drawShell, showLocked } from "./parts/shell.js";

/** @type {import("./lib/router.js").Route[]} */
const ROUTES = [
  {
    path: "/",
    title: "Dashboard",
    icon: "dashboard",
    load: async () => (await import("./pages/dashboard.js")).dashboard,
  },
  {
    path: "/setup",
    title: "Setup",
    icon: "setup",
    load: async () => (await import("./pages/setup.js")).setup,
  },
  {
    path: "/setup/evaluation",
    title: "Evaluation",
    load: async () => (await import("./pages/campaign.js")).campaign,
  },
  {
    path: "/results/evaluations",
    title: "Evaluation evidence",
    load: async () => (await import("./pages/evaluations.js")).evaluations,
  },
  {
    path: "/results",
    title: "Results",
    icon: "results",
    load: async () => (await import("./pages/results.js")).results,
  },
  {
    path: "/usage",
    title: "Usage",
    icon: "usage",
    load: async () => (await import("./pages/usage.js")).usage,
  },
  {
    path: "/usage/session",
    title: "Session",
    load: async () => (await import("./pages/session.js")).session,
  },
  {
    path: "/insights",
    title: "Insights",
    icon: "insights",
    load: async () => (await import("./pages/insights.js")).insights,
  },
  {
    path: "/work",
    title: "Work",
    icon: "work",
    load: async () => (await import("./pages/work.js")).work,
  },
  {
    path: "/ledger",
    title: "Ledger",
    icon: "ledger",
    load: async () => (await import("./pages/ledger.js")).ledger,
  },
];

async function start() {
  adoptToken();
  // A restarted app's address differs only in its fragment, which loads nothing by itself.
  addEventListener("hashchange", () => adoptToken() && location.reload());
  const first = ROUTES.find((route) => route.path === location.pathname);
  const [about] = await Promise.all([get("about"), first?.load()]);
  setMachine(about);
  drawShell(ROUTES);
  await startRouter(ROUTES);
  await refresh();
  // The other pages must open even after the server has gone, to say so.
  await Promise.allSettled(ROUTES.map((route) => route.load()));
}

start().catch(showLocked);
