// SPDX-License-Identifier: GPL-2.0-only
// The head of the page, the verdict and the findings.
/* global byId, html, button, command, last, joined, countText, clock, durationText, timeOfDay, timeText */
/* global dateText, zoneText, toneOf, processLabel, whoseText, eventText */
/* exported drawHead, drawAnswer, markFinding, jobLabel */
"use strict";

const OUTCOMES = {
  completed: "Completed",
  running: "Running",
  cancelled: "Stopped",
  failed: "Failed",
  unknown: "Unknown",
};
const LAST_LINES = 3;
const LISTED_WAITERS = 4;

const toneOfJob = report =>
  report.outcome === "failed" ? "cause" : toneOf(report.findings) || (report.outcome === "completed" ? "well" : "");

function jobLabel({ report }) {
  const [first] = report.findings;
  const outcome = joined(
    ", ",
    OUTCOMES[report.outcome].toLowerCase(),
    first && first.severity !== "note" && first.code,
  );
  return `${joined(" ", report.jobid, report.run && `run ${report.run}`, report.name)}: ${outcome}`;
}

function drawHead({ report }) {
  const facts = {
    Name: report.name,
    User: report.user,
    [report.nodes[0].joined_late ? "Watched from" : "Started"]:
      `${dateText(0)} ${last(timeOfDay(0, 1).split(" "))} ${zoneText()}`,
    "Slurm's state": report.state || (report.name && report.outcome !== "running" && "not recorded"),
  };
  document.title = joined(": ", report.name, report.headline);
  byId("headline").textContent = report.headline.replace(/ (?=\w+\.$)/, "\u00a0");
  byId("outcome").textContent = OUTCOMES[report.outcome];
  byId("outcome").className = toneOfJob(report);
  byId("facts").replaceChildren(
    ...Object.entries(facts)
      .filter(([, value]) => value)
      .map(([name, value]) => html("span", {}, html("span", { class: "faint" }, `${name} `), value)),
  );
}

const withCommands = text => text.split("`").map((piece, index) => (index % 2 ? command(piece) : piece));

// In one column, what is not the error itself starts closed, or it would push the timeline out of the window.
const isWide = () => getComputedStyle(byId("answer")).display !== "contents";

const part = (look, title, isOpen, ...children) =>
  Object.assign(html("details", { class: look }, html("summary", {}, title), ...children), { open: isOpen });

function lastWords({ quote, stderr }) {
  const words = (quote || (stderr || "").trimEnd().split("\n").slice(-LAST_LINES).join("\n")).trimEnd();
  const whole =
    stderr &&
    stderr.trimEnd() !== words &&
    part("stderr", "The end of its standard error", false, html("pre", {}, stderr));
  return (
    words && part("words", "Its last words", Boolean(quote) || isWide(), html("pre", { class: "quote" }, words), whole)
  );
}

function evidenceList(finding) {
  const who = process =>
    process &&
    joined(
      " ",
      processLabel(process),
      whoseText(process) || (process.node !== finding.node && `on ${process.row.node}`),
    );
  const waiters = finding.code === "hang" ? finding.processes : [];
  const lines = [
    ...finding.events.map(event => joined(" ", `${timeText(event.from)}:`, who(event.process), eventText(event))),
    ...waiters
      .slice(0, LISTED_WAITERS)
      .filter(process => process.hang)
      .map(process => `${timeText(process.hang.wait.from)}: ${who(process)} ${process.hang.wait.words}`),
    ...(waiters.length > LISTED_WAITERS ? ["and others"] : []),
  ];
  return (
    lines.length > 0 &&
    part(
      "evidence",
      "Evidence",
      isWide(),
      html(
        "ul",
        {},
        lines.map(line => html("li", {}, line)),
      ),
    )
  );
}

function findingCard(model, finding, onChoice) {
  const others = finding.nodes.length > 1 && `and ${countText(finding.nodes.length - 1)} more`;
  const title = button(
    joined(" ", joined(": ", finding.title, finding.code), model.nodes.length > 1 && `on ${finding.nodes[0]}`, others),
    () => onChoice(finding),
  );
  const other = (clock.isTimeOfDay ? durationText : timeOfDay)(finding.at, 1);
  title.title = "Show it in the timeline";
  return html(
    "div",
    { class: `finding ${finding.severity}` },
    html("h2", {}, title, html("span", { class: "faint" }, `at ${timeText(finding.at)} (${other})`)),
    html("p", {}, finding.message),
    lastWords(finding),
    finding.advice && html("p", {}, html("b", {}, "What to do: "), withCommands(finding.advice)),
    evidenceList(finding),
  );
}

// What was not seen is never called well.
function allClear(report) {
  if (toneOfJob(report) !== "well") return false;
  let words = report.all_went_well ? "Nothing went wrong." : "The job completed, and nothing was seen to harm it.";
  if (!report.complete) words = "Nothing went wrong in what was recorded.";
  return html("div", { class: "finding well" }, html("h2", {}, words));
}

function cpuText({ cpu, elapsed, complete, request }) {
  if (cpu === null) return "";
  const share =
    complete && request.cpus && elapsed ? `, ${Math.round((100 * cpu) / elapsed / request.cpus)}% of what it had` : "";
  return `It used ${durationText(cpu, cpu < 10 ? 0.01 : 1)} of CPU time${share}.`;
}

function drawAnswer(model, onChoice) {
  const { report } = model;
  byId("answer").replaceChildren(
    ...[
      html("p", { id: "verdict" }, withCommands(report.verdict.slice(report.headline.length).trim())),
      allClear(report),
      ...model.findings.map(finding => findingCard(model, finding, onChoice)),
      html("p", { class: "faint" }, joined(" ", report.description, cpuText(report))),
    ].filter(Boolean),
  );
}

function markFinding(model, finding) {
  byId("answer")
    .querySelectorAll("h2 button")
    .forEach((title, index) => title.setAttribute("aria-pressed", model.findings[index] === finding));
}
