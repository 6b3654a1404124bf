// SPDX-License-Identifier: GPL-2.0-only
// One job's data as items, which the timeline, the tables and the filter all read.
//
// An item is a process, segment, connection, event, or group of such. Each has its `sort`, its `node`, its `row`
// of the CSV, the times `from` and `to`, the `process` that it belongs to, and the `findings` that cite it.
/* global collect, most, least, last, addFindings */
/* exported SORTS, buildModel, addProcess, addConnection, addEvent, findProcess, hasFailed, isKill */
"use strict";

const SORTS = ["processes", "segments", "connections", "events"];

const newItem = (sort, node, row, from, to) => ({ sort, node, row, from, to, findings: [], events: [] });

const hasFailed = ({ row }) => Boolean(row.errno ? row.errno !== "EINPROGRESS" : row.status && row.status !== "0");

const isKill = event => event.row.event === "oom_kill";

// A pid may be used again, so the time tells which process it is.
function findProcess(node, pid, at) {
  const namesakes = node.byPid.get(pid) || [];
  return last(namesakes.filter(process => process.from <= at)) || namesakes[0];
}

function addProcess(model, node, row) {
  const process = newItem("processes", node, row, model.at(row.started, node.from), model.at(row.ended, node.to));
  process.name = row.program || row.comm || "process";
  process.memory = (row.memory || []).map(([time, bytes]) => [model.after(time), bytes]);
  process.waits = (row.waits || []).map(([words, from, to]) => ({
    words,
    from: Math.max(model.after(from), process.from),
    to: to === undefined ? process.to : model.after(to),
  }));
  node.processes.push(process);
  node.byPid.set(row.pid, [...(node.byPid.get(row.pid) || []), process]);
  return process;
}

function addSegment(model, node, row) {
  const segment = newItem("segments", node, row, model.at(row.created, node.from), model.at(row.freed, node.to));
  const wasNameless = row.kind === "memfd" || (row.state === "deleted" && row.name !== "anon");
  segment.unlinked = model.at(row.unlinked, wasNameless ? segment.from : Infinity);
  segment.process = findProcess(node, row.creator_pid, segment.from);
  segment.holds = row.holders.map(({ pid, start, end }) => ({
    pid,
    from: model.at(start),
    to: model.at(end, segment.to),
    process: findProcess(node, pid, model.at(start)),
  }));
  node.segments.push(segment);
}

function addConnection(model, node, row, from = model.at(row.started, node.from)) {
  const connection = newItem(
    "connections",
    node,
    row,
    from,
    row.duration === undefined ? node.to : from + row.duration,
  );
  connection.process = findProcess(node, row.pid, from);
  node.connections.push(connection);
  return connection;
}

// `on` is the item whose row shows it.
function addEvent(model, node, row, process = findProcess(node, row.pid, model.at(row.time)), on = process) {
  const event = Object.assign(newItem("events", node, row, model.at(row.time), model.at(row.time)), { process, on });
  if (on) on.events.push(event);
  node.events.push(event);
  return event;
}

function addGroups(model, node, sort, rows) {
  for (const likes of collect(rows, row => `${row.failed} ${row.name}`).values()) {
    const spans = likes.map(row => ({ ...row, from: model.at(row.start, node.from), to: model.at(row.end, node.to) }));
    node.groups.push({ ...newItem("groups", node, likes[0], spans[0].from, last(spans).to), of: sort, spans });
  }
}

const newNode = (name, from, to) => ({
  name,
  from,
  to,
  processes: [],
  segments: [],
  connections: [],
  events: [],
  groups: [],
  byPid: new Map(),
});

function buildNode(model, data) {
  const node = newNode(data.name, (data.start - model.start) / 1e6, (data.end - model.start) / 1e6);
  const rowsOf = sort =>
    data[sort].rows.map(row => ({ node: node.name, job: model.report.job, run: model.report.run, ...row }));
  Object.assign(node, {
    kind: data.kind,
    isWhole: data.whole,
    report: model.report.nodes.find(item => item.node === node.name),
    counts: Object.fromEntries(SORTS.map(sort => [sort, data[sort].count])),
    samples: data.memory.map(([time, anon, shared, deleted, cpu]) => ({
      at: model.after(time),
      anon,
      shared,
      deleted,
      cpu: cpu / 1e6,
    })),
  });
  for (const row of rowsOf("processes")) addProcess(model, node, row);
  node.processes.sort((a, b) => a.from - b.from);
  for (const process of node.processes) {
    const parent = findProcess(node, process.row.ppid, process.from);
    if (parent && parent.from < process.from) process.parent = parent;
  }
  for (const row of rowsOf("segments").sort((a, b) => a.segment - b.segment)) addSegment(model, node, row);
  for (const row of rowsOf("connections")) addConnection(model, node, row);
  for (const row of rowsOf("events")) addEvent(model, node, row);
  for (const sort of SORTS) addGroups(model, node, sort, data[sort].groups);
  return node;
}

// The nodes come with the one that failed first at their head.
function buildModel(data) {
  const start = least(data.nodes.map(node => node.start));
  const model = {
    report: data.report,
    kinds: data.kinds,
    utcOffset: data.utc_offset,
    start,
    span: Math.max((most(data.nodes.map(node => node.end)) - start) / 1e6, 0.001),
    // Date.parse would drop the microseconds.
    at: (date, otherwise) =>
      date === undefined
        ? otherwise
        : (Date.parse(`${date.slice(0, 19)}Z`) * 1000 + Number(date.slice(20, 26)) - start) / 1e6,
    after: microseconds => (data.origin - start + microseconds) / 1e6,
  };
  model.nodes = data.nodes.map(node => buildNode(model, node));
  model.outside = { ...newNode("Outside this job", 0, model.span), isOutside: true };
  addFindings(model);
  return model;
}
