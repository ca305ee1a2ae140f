// Draws the trials a page at a time, and switches the theme. Whatever a user or a model wrote goes
// into the page as a text node, never as markup.

/**
 * @typedef {object} Turn
 * @property {string} question
 * @property {string} reply
 * @property {string[]} [flags]
 * @property {string} [reasoning]
 *
 * @typedef {object} Trial
 * @property {number} setup
 * @property {string} [game]
 * @property {string} phase
 * @property {number} attempt
 * @property {number} round
 * @property {string} arm
 * @property {string[]} families
 * @property {Turn[]} turns
 * @property {[judge: string, decision: string][]} rulings
 * @property {string} [void]
 * @property {string} [unanswered]
 * @property {{speaker: string, text: string}[]} [discussion]
 */

const PAGE_SIZE = 20;
const PREVIEW_LENGTH = 200;
const OUTCOMES = ["right", "wrong", "unsure"];

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @type {Trial[]} */
const trials = JSON.parse(byId("trial-data", HTMLScriptElement).text);
const search = byId("search", HTMLInputElement);
const setupFilter = byId("setup", HTMLSelectElement);
const judgeFilter = byId("judge", HTMLSelectElement);
const previous = byId("previous", HTMLButtonElement);
const next = byId("next", HTMLButtonElement);

let matching = trials;
let page = 0;
/** @type {RegExp | null} */
let sought = null;

/**
 * @param {Trial} trial
 * @param {string} decision
 * @returns {string}
 */
function outcome(trial, decision) {
  if (decision === "unsure" || decision === "void") return decision;
  return decision === trial.arm ? "right" : "wrong";
}

/**
 * With a judge chosen, only that judge's ruling counts.
 * @param {Trial} trial
 * @returns {string[]}
 */
function outcomes(trial) {
  const chosen = judgeFilter.value;
  const found = trial.rulings
    .filter(([judge]) => !chosen || judge === chosen)
    .map(([, decision]) => outcome(trial, decision));
  if (trial.void !== undefined) found.push("void");
  if (trial.turns.some((turn) => turn.flags?.includes("blocked"))) found.push("blocked");
  return found;
}

/** @type {[HTMLSelectElement, (trial: Trial) => string[]][]} */
const filters = [
  [setupFilter, (trial) => [String(trial.setup)]],
  [byId("game", HTMLSelectElement), (trial) => (trial.game ? [trial.game] : [])],
  [byId("phase", HTMLSelectElement), (trial) => [trial.phase]],
  [byId("arm", HTMLSelectElement), (trial) => [trial.arm]],
  [byId("family", HTMLSelectElement), (trial) => trial.families],
  [judgeFilter, (trial) => trial.rulings.map(([judge]) => judge)],
  [byId("outcome", HTMLSelectElement), outcomes],
];

/**
 * @param {Trial} trial
 * @returns {string[]}
 */
function texts(trial) {
  return [
    ...trial.turns.flatMap((turn) => [turn.reply, turn.question, turn.reasoning ?? ""]),
    ...(trial.discussion ?? []).map((remark) => remark.text),
    trial.unanswered ?? "",
    trial.void ?? "",
  ];
}

/**
 * @param {string} text
 * @returns {(Node | string)[]}
 */
function highlighted(text) {
  if (!sought) return [text];
  const parts = document.createDocumentFragment();
  text.split(sought).forEach((part, index) => {
    parts.append(index % 2 ? element("mark", "", part) : part);
  });
  return [parts];
}

/**
 * @param {string} speaker
 * @param {string} text
 * @returns {HTMLElement[]}
 */
function said(speaker, text) {
  const words = element("p", "said", ...highlighted(text));
  words.dir = "auto";
  return [element("h4", "", speaker), words];
}

/**
 * @param {Trial} trial
 * @returns {HTMLElement}
 */
function transcript(trial) {
  const parts = trial.turns.flatMap((turn, index) => [
    ...said(["Question", trial.families[index]].filter(Boolean).join(" · "), turn.question),
    ...(turn.reasoning ? said("Reasoning, hidden from judges", turn.reasoning) : []),
    ...said(["Reply", ...(turn.flags ?? [])].join(" · "), turn.reply),
  ]);
  for (const remark of trial.discussion ?? []) {
    parts.push(...said(`Agent team · ${remark.speaker}`, remark.text));
  }
  if (trial.unanswered) parts.push(...said("Question that got no reply", trial.unanswered));
  if (trial.void !== undefined) parts.push(...said("Void", trial.void));
  if (parts.length === 0) parts.push(element("h4", "", "This report holds no text for this trial."));
  return element("div", "transcript", ...parts);
}

/**
 * @param {Trial} trial
 * @returns {HTMLElement}
 */
function heading(trial) {
  const place = [
    trial.attempt > 1 ? `attempt ${trial.attempt}` : "",
    trial.game,
    setupFilter.length > 2 ? setupFilter.options[trial.setup + 1]?.text : "",
  ];
  const title = [`${trial.phase} ${trial.round}`, ...place].filter(Boolean).join(" · ");
  const tags = trial.rulings.map(([judge, decision]) => {
    const result = outcome(trial, decision);
    return element("span", `tag ${result}`, `${judge}: ${result}`);
  });
  if (trial.void !== undefined && tags.length === 0) tags.push(element("span", "tag void", "void"));
  const arm = element("span", "", element("b", "", trial.arm));
  return element("span", "", element("span", "", title), " ", arm, ...tags.flatMap((tag) => [" ", tag]));
}

/**
 * The first reply, or the first text that matches the search from just before the match.
 * @param {Trial} trial
 * @returns {HTMLElement}
 */
function preview(trial) {
  const text = texts(trial).find((each) => (sought ? sought.test(each) : each)) ?? "";
  const start = sought ? Math.max(0, text.search(sought) - 25) : 0;
  const part = (start > 0 ? "…" : "") + text.slice(start, start + PREVIEW_LENGTH);
  return element("span", "preview", ...highlighted(part));
}

function draw() {
  const first = page * PAGE_SIZE;
  const shown = matching.slice(first, first + PAGE_SIZE);
  const rows = shown.map((trial) => {
    const summary = element("summary", "", ...heading(trial).childNodes, preview(trial));
    return element("details", "trial", summary, transcript(trial));
  });
  byId("list", HTMLElement).replaceChildren(...rows);
  const [from, to, found, all] = [first + 1, first + shown.length, matching.length, trials.length]
    .map((count) => count.toLocaleString("en"));
  const filtered = matching.length < trials.length ? ` that match, of ${all}` : "";
  byId("count", HTMLElement).textContent = shown.length
    ? `Trials ${from} to ${to} of ${found}${filtered}`
    : trials.length
      ? `No trial matches, of ${all}`
      : "No trial was played.";
  // A button that is truly disabled would drop the keyboard's focus.
  previous.ariaDisabled = String(page === 0);
  next.ariaDisabled = String(first + PAGE_SIZE >= matching.length);
}

function filter() {
  const terms = [...search.value.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) =>
    (phrase ?? word).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"),
  );
  const patterns = terms.map((term) => new RegExp(term, "iu"));
  const chosen = filters
    .filter(([select]) => select.value)
    .map(([select, values]) => ({ wanted: select.value, values }));
  matching = trials.filter(
    (trial) =>
      chosen.every(({ wanted, values }) => values(trial).includes(wanted)) &&
      patterns.every((pattern) => texts(trial).some((text) => pattern.test(text))),
  );
  sought = terms.length ? new RegExp(`(${terms.join("|")})`, "iu") : null;
  page = 0;
  draw();
}

/** @returns {boolean} */
function isChosen() {
  return search.value !== "" || filters.some(([select]) => select.value !== "");
}

function startTrials() {
  for (const [select, values] of filters) {
    if (select !== setupFilter) {
      // An outcome that never came up is still worth asking for.
      const usual = values === outcomes && trials.some((trial) => trial.rulings.length) ? OUTCOMES : [];
      for (const value of new Set([...usual, ...trials.flatMap(values)])) select.add(new Option(value, value));
    }
    // With one value there is nothing to choose.
    if (select.parentElement) select.parentElement.hidden = select.length <= 2;
  }
  byId("filters", HTMLElement).addEventListener("input", filter);
  for (const button of [previous, next]) {
    button.addEventListener("click", () => {
      if (button.ariaDisabled === "true") return;
      page += button === next ? 1 : -1;
      draw();
    });
  }
  // Going back may restore the choices after this script has run.
  addEventListener("pageshow", ({ persisted }) => setTimeout(() => (persisted || isChosen()) && filter()));
  filter();
}

/** A finding's link narrows the trials to those that show it. */
function linkFindings() {
  for (const link of document.querySelectorAll("a.to-trials")) {
    if (!(link instanceof HTMLElement)) continue;
    link.addEventListener("click", () => {
      const { setup = "", family = "", sought: words = "" } = link.dataset;
      /** @type {Record<string, string>} */
      const choices = { setup, family: words ? "" : family };
      for (const [select] of filters) select.value = choices[select.id] ?? "";
      search.value = words && `"${words}"`;
      filter();
    });
  }
}

/** Gives each setup one trial of its agent team, and if there is one, a trial that it got right. */
function showDiscussions() {
  const discussed = trials.filter((trial) => trial.discussion && trial.phase === "measurement");
  document.querySelectorAll(".discussion").forEach((place, setup) => {
    const own = discussed.filter((trial) => trial.setup === setup);
    const trial = own.find((each) => outcomes(each).includes("right")) ?? own[0];
    if (!trial) return;
    place.append(element("p", "", heading(trial)), transcript(trial));
    place.removeAttribute("hidden");
  });
}

function startTheme() {
  const button = byId("theme", HTMLButtonElement);
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement.dataset;
  const isDark = () => (root.theme ? root.theme === "dark" : system.matches);
  const name = () => (button.textContent = isDark() ? "Light theme" : "Dark theme");
  button.addEventListener("click", () => {
    root.theme = isDark() ? "light" : "dark";
    name();
  });
  system.addEventListener("change", name);
  name();
  button.hidden = false;
}

/** Paper cannot be clicked, so folded sections open for as long as printing lasts. */
function unfoldForPrint() {
  addEventListener("beforeprint", () => {
    const folded = document.querySelectorAll("details:not([open])");
    folded.forEach((section) => section.setAttribute("open", ""));
    const fold = () => folded.forEach((section) => section.removeAttribute("open"));
    addEventListener("afterprint", fold, { once: true });
  });
}

startTheme();
startTrials();
linkFindings();
showDiscussions();
unfoldForPrint();
