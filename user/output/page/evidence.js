// SPDX-License-Identifier: GPL-2.0-only
// Ties each finding to the items that it cites.
/* global most, least, last, addProcess, addConnection, addEvent, findProcess, hasFailed */
/* exported addFindings, toneOf, blameOf, isFailure */
"use strict";

const SAME_TIME = 3e-6;
const ABOUT_GROWTH = ["oom-kill", "oom-outside", "shm-full", "mem-throttled", "swapping"];

// Only what a cause cites is red.
const toneOf = findings => ["cause", "warning"].find(tone => findings.some(finding => finding.severity === tone)) || "";

// The report cites the start of a connect only if it had no answer.
const isFailure = event => hasFailed(event) || ["oom_kill", "connect_start"].includes(event.row.event);

// A process or a connect is blamed for its own failure, and not for having listened or been answered.
function blameOf(item) {
  if (item.sort === "segments") return toneOf(item.findings);
  const failures = (item.sort === "events" ? [item] : item.events).filter(isFailure);
  return toneOf([
    ...failures.flatMap(event => event.findings),
    ...item.findings.filter(finding => finding.code === "hang"),
  ]);
}

function cite(finding, item) {
  if (!item || item.findings.includes(finding)) return;
  item.findings.push(finding);
  finding.items.push(item);
}

// For a process that has no row: it is of another job, or was past the page's limits.
function standIn(model, node, row) {
  const known =
    node === model.outside && node.processes.find(other => other.row.pid === row.pid && other.row.node === row.node);
  if (known) return known;
  const process = addProcess(model, node, {
    node: row.node,
    pid: row.pid,
    comm: row.comm,
    step: row.step,
    job: row.actor_job || row.job,
  });
  const at = model.at(row.time);
  return Object.assign(process, { isStandIn: true, from: at - (row.event === "exit" ? row.duration : 0), to: at });
}

function connectionOf(model, node, row, process) {
  const from = model.at(row.time) - (row.duration || 0);
  const connection = node.connections.find(
    item => item.row.pid === row.pid && item.row.remote === row.remote && Math.abs(item.from - from) < SAME_TIME,
  );
  return (
    connection ||
    Object.assign(addConnection(model, node, { ...row, interface: row.detail }, from), { process, isStandIn: true })
  );
}

function citeEvent(model, finding, row) {
  const home = String(row.job) === model.report.job && model.nodes.find(item => item.name === row.node);
  const node = home && row.actor_job === undefined ? home : model.outside;
  const process =
    row.pid === undefined
      ? undefined
      : (node === home && findProcess(node, row.pid, model.at(row.time))) || standIn(model, node, row);
  const segment = home && home.segments.find(item => item.row.segment === row.segment);
  const isStepOfSegment = node === home && !row.errno && ["create", "resize", "mmap", "unlink"].includes(row.event);
  const on =
    (row.event.startsWith("connect") ? connectionOf(model, node, row, process) : isStepOfSegment && segment) || process;
  const event =
    node.events.find(item => item.row.time === row.time && item.row.pid === row.pid && item.row.event === row.event) ||
    addEvent(model, node, row, process, on);
  for (const item of [event, on, segment]) cite(finding, item);
  return event;
}

// Slurm wakes a process to stop it, so its last wait may not be the one that it hung in.
function citeWait(finding, process) {
  const share = wait => wait.to - Math.max(wait.from, finding.at);
  const [wait] = [...process.waits].sort((a, b) => share(b) - share(a));
  if (wait) process.hang = { finding, wait };
  cite(finding, process);
}

// The moment of the failure, and the time that led up to it.
function findPeriod(model, finding) {
  const failures = finding.code === "not-shared" ? [] : finding.events.filter(isFailure);
  const failedCalls = failures.filter(event => event.row.errno || event.row.event === "connect_start");
  const telling = last(failedCalls) || failures[0] || finding.events[0];
  const times = [finding.at, ...finding.items.filter(item => item.sort !== "processes").map(item => item.from)];
  if (ABOUT_GROWTH.includes(finding.code)) times.push(finding.node.from);
  if (finding.code === "hang" || !finding.items.length) times.push(0, model.span);
  Object.assign(finding, {
    from: least(times),
    to: most(times),
    moment: telling ? telling.from : finding.at,
    main: telling ? telling.on : finding.processes[0],
  });
}

function buildFinding(model, data) {
  const nodeNamed = name => model.nodes.find(node => node.name === name);
  const finding = { ...data, at: model.at(data.time), node: nodeNamed(data.nodes[0]) || model.nodes[0], items: [] };
  finding.events = data.evidence.map(row => citeEvent(model, finding, row));
  finding.processes = data.processes
    .map(({ node, pid }) => findProcess(nodeNamed(node), pid, Infinity))
    .filter(Boolean);
  // Workers that never got a segment are not to blame.
  if (finding.code === "hang") finding.processes.forEach(process => citeWait(finding, process));
  findPeriod(model, finding);
  return finding;
}

function addFindings(model) {
  const { findings, first_failure: first } = model.report;
  const unexplained = first && {
    title: "First to fail",
    severity: "cause",
    time: first.time,
    nodes: [first.node],
    evidence: [first],
    processes: [],
  };
  model.findings = [...(first ? [unexplained] : []), ...findings].map(data => buildFinding(model, data));
}
