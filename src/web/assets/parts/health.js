// The playbook health report and its map. The offline file embeds this module, so it imports nothing.

/** @import { Overview } from "#api" */
/** @typedef {Overview["health"]} Review */
/** @typedef {Review["labels"]} Labels */
/** @typedef {[number, number, number]} Point */

const MAP = { width: 960, height: 520, margin: 60 };
/** The layout compares every pair of points, so a larger map shows only its first ones. */
const MOST_POINTS = 300;
const LAYOUT_ROUNDS = 200;
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };

/**
 * @param {string} tag
 * @param {string} classes
 * @param {...(Node | string)} children
 */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...children);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  assign(made, attributes);
  made.append(...children);
  return made;
}

/**
 * @param {Element} target
 * @param {Record<string, string | number>} attributes
 */
function assign(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
}

/** @param {string} kind */
const tag = (kind, text = kind) => element("span", `health-tag health-${kind}`, text);
/** @param {string} text */
const quiet = (text) => element("p", "health-quiet", text);
/** @param {string} time */
const day = (time) => new Date(time).toLocaleDateString("sv");
/** @param {object} counts */
const counted = (counts) =>
  Object.entries(counts)
    .map(([name, count]) => `${name} ×${count}`)
    .join(", ");

/**
 * @param {Review["proposals"][number]} proposal
 * @param {Labels} labels
 */
function proposalCard({ action, subjects, reason, events, command, skills }, labels) {
  const cited = events.map(({ seq, task }) => `#${seq} ${task ?? ""}`).join(", ");
  const commands = [...Object.values(skills), `token-harness ${command}`];
  return element(
    "article",
    "health-card",
    element("h4", "", subjects.join(" + "), tag(action)),
    element("p", "", reason),
    cited && quiet(`${labels.events}: ${cited}`),
    ...commands.map((line) => element("p", "", element("code", "", String(line)))),
  );
}

/**
 * @param {Review["playbooks"][number]} card
 * @param {Labels} labels
 */
function playbookCard(card, labels) {
  const factors = Object.entries(card.factors).filter(([, points]) => points > 0);
  const why = factors.map(([factor, points]) => `${labels[factor]} +${points}`).join(", ");
  const facts = {
    uses: card.uses,
    outcomes: counted(card.outcomes),
    failedChecks: counted(card.failedChecks),
    lastUsed: card.lastUsed ? day(card.lastUsed) : "",
    tokens: `~${card.tokens}`,
    perTask: card.tokensPerTask?.toLocaleString("en") ?? labels.notMeasured,
    usedWith: counted(card.usedWith),
    approvals: card.approvals.map(({ at, title }) => `${day(at)} ${title}`).join("; "),
    attention: why ? `${card.attention} (${why})` : card.attention,
    value: card.value,
  };
  const rows = Object.entries(facts)
    .filter(([, value]) => value !== "")
    .flatMap(([key, value]) => [
      element("dt", "", `${labels[key]}`),
      element("dd", "", `${value}`),
    ]);
  return element(
    "article",
    "health-card",
    element("h4", "", card.name, tag(card.verdict)),
    quiet(card.summary),
    element("dl", "", ...rows),
  );
}

/** @param {Review["runs"][number]} run */
function runRow({ at, ending, task, title, playbooks, failures }) {
  return element(
    "li",
    "health-row",
    element("time", "health-quiet", day(at)),
    tag(ending),
    title ?? task,
    ...playbooks.map((name) => tag("playbook", name)),
    ...Object.keys(failures).map((name) => tag("check", `✗ ${name}`)),
  );
}

/**
 * Spreads points within a unit sphere or disc: all repel, links attract. It has no randomness.
 * @param {number} count
 * @param {number[][]} links
 * @param {boolean} deep
 * @returns {Point[]}
 */
function layout(count, links, deep) {
  const points = Array.from({ length: count }, (_, index) => {
    const radius = Math.sqrt(index + 1);
    const depth = deep ? radius * Math.sin(index * 1.7) : 0;
    return /** @type {Point} */ ([
      radius * Math.cos(index * 2.4),
      radius * Math.sin(index * 2.4),
      depth,
    ]);
  });
  /** @type {(a: Point, b: Point, force: (distance: number) => number) => void} */
  const push = (a, b, force) => {
    const [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    const distance = Math.hypot(x, y, z) || 1;
    const step = Math.min(force(distance), 0.5) / distance;
    a.splice(0, 3, a[0] + x * step, a[1] + y * step, a[2] + z * step);
    b.splice(0, 3, b[0] - x * step, b[1] - y * step, b[2] - z * step);
  };
  for (let round = 0; round < LAYOUT_ROUNDS; round += 1) {
    for (const [index, a] of points.entries()) {
      for (const b of points.slice(index + 1)) push(a, b, (distance) => 0.3 / distance ** 2);
      push(a, [0, 0, 0], (distance) => -0.03 * distance);
    }
    for (const [a, b] of links.map((link) => link.map((index) => points[index]))) {
      if (a && b) push(a, b, (distance) => 0.08 * (1.2 - distance));
    }
  }
  const reach = Math.max(1, ...points.map((point) => Math.hypot(...point)));
  return points.map(([x, y, z]) => [x / reach, y / reach, z / reach]);
}

/**
 * Where a point shows once the map is dragged: moved if it is flat, turned if it is deep.
 * @param {Point} point
 * @param {{ x: number, y: number, deep: boolean }} view
 */
function project([x, y, z], view) {
  const [yaw, pitch] = view.deep ? [view.x / 150, view.y / 150] : [0, 0];
  const across = x * Math.cos(yaw) + z * Math.sin(yaw);
  const away = z * Math.cos(yaw) - x * Math.sin(yaw);
  const down = y * Math.cos(pitch) + away * Math.sin(pitch);
  const nearness = away * Math.cos(pitch) - y * Math.sin(pitch);
  return {
    x: across * (MAP.width / 2 - MAP.margin) + (view.deep ? 0 : view.x),
    y: down * (MAP.height / 2 - MAP.margin / 2) + (view.deep ? 0 : view.y),
    size: 1 + nearness * 0.35,
  };
}

/**
 * @param {Review["map"]["nodes"][number]} node
 * @param {() => void} select
 */
function mapPoint({ kind, label }, select) {
  const point = shape(
    "g",
    { class: `health-${kind}`, tabindex: 0, role: "button", "aria-label": label },
    shape("circle", { r: kind === "playbook" ? 8 : 5 }),
    shape("text", { y: 21 }, label.length > 24 ? `${label.slice(0, 23)}…` : label),
  );
  point.addEventListener("click", select);
  point.addEventListener("keydown", (event) => event.key === "Enter" && select());
  return point;
}

/** @param {Review} report */
function map({ map: { nodes: all, edges }, labels }) {
  const nodes = all.slice(0, MOST_POINTS);
  const pairs = /** @type {number[][]} */ (edges);
  const links = pairs.filter((edge) => edge.every((index) => index < nodes.length));
  const view = { x: 0, y: 0, deep: false };
  const caption = quiet(`${labels.mapHelp}`);
  let places = layout(nodes.length, links, false);
  let selected = -1;

  /** @param {number} index */
  const select = (index) => {
    selected = selected === index ? -1 : index;
    const own = links.filter((link) => link.includes(selected));
    const near = new Set([selected, ...own.flat()]);
    for (const [at, point] of points.entries()) {
      point.classList.toggle("health-dim", selected >= 0 && !near.has(at));
    }
    for (const [at, link] of links.entries()) {
      lines[at]?.classList.toggle("health-dim", selected >= 0 && !own.includes(link));
    }
    const names = [...near].map((at) => nodes[at]?.label).join(" · ");
    caption.textContent = selected >= 0 ? names : `${labels.mapHelp}`;
  };
  const lines = links.map(() => shape("line", {}));
  const points = nodes.map((node, index) => mapPoint(node, () => select(index)));
  const viewBox = `${-MAP.width / 2} ${-MAP.height / 2} ${MAP.width} ${MAP.height}`;
  const drawing = shape(
    "svg",
    { class: "health-map", viewBox, role: "group" },
    ...lines,
    ...points,
  );

  const move = (right = 0, down = 0) => {
    Object.assign(view, { x: view.x + right, y: view.y + down });
    const shown = places.map((place) => project(place, view));
    for (const [index, { x, y, size }] of shown.entries()) {
      points[index]?.setAttribute("transform", `translate(${x} ${y}) scale(${size})`);
    }
    for (const [index, line] of lines.entries()) {
      const [a, b] = links[index]?.map((at) => shown[at]) ?? [];
      if (a && b) assign(line, { x1: a.x, y1: a.y, x2: b.x, y2: b.y });
    }
  };
  drawing.addEventListener("pointermove", (event) => {
    if (event.buttons) move(event.movementX, event.movementY);
  });
  drawing.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow) return;
    event.preventDefault();
    move(...arrow);
  });
  const deep = Object.assign(document.createElement("input"), { type: "checkbox" });
  deep.addEventListener("change", () => {
    Object.assign(view, { x: 0, y: 0, deep: deep.checked });
    places = layout(nodes.length, links, view.deep);
    move();
  });
  move();
  const legend = ["playbook", "trigger", "memory", "check"].map((kind) => tag(kind, labels[kind]));
  return [
    element("p", "health-row", ...legend, element("label", "", deep, " 3D")),
    drawing,
    caption,
  ];
}

/** @param {Review} report */
export function healthReport(report) {
  const { labels, playbooks, proposals, runs } = report;
  /** @param {string} key */
  const heading = (key) => element("h3", "", `${labels[key]}`);
  /** @param {Review["playbooks"]} some */
  const cards = (some) =>
    element("div", "health-cards", ...some.map((card) => playbookCard(card, labels)));
  const unused = playbooks.filter((it) => it.uses + it.attention === 0 && it.status === "built-in");
  const { unreviewed, archivable, staleCandidates: stale } = report;
  const remarks = Object.entries({ unreviewed, archivable, stale })
    .filter(([, ids]) => ids.length > 0)
    .map(([key, ids]) => quiet(`${labels[key]}: ${ids.join(", ")}`));
  const made = element(
    "div",
    "health",
    heading("proposals"),
    proposals.length > 0
      ? element("div", "health-cards", ...proposals.map((it) => proposalCard(it, labels)))
      : quiet(`${labels.noProposals}`),
    ...remarks,
    heading("playbooks"),
    cards(playbooks.filter((card) => !unused.includes(card))),
    element(
      "details",
      "",
      element("summary", "", `${labels.unused} (${unused.length})`),
      cards(unused),
    ),
    heading("timeline"),
    runs.length > 0
      ? Object.assign(element("ol", "health-runs", ...runs.map(runRow).reverse()), { tabIndex: 0 })
      : quiet(`${labels.noRuns}`),
    heading("map"),
    ...map(report),
  );
  made.lang = report.language;
  return made;
}
