// SPDX-License-Identifier: GPL-2.0-only
// Items in words, for labels, tooltips and the list of evidence.
/* global html, joined, sizeText, counted, timeText, durationText */
/* exported processLabel, processElement, whoseText, endingText, eventText, outcomeText, itemText, GROUP_NOUNS */
"use strict";

const GROUP_NOUNS = { processes: "process", segments: "segment", connections: "connect", events: "event" };

const EVENT_VERBS = {
  exit: "ended:",
  oom_kill: "out of memory:",
  create: "created",
  resize: "resized",
  mmap: "mapped",
  signal: "was sent",
  connect_start: "began to connect to",
  connect: "connect to",
  listen: "listened on",
  error: "a call failed:",
  lost: "lost:",
};
const REMOVALS = { unlink: ["deleted", "delete"], rename: ["renamed", "rename"], rmdir: ["removed", "remove"] };

const processLabel = ({ name, row }) => `${name} (${row.rank === undefined ? "" : `rank ${row.rank}, `}pid ${row.pid})`;

// For where room is short.
const processElement = process =>
  html(
    "span",
    { class: "process" },
    html("span", {}, process.name),
    html("span", { class: "rank-and-pid" }, processLabel(process).slice(process.name.length)),
    html("span", { class: "pid" }, ` ${process.row.pid}`),
  );

// Of a process outside the job.
const whoseText = ({ node, row }) =>
  node.isOutside && `of ${row.job === "none" ? "no job" : `job ${row.job}`} on ${row.node}`;

function endingText({ row }) {
  if (row.status === undefined) return "not seen to end";
  return /^\d/.test(row.status) ? `exited with status ${row.status}` : `killed by ${row.status}`;
}

function eventText({ row }) {
  const removal = REMOVALS[row.event];
  const failed = row.errno && (removal ? `could not ${removal[1]}` : row.event === "listen" && "could not listen on");
  return `${failed || (removal ? removal[0] : EVENT_VERBS[row.event] || row.event)} ${row.what.trim()}`;
}

const outcomeText = ({ row }) => (row.errno === "EINPROGRESS" ? "no answer yet" : row.errno || "connected");

const periodText = ({ from, to }) => `${timeText(from)} to ${timeText(to)}`;

const whoText = ({ process, row }) =>
  `${process ? processLabel(process) : joined(" ", row.comm, row.pid) || "the job"} on ${row.node}`;

function processLines(process) {
  const { row } = process;
  const place = joined(
    ", ",
    `${processLabel(process)} on ${row.node}`,
    row.step && `step ${row.step}`,
    row.ppid && `child of ${row.ppid}`,
  );
  if (process.isStandIn) return [place];
  const use = joined(
    ", ",
    row.peak_rss && `peak memory ${sizeText(row.peak_rss)}`,
    row.cpu !== undefined && `CPU time ${durationText(row.cpu)}`,
  );
  return [place, `${periodText(process)}, ${endingText(process)}`, use];
}

function segmentLines({ row, from, to, unlinked }) {
  return [
    `${row.name} on ${row.node}`,
    `${sizeText(row.bytes)}, up to ${sizeText(row.peak_resident)} in RAM, mapped by ${counted(row.mappers, "process")}`,
    joined(
      ", ",
      row.created ? `made at ${timeText(from)}` : "there already",
      row.unlinked && `deleted at ${timeText(unlinked)}`,
      row.freed ? `freed at ${timeText(to)}` : "not seen freed",
    ),
  ];
}

function connectionLines(connection) {
  const { row, from, to } = connection;
  return [
    joined(" ", `connect to ${row.remote}`, row.interface && `by ${row.interface}`, row.local && `from ${row.local}`),
    `at ${timeText(from)}: ${outcomeText(connection)} after ${durationText(to - from, 1e-6)}`,
    whoText(connection),
  ];
}

const LINES = {
  processes: processLines,
  segments: segmentLines,
  connections: connectionLines,
  events: event => [eventText(event), `at ${timeText(event.from)}`, whoText(event)],
};

const itemText = item => joined("\n", ...LINES[item.sort](item));
