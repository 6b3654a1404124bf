// SPDX-License-Identifier: GPL-2.0-only
// The page's state, and what each choice changes in it.
/* global byId, html, collator, clamp, counted, setClock, buildModel, findItems, buildRows, view, limitView */
/* global showPeriod, showAll, zoom, rangeText, drawChart, chartTip, drawLanes, drawKey, laneTip, rowText */
/* global isEvidenceOf, bringIntoSight, drawHead, drawAnswer, markFinding, jobLabel, drawTables, resetTables */
/* global listenToTimeline, readChoices, saveChoices, startTheme */
"use strict";

const jobs = JSON.parse(byId("data").textContent);
const state = {
  model: null,
  finding: undefined,
  found: null,
  opened: new Map(),
  rows: [],
  chosen: -1,
  keyEntries: new Set(),
  isPrinting: false,
};

const chartNode = () => state.model.nodes.find(node => node.name === byId("node").value);

function draw() {
  const row = state.rows[state.chosen];
  byId("range").textContent = rangeText();
  byId("details").textContent = row ? rowText(row).replace(/\n/g, "; ") : "";
  drawChart(state.model, chartNode(), state.finding);
  drawLanes(state.rows, state.finding, state.chosen, state.isPrinting);
  drawKey(state.keyEntries);
}

function noticeText() {
  const { model, found, finding } = state;
  if (!found) return "";
  const partial = model.nodes.filter(node => !node.isWhole).length;
  const unsearched = partial ? ` The rows of ${counted(partial, "node")} are not in this page.` : "";
  if (!found.size) return `Nothing matches "${byId("filter").value.trim()}".${unsearched}`;
  const hidesEvidence = finding && finding.items.length && !finding.items.some(item => found.has(item));
  return `${hidesEvidence ? "The filter hides the finding's evidence." : ""}${unsearched}`;
}

function rebuild() {
  state.rows = buildRows(state.model, state.finding, state.found, state.opened);
  byId("notice").textContent = noticeText();
  draw();
}

// The details line takes room from the lanes, so they are drawn before they are scrolled.
function reveal(index, others) {
  draw();
  bringIntoSight(index, others);
  draw();
}

function choose(index, at = view.focus) {
  const row = state.rows[index];
  view.focus = at;
  if (!row) return false;
  state.chosen = index;
  const changesNode = row.node && row.node !== chartNode();
  if (changesNode) byId("node").value = row.node.name;
  reveal(index);
  if (changesNode) saveChoices();
  return true;
}

function step(rows) {
  if (choose(clamp(state.chosen + rows, 0, state.rows.length - 1)))
    byId("details").scrollIntoView({ block: "nearest" });
}

function toggle() {
  const { key, isOpen } = state.rows[state.chosen] || {};
  const before = state.rows.length;
  if (key === undefined) return false;
  state.opened.set(key, !isOpen);
  rebuild();
  reveal(
    state.chosen,
    Array.from({ length: Math.max(0, state.rows.length - before) + 1 }, (_, index) => state.chosen + index),
  );
  return true;
}

function tipAt(index, at, reach) {
  if (index < 0) return Number.isNaN(at) ? "" : chartTip(chartNode(), at, reach);
  return state.rows[index] ? laneTip(state.rows[index], at, reach) : "";
}

function showEvidence() {
  const { finding } = state;
  const indices = state.rows.flatMap((row, index) => (isEvidenceOf(row, finding) ? [index] : []));
  const main = indices.find(index => (state.rows[index].items || [state.rows[index].item]).includes(finding.main));
  state.chosen = main === undefined ? -1 : main;
  byId("scroller").scrollTop = 0;
  if (!indices.length) return draw();
  // The rows after it are its siblings.
  const index = main === undefined ? indices[0] : main;
  reveal(index, [index, Math.min(index + 3, state.rows.length - 1)]);
  return reveal(index, indices);
}

function selectFinding(finding) {
  state.finding = finding;
  state.opened.clear();
  view.focus = finding && finding.moment;
  markFinding(state.model, finding);
  rebuild();
  showEvidence();
}

function goToFinding(finding) {
  const margin = Math.max((finding.to - finding.from) / 8, state.model.span / 200);
  byId("node").value = finding.node.name;
  showPeriod(finding.from - margin, finding.to + margin);
  selectFinding(finding);
  byId("timeline").focus({ preventScroll: true });
  byId("picture").scrollIntoView({ block: "nearest" });
  saveChoices();
}

function drawTexts() {
  setClock(state.model, byId("clock").value === "day");
  drawHead(state.model);
  drawAnswer(state.model, goToFinding);
  markFinding(state.model, state.finding);
  drawTables(state.model, state.found, state.isPrinting);
}

function applyFilter() {
  state.found = findItems(state.model, byId("filter").value);
  resetTables();
  drawTables(state.model, state.found, false);
  selectFinding(state.finding);
}

function selectJob(nodeName) {
  const model = buildModel(jobs[byId("job").value]);
  const [finding] = model.findings.filter(item => item.severity !== "note");
  const names = model.nodes.map(node => node.name);
  Object.assign(state, { model, finding, found: findItems(model, byId("filter").value), keyEntries: new Set() });
  byId("node").replaceChildren(...[...names].sort(collator.compare).map(name => html("option", { value: name }, name)));
  byId("node").value = names.includes(nodeName) ? nodeName : names[0];
  byId("node").hidden = names.length < 2;
  limitView(model);
  showAll();
  resetTables();
  drawTexts();
  selectFinding(finding);
}

function firstTroubledJob() {
  const has = severity => report => report.findings.some(finding => finding.severity === severity);
  const tests = [has("cause"), report => report.outcome === "failed", has("warning"), () => true];
  return tests.map(test => jobs.findIndex(job => test(job.report))).find(index => index >= 0);
}

function restoreChoices() {
  const { job, node, filter = "", clock: times } = readChoices();
  byId("job").value = /^\d+$/.test(job) && jobs[job] ? job : firstTroubledJob();
  byId("filter").value = filter;
  byId("clock").value = times === "day" ? times : "";
  selectJob(node);
}

function setPrinting(isPrinting) {
  state.isPrinting = isPrinting;
  if (isPrinting)
    byId("answer")
      .querySelectorAll("details")
      .forEach(details => (details.open = true));
  drawTables(state.model, state.found, isPrinting);
  draw();
}

function listenToControls() {
  const on = (id, type, ...actions) => byId(id).addEventListener(type, () => actions.forEach(action => action()));
  on("job", "change", selectJob, saveChoices);
  on("node", "change", draw, saveChoices);
  on("clock", "change", drawTexts, rebuild, saveChoices);
  on("filter", "input", applyFilter, saveChoices);
  on("zoom-in", "click", () => zoom(0.5), draw);
  on("zoom-out", "click", () => zoom(2), draw);
  on("zoom-all", "click", showAll, draw);
  on("scroller", "scroll", draw);
  addEventListener("hashchange", restoreChoices);
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(byId("scroller"));
}

function start() {
  startTheme();
  if (!jobs.length) {
    byId("headline").textContent = "No job ran while this was recorded.";
    return;
  }
  document.querySelector("main").hidden = byId("rest").hidden = false;
  jobs.forEach((job, index) => byId("job").append(html("option", { value: index }, jobLabel(job))));
  byId("job-choice").hidden = jobs.length < 2;
  restoreChoices();
  listenToControls();
  listenToTimeline({ draw, choose, step, toggle, tipAt });
}

start();
