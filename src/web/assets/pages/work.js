// Work: this project's tasks, their evidence, its notes and its sessions.

import { address, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import {
  compact,
  count,
  fromNow,
  moment,
  NOT_MEASURED,
  number,
  shortId,
  tilde,
  title,
  tokens,
  words,
} from "../lib/format.js";
import { machine } from "../lib/machine.js";
import { meter } from "../parts/charts.js";
import { healthReport } from "../parts/health.js";
import { table } from "../parts/table.js";
import {
  backLink,
  badge,
  card,
  command,
  disclosure,
  empty,
  facts,
  finding,
  item,
  moreLink,
  notice,
  pageHead,
  stat,
} from "../parts/ui.js";
import { sessionLink } from "../parts/usage.js";

/** @import { CheckStatus, NoteView, Obstacle, Overview, TaskRow, TaskView } from "#api" */

/** The tone of a task's state or outcome, and of a check's result. @type {Record<string, import("../parts/ui.js").Tone | undefined>} */
const TONES = {
  verified: "good",
  pass: "good",
  active: "info",
  attested: "info",
  blocked: "warn",
  unverified: "warn",
  claimed: "warn",
  stale: "warn",
  fail: "bad",
};

/** @param {string} state */
const stateBadge = (state) => badge(TONES[state] ?? "quiet", words(state));

/** @param {{ id: string }} task */
const taskAddress = ({ id }) => address("/work", { task: id });

/** @param {TaskView} task */
function steps({ steps: all }) {
  return (
    all.length > 0 &&
    h(
      "div",
      "stack tight",
      h("h3", "eyebrow", "Steps"),
      all.map((step) =>
        finding(step.done ? "good" : "quiet", {
          message: step.text + (step.done ? " (done)" : ""),
        }),
      ),
    )
  );
}

/** @param {CheckStatus} check */
function checkRow({ name, command: line, required, result, evidence }) {
  const ran = evidence && [
    `ran ${fromNow(evidence.at)}`,
    evidence.exitCode !== null && `exit ${evidence.exitCode}`,
    evidence.cause && words(evidence.cause),
  ];
  const note = [
    line && [h("code", {}, line), " "],
    (ran ?? ["no evidence yet"]).filter(Boolean).join(" · "),
  ];
  return [
    item(name + (required ? "" : " (optional)"), note, stateBadge(result)),
    evidence?.digest &&
      disclosure(
        `output ${name}`,
        "Output",
        h("pre", { class: "code", tabindex: 0 }, evidence.digest),
      ),
  ];
}

/** @param {TaskView} task */
function evidence({ checks }) {
  return h(
    "div",
    "stack tight",
    h("h3", "eyebrow", "Evidence"),
    checks.length > 0
      ? h("div", "items", checks.map(checkRow))
      : h("p", "muted", "It has no checks, so it cannot be verified."),
  );
}

/** @param {Obstacle} obstacle */
function obstacleText(obstacle) {
  switch (obstacle.code) {
    case "open-steps":
      return `Steps are open: ${obstacle.steps.join(", ")}.`;
    case "forbidden-paths":
      return `Forbidden paths changed: ${obstacle.paths.join(", ")}.`;
    case "checks-unmet":
      return `Checks have not passed on the current files: ${obstacle.checks.join(", ")}.`;
    default:
      return `${words(obstacle.code)}.`;
  }
}

/** @param {NoteView[]} notes */
function notesCard(notes) {
  const rows = table(
    "Notes",
    notes.toReversed(),
    [
      {
        label: "Kind",
        cell: (note) => badge(note.kind === "blocker" ? "warn" : "quiet", words(note.kind)),
      },
      {
        label: "Note",
        cell: (note) => [note.text, note.stale && " (stale)", note.candidate && " (not approved)"],
        kind: "grow",
      },
      {
        label: "Written",
        cell: (note) => note.created && fromNow(note.created),
        kind: "wide muted num",
      },
    ],
    6,
  );
  return notes.length > 0 && card({ title: "Notes" }, rows);
}

/** @param {string} id */
async function oneTask(id) {
  const task = await get("task", { id });
  const contract = facts([
    ["Done when", task.doneWhen.length > 0 && task.doneWhen.map((line) => h("p", {}, line))],
    ["Must not touch", task.forbid.join(", ")],
    ["Risks", task.risk.join("; ")],
    ["Waiting for", task.waitingFor.join(", ")],
    ["Reason", task.reason],
    ["Playbook", task.playbook],
    ["Plan", task.plan.trim() && h("p", "lines", task.plan)],
    [
      "Attempts",
      task.record && `${task.record.attempts}, of which ${task.record.failedAttempts} failed`,
    ],
    [
      "Tokens",
      task.tokens
        ? `${number(tokens(task.tokens))} in ${count(task.tokens.requests, "request")}`
        : NOT_MEASURED,
    ],
  ]);
  return [
    backLink("/work", "Work"),
    pageHead(
      task.title,
      h("span", "mono", task.id),
      task.amended && badge("warn", "Contract amended"),
      stateBadge(task.outcome ?? task.state),
    ),
    h(
      "div",
      "grid halves top",
      card({ title: "Contract" }, contract, steps(task)),
      card(
        { title: "Proof of done" },
        evidence(task),
        task.obstacles.map((it) => finding("warn", { message: obstacleText(it) })),
        command(`token-harness ${task.next}`),
      ),
    ),
    notesCard(task.notes),
  ];
}

/** @param {Overview} overview */
function summary({ tasks, session }) {
  const having = (/** @type {string[]} */ ...states) =>
    tasks.filter((task) => states.includes(task.outcome ?? task.state)).length;
  const { contextUsed, contextLimit } = session;
  return h(
    "div",
    "stats",
    stat({
      label: "To do",
      value: number(having("open", "active", "blocked")),
      note: `${having("blocked")} blocked`,
    }),
    stat({
      label: "Verified",
      value: number(having("verified")),
      note: "Their checks passed here",
    }),
    stat({
      label: "Done without proof",
      value: number(having("attested", "unverified", "claimed")),
      note: "Attested, claimed or unverified",
    }),
    stat({
      label: "Context in use",
      value: contextUsed === null ? null : compact(contextUsed),
      basis: "measured",
      note: contextLimit ? `Of ${compact(contextLimit)} tokens` : "In the latest session",
    }),
  );
}

/** @param {TaskRow[]} tasks */
function tasksCard(tasks) {
  if (tasks.length === 0)
    return card(
      { title: "Tasks" },
      empty("No tasks yet", command('token-harness task add "Fix the login"')),
    );
  return card(
    { title: "Tasks" },
    table("Tasks", tasks, [
      { label: "Id", cell: (task) => task.id, kind: "mono muted wide" },
      {
        label: "Task",
        cell: (task) => h("a", { href: taskAddress(task) }, task.title),
        sort: (task) => task.title,
        kind: "grow",
      },
      {
        label: "Steps",
        cell: (task) =>
          task.stepsTotal > 0 &&
          h(
            "div",
            "progress",
            meter(task.stepsDone / task.stepsTotal),
            `${task.stepsDone}/${task.stepsTotal}`,
          ),
        kind: "wide muted",
      },
      {
        label: "State",
        cell: (task) => stateBadge(task.outcome ?? task.state),
        sort: (task) => task.outcome ?? task.state,
      },
    ]),
  );
}

/** @param {Overview["sessions"]} sessions */
function sessionsCard(sessions) {
  return (
    sessions.length > 0 &&
    card(
      { title: "Sessions" },
      table(
        "Sessions",
        sessions,
        [
          {
            label: "Session",
            cell: (it) =>
              it.harness
                ? sessionLink(it.id)
                : h("span", "mono", shortId(it.id.replace("manual-", ""))),
          },
          {
            label: "Agent",
            cell: (it) => (it.harness ? title(it.harness) : "By hand"),
            kind: "wide",
          },
          { label: "Opened", cell: (it) => moment(it.openedAt), sort: (it) => it.openedAt },
          {
            label: "Handoff",
            cell: (it) => it.savedHandoff ?? it.handoff,
            kind: "grow wide mono muted",
          },
          {
            label: "Context",
            cell: (it) => (it.usage?.contextUsed ? compact(it.usage.contextUsed) : NOT_MEASURED),
            kind: "num wide",
          },
          {
            label: "State",
            cell: (it) =>
              badge(it.ending === "interrupted" ? "warn" : "quiet", words(it.ending ?? "open")),
          },
        ],
        6,
      ),
    )
  );
}

/** @param {import("../lib/router.js").Params} params */
export async function work({ task }) {
  if (task) return oneTask(task);
  const overview = await get("work");
  const head = pageHead("Work", `Tasks and their proof in ${tilde(machine.project)}`);
  if (!overview) {
    return [
      head,
      h(
        "div",
        "card",
        empty(
          "This project has no tasks yet",
          "A task is done when its checks pass, not when the agent says so. To start, run this in a project:",
          command("token-harness init"),
        ),
      ),
    ];
  }
  const { active, damaged, tasks, notes, sessions, health } = overview;
  return [
    head,
    damaged.map((id) =>
      notice("bad", {
        message: `The file of task ${id} cannot be read.`,
        remediation: "Run `token-harness task list` to see why.",
      }),
    ),
    summary(overview),
    active &&
      card(
        {
          title: active.title,
          note: "The active task",
          aside: moreLink(taskAddress(active), "Details"),
        },
        h("div", "grid halves top", steps(active), evidence(active)),
      ),
    tasksCard(tasks),
    notesCard(notes),
    sessionsCard(sessions),
    card({ title: `${health.labels.title}` }, healthReport(health)),
  ];
}
