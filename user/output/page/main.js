// SPDX-License-Identifier: GPL-2.0-only
// The page's state, the verdict, and what the pointer and the keys do.
/* global byId, html, timeText, secondsIn, LABEL_WIDTH, buildRows, spanOf, buildCurve, drawMemory */
/* global ROW_HEIGHT, drawLanes, holdsEvidence, drawTables */
"use strict";

const NARROWEST_VIEW = 0.00001;
const MARGIN = 0.025;

const jobs = JSON.parse(byId("data").textContent).filter(job => job.report);
const state = { job: null, finding: null, filter: "", opened: new Set(), rows: [], curve: null, chosen: -1 };
const view = {
  from: 0,
  to: 1,
  width: 0,
  x: at => LABEL_WIDTH + ((at - view.from) / (view.to - view.from)) * (view.width - LABEL_WIDTH),
  at: pointer => view.from + ((pointer.clientX - byId("memory").getBoundingClientRect().left - LABEL_WIDTH) / (view.width - LABEL_WIDTH)) * (view.to - view.from),
};

function draw() {
  byId("spacer").style.height = `${state.rows.length * ROW_HEIGHT}px`;
  view.width = Math.max(byId("scroller").clientWidth, LABEL_WIDTH + 100);
  const step = Math.min((view.to - view.from) / 100, 1);
  byId("range").textContent = `${timeText(Math.max(view.from, 0), step)} to ${timeText(Math.min(view.to, spanOf(state.job)), step)}`;
  drawMemory(state.job, state.curve, view);
  drawLanes(state.rows, view, state.chosen);
}

function rebuild() {
  state.rows = buildRows(state.job, state);
  draw();
}

function show(from, to) {
  const whole = spanOf(state.job);
  const length = Math.min(Math.max(to - from, NARROWEST_VIEW), whole * (1 + 2 * MARGIN));
  view.from = Math.min(Math.max(from, -MARGIN * whole), whole * (1 + MARGIN) - length);
  view.to = view.from + length;
  draw();
}

const showAll = () => show(-Infinity, Infinity);
const zoom = (factor, around = (view.from + view.to) / 2) => show(around - (around - view.from) * factor, around + (view.to - around) * factor);
const pan = seconds => show(view.from + seconds, view.to + seconds);

function bringIntoSight(index) {
  const scroller = byId("scroller");
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, (index + 1) * ROW_HEIGHT - scroller.clientHeight), Math.max(index - 1, 0) * ROW_HEIGHT);
}

function choose(index) {
  state.chosen = Math.min(Math.max(index, 0), state.rows.length - 1);
  const row = state.rows[state.chosen];
  if (!row) return;
  const tips = [...(row.bars || []).slice(0, 1), ...(row.marks || []).slice(0, 3)].map(item => item.tip.replace(/\n/g, ", "));
  byId("details").textContent = [...new Set([row.label, ...tips])].join(" — ");
  bringIntoSight(state.chosen);
  draw();
}

function toggleChosen() {
  const segment = (state.rows[state.chosen] || {}).opens;
  if (segment !== undefined && !state.opened.delete(segment)) state.opened.add(segment);
  rebuild();
}

function setFilter(text) {
  byId("filter").value = text;
  state.filter = text.trim().toLowerCase();
  state.chosen = -1;
  drawTables(state.job, state.filter);
}

function selectFinding(finding) {
  const segment = finding && finding.evidence.find(event => event.segment !== undefined && String(event.job) === state.job.report.job);
  state.finding = finding;
  state.opened = new Set(segment ? [segment.segment] : []);
  byId("findings").querySelectorAll("button").forEach((button, index) => button.setAttribute("aria-pressed", state.job.report.findings[index] === finding));
  byId("node").value = finding ? finding.nodes[0] : state.job.report.nodes[0].node;
  state.curve = buildCurve(state.job, byId("node").value);
  setFilter("");
  rebuild();
  const indices = state.rows.map((row, index) => (holdsEvidence(row) ? index : -1)).filter(index => index >= 0);
  indices.reverse().forEach(bringIntoSight);
}

function goToEvidence(finding) {
  selectFinding(finding);
  const times = finding.evidence.flatMap(event => [secondsIn(state.job, event.time), secondsIn(state.job, event.time) - (event.event === "connect" ? event.duration || 0 : 0)]);
  if (!times.length) return showAll();
  const [from, to] = [Math.min(...times), Math.max(...times)];
  const margin = Math.max((to - from) / 5, spanOf(state.job) / 50);
  show(from - margin, to + margin);
  choose(state.rows.findIndex(holdsEvidence));
  return byId("timeline").scrollIntoView({ block: "nearest" });
}

const withCommands = text => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));

function findingCard(finding) {
  const severity = `${finding.doubtful ? "likely " : ""}${finding.severity}`;
  const where = state.job.report.nodes.length > 1 ? ` on ${finding.nodes[0]}${finding.nodes.length > 1 ? ` and ${finding.nodes.length - 1} more` : ""}` : "";
  const card = html("div", { class: `finding ${finding.severity}` },
    html("button", { type: "button", title: "Go to the evidence" }, `${severity[0].toUpperCase()}${severity.slice(1)}: ${finding.code}${where}`),
    html("p", {}, finding.message),
    ...(finding.quote ? [html("pre", { class: "quote" }, finding.quote)] : []),
    html("p", {}, html("b", {}, "What to do: "), ...withCommands(finding.advice)));
  if (finding.stderr) {
    const tail = html("details", {}, html("summary", {}, "The end of its standard error"), html("pre", {}, finding.stderr));
    tail.addEventListener("click", click => click.stopPropagation());
    card.append(tail);
  }
  // Selecting a command to copy is no click.
  card.addEventListener("click", () => getSelection().isCollapsed && goToEvidence(finding));
  return card;
}

function groupingText(job) {
  const nouns = { segments: "segments", processes: "processes", connections: "connections", marks: "failures" };
  const counts = Object.keys(nouns).map(sort => [job[`grouped_${sort}`].reduce((sum, group) => sum + group.count, 0), nouns[sort]]);
  const parts = counts.filter(([count]) => count).map(([count, noun]) => `${count.toLocaleString("en")} ${noun}`);
  return parts.length ? `Grouped by likeness and time, and left out of the tables: ${parts.join(", ")}. The CSV files of shmwatch export have every one.` : "";
}

function cpuText({ cpu, elapsed, complete, request }) {
  if (cpu === null) return "";
  const share = complete && request.cpus && elapsed ? `, ${Math.round((100 * cpu) / elapsed / request.cpus)}% of what it had` : "";
  return `It used ${timeText(cpu)} of CPU time${share}.`;
}

function selectJob(job) {
  const [headline, ...rest] = job.report.verdict.split(/(?<=\.) /);
  state.job = job;
  document.title = byId("headline").textContent = headline;
  byId("verdict").textContent = [...rest, job.report.description, cpuText(job.report)].join(" ");
  byId("findings").replaceChildren(...job.report.findings.map(findingCard));
  byId("grouped").textContent = groupingText(job);
  byId("node").replaceChildren(...[...new Set(job.report.nodes.map(item => item.node))].map(node => html("option", { value: node }, node)));
  byId("node-choice").hidden = job.report.nodes.length < 2;
  selectFinding(job.report.findings[0]);
  showAll();
}

function showTip(pointer) {
  const tip = byId("tip");
  const text = pointer.target.getAttribute("data-tip") || (byId("memory").contains(pointer.target) && byId("memory").tipAt(view.at(pointer)));
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = `${Math.min(pointer.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(pointer.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

function listenToPointer(timeline) {
  let grip = null;
  timeline.addEventListener("pointerdown", pointer => (grip = { at: view.at(pointer), x: pointer.clientX, hasMoved: false }));
  timeline.addEventListener("pointermove", pointer => {
    if (!grip || !pointer.buttons) return showTip(pointer);
    grip.hasMoved = grip.hasMoved || Math.abs(pointer.clientX - grip.x) > 3;
    return grip.hasMoved && pan(grip.at - view.at(pointer));
  });
  timeline.addEventListener("pointerup", pointer => {
    if (grip && !grip.hasMoved && byId("lanes").contains(pointer.target)) {
      choose(Math.floor((pointer.clientY - byId("spacer").getBoundingClientRect().top) / ROW_HEIGHT));
      toggleChosen();
    }
    grip = null;
  });
  timeline.addEventListener("pointerleave", () => (byId("tip").hidden = true));
  timeline.addEventListener("dblclick", pointer => zoom(0.5, view.at(pointer)));
  timeline.addEventListener("wheel", wheel => {
    if (!wheel.ctrlKey) return;
    wheel.preventDefault();
    zoom(wheel.deltaY > 0 ? 1.25 : 0.8, view.at(wheel));
  }, { passive: false });
}

function listenToKeys(timeline) {
  const actions = {
    ArrowLeft: () => pan((view.from - view.to) / 5),
    ArrowRight: () => pan((view.to - view.from) / 5),
    ArrowUp: () => choose(state.chosen - 1),
    ArrowDown: () => choose(state.chosen + 1),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    0: showAll,
    Enter: toggleChosen,
  };
  timeline.addEventListener("keydown", press => {
    if (!actions[press.key] || press.ctrlKey || press.metaKey) return;
    press.preventDefault();
    actions[press.key]();
  });
}

function start() {
  const theme = document.documentElement.dataset;
  const on = (id, type, action) => byId(id).addEventListener(type, action);
  theme.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  on("theme", "click", () => (theme.theme = theme.theme === "dark" ? "light" : "dark"));
  if (!jobs.length) {
    byId("headline").textContent = "No job ran while this was recorded.";
    document.querySelector("main").hidden = true;
    return;
  }
  byId("job").append(...jobs.map(({ report }, index) => html("option", { value: index }, `${report.job}${report.run ? `, run ${report.run}` : ""} (${report.outcome})`)));
  byId("job").value = Math.max(0, jobs.findIndex(job => job.report.outcome === "failed"));
  byId("job-choice").hidden = jobs.length < 2;
  on("job", "change", () => selectJob(jobs[byId("job").value]));
  on("node", "change", () => {
    state.curve = buildCurve(state.job, byId("node").value);
    draw();
  });
  on("filter", "input", () => {
    setFilter(byId("filter").value);
    rebuild();
  });
  on("zoom-in", "click", () => zoom(0.5));
  on("zoom-out", "click", () => zoom(2));
  on("zoom-all", "click", showAll);
  on("scroller", "scroll", draw);
  addEventListener("resize", draw);
  listenToPointer(byId("timeline"));
  listenToKeys(byId("timeline"));
  selectJob(jobs[byId("job").value]);
}

start();
