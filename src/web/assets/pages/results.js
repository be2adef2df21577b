// Results: what optimizers claim, what is credited, and what paired runs have shown.

import { download, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import {
  compact,
  count,
  dayKey,
  NOT_MEASURED,
  number,
  percent,
  title,
  words,
} from "../lib/format.js";
import { now } from "../lib/machine.js";
import { here } from "../lib/router.js";
import { barList } from "../parts/charts.js";
import { attempt } from "../parts/dialog.js";
import { eventTable, evidence } from "../parts/events.js";
import { icon } from "../parts/icons.js";
import { liveCard } from "../parts/live.js";
import { campaignIntervals, effectStats, testedName } from "../parts/paired.js";
import { agentPicker, filtersOf, periodName, periodPicker } from "../parts/period.js";
import { figures, table } from "../parts/table.js";
import {
  backLink,
  badge,
  button,
  card,
  empty,
  facts,
  item,
  moreLink,
  pageHead,
} from "../parts/ui.js";

/** @import { ProviderSavings, SavingsReport } from "#api" */
/** @import { Params } from "../lib/router.js" */

const RECENT_KINDS = "transaction,stack,package";

/** A figure, as a link to the events behind it. @param {string} key @param {number} amount */
function traced(key, amount) {
  return h("a", { class: "traced num", href: here({ explain: key }) }, number(amount));
}

/** @param {ProviderSavings} savings */
function providerCard(savings) {
  const { provider, unit, saved, claimed, exclusions, percentOfNewInput, percentOfOutput } =
    savings;
  const isExact = savings.class === "exact-local";
  const bars = [
    {
      label: `Claimed by ${title(provider)}`,
      value: claimed,
      text: traced(provider, claimed),
      kind: "thick quiet hatched",
    },
    {
      label: saved < 0 ? "Credited: a loss" : "Credited",
      value: Math.abs(saved),
      text: traced(`${provider} saved`, saved),
      kind: saved < 0 ? "thick bad" : "thick",
    },
  ];
  const outcomes = {
    shrank: savings.changed,
    unchanged: savings.unchanged,
    grew: savings.grown,
    failed: savings.failed,
    excluded: savings.excluded,
  };
  const details = facts([
    ["Share of new input", percentOfNewInput === null ? NOT_MEASURED : percent(percentOfNewInput)],
    [
      "Output",
      `${compact(savings.before)} to ${compact(savings.after)}${percentOfOutput === null ? "" : `, ${percent(percentOfOutput)} saved`}`,
    ],
    [
      "Commands",
      Object.entries(outcomes)
        .filter(([, amount]) => amount > 0)
        .map(([name, amount]) => `${number(amount)} ${name}`)
        .join(", "),
    ],
    ["Losses", savings.lost > 0 && `${number(savings.lost)} ${unit}, already subtracted`],
    [
      "By agent",
      savings.harnesses.map((it) => `${title(it.harness)} ${number(it.saved)}`).join(", "),
    ],
  ]);
  const excluded = exclusions.map((it) =>
    item(
      words(title(it.reason)),
      count(it.operations, "command"),
      traced(`${provider} ${it.reason}`, it.claimed),
    ),
  );
  return card(
    {
      title: title(provider),
      note: `${words(unit)} of tool output saved. Shorter output is not yet a smaller bill.`,
      aside: isExact ? badge("good", "Measured") : badge("quiet", "Estimated"),
    },
    barList(bars),
    h(
      "div",
      "grid halves top",
      h("div", "stack tight", h("h3", "eyebrow", "What is credited"), details),
      excluded.length > 0 &&
        h(
          "div",
          "stack tight",
          h("h3", "eyebrow", "Claimed, but not credited"),
          h("div", "items", excluded),
        ),
    ),
  );
}

/** @param {SavingsReport} savings */
function pairedResults({ paired: { effects, campaigns } }) {
  const figuresOf = (/** @type {import("#api").Effect | undefined} */ effect) => {
    const link = effect ? null : moreLink("/setup#experiments", "Run an evaluation");
    const heading = h(
      "div",
      "row between",
      h("h2", "caption", `Effect on whole tasks${effect ? `: ${testedName(effect)}` : ""}`),
      link,
    );
    return h(
      "section",
      "stack tight",
      heading,
      h("div", "stats", Object.values(effectStats(effect))),
    );
  };
  const head = {
    title: "Campaigns",
    note: "Ranges are 95% intervals. Allowance used on other devices is invisible here.",
    aside: moreLink("/results/evaluations", "All pairs"),
  };
  return [
    effects.length > 0 ? effects.map(figuresOf) : figuresOf(undefined),
    campaigns.length > 0 && card(head, campaignIntervals(campaigns)),
  ];
}

/** @param {SavingsReport} savings */
function tasksCard({ tasks }) {
  const rows = table("Tokens per verified task", tasks.rows, [
    {
      label: "Optimizers",
      cell: (row) => row.optimizers.map(title).join(" and ") || "None",
      kind: "grow",
    },
    figures("Closed", (row) => row.closed, number, "wide"),
    figures("Verified", (row) => row.verified),
    {
      label: "Tokens each",
      cell: (row) =>
        row.tokensPerVerifiedTask === null ? NOT_MEASURED : compact(row.tokensPerVerifiedTask),
      kind: "num strong",
    },
  ]);
  const note =
    "Everyday tasks are unpaired: they can show a regression, but cannot prove a saving.";
  return (
    tasks.rows.length > 0 &&
    card(
      {
        title: "Tokens per verified task",
        note,
        aside: moreLink("/ledger?kind=task.closed", "Events"),
      },
      rows,
    )
  );
}

/** @param {Params} params */
async function explained(params) {
  const [provider, part] = (params.explain ?? "").split(" ");
  const savings = await get("savings", { ...filtersOf(params), explain: true });
  const lead = `${title(provider)}: ${part ? words(part).toLowerCase() : "credited and excluded operations"}. ${periodName(params)}.`;
  return [
    backLink(here({ explain: null }), "Results"),
    pageHead("Behind the figure", lead),
    evidence(savings.explanation, params.explain ?? ""),
  ];
}

/** @param {Params} params */
export async function results(params) {
  if (params.explain) return explained(params);
  const filters = filtersOf(params);
  const [savings, recent] = await Promise.all([
    get("savings", filters),
    get("log", { kind: RECENT_KINDS }),
  ]);
  const save = () =>
    attempt("Download a bundle", () =>
      download("bundle", filters, `token-harness-${dayKey(now())}.json`),
    );
  const nothing = empty(
    "No optimizer has recorded anything in this period",
    "Connect one and use your agent. What it claims will show here, beside what can be credited.",
    moreLink("/setup#optimizers", "Set up an optimizer"),
  );
  return [
    pageHead(
      "Results",
      `${periodName(params)}: what was claimed, and what can be shown`,
      agentPicker(params),
      periodPicker(params),
    ),
    savings.providers.length > 0 ? savings.providers.map(providerCard) : h("div", "card", nothing),
    pairedResults(savings),
    savings.live.map(liveCard),
    tasksCard(savings),
    recent.events.length > 0 &&
      card(
        {
          title: "Recent checks and changes",
          aside: moreLink(`/ledger?kind=${RECENT_KINDS}`, "Ledger"),
        },
        eventTable("Recent checks and changes", recent.events.slice(-6)),
      ),
    h(
      "div",
      "card",
      item(
        "Evidence bundle",
        "Signed, without names, prompts or code. Anyone can recompute these figures from it.",
        button([icon("download"), "Download a bundle"], save),
      ),
    ),
  ];
}
