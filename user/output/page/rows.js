// SPDX-License-Identifier: GPL-2.0-only
// From a job's data to the rows of its timeline. A row has a label, bars, and marks at moments.
/* global sizeText, timeText, secondsIn */
/* exported buildRows, spanOf, matches */
"use strict";

const spanOf = job => Math.max((job.end - job.start) / 1e6, 0.001);

const processKey = item => `${item.node} ${item.pid}`;

const matches = (filter, ...texts) => texts.some(text => String(text === undefined ? "" : text).toLowerCase().includes(filter));

const lines = (...parts) => parts.filter(Boolean).join("\n");

function collect(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function markOf(job, event, isEvidence) {
  const at = secondsIn(job, event.time);
  const outcome = [event.errno, event.status, event.detail].filter(Boolean).join(", ");
  const failed = Boolean(event.errno || (event.status && event.status !== "0") || event.event === "oom_kill");
  const who = event.pid && `pid ${event.pid} ${event.comm || ""} on ${event.node}`;
  return { at, failed, isEvidence, tip: lines(`${event.event} at ${timeText(at)}`, event.name || event.remote || event.local, outcome, who) };
}

function connectionRows(job, connections) {
  const likes = collect(connections, item => `${(item.remote || "").replace(/:\d+$/, "")}${item.interface ? ` by ${item.interface}` : ""} ${item.errno || ""}`);
  return [...likes].map(([likeness, items]) => {
    const bars = items.map(item => {
      const from = secondsIn(job, item.started, 0);
      const to = item.duration === undefined ? spanOf(job) : from + item.duration;
      const tip = lines(`connect to ${item.remote}`, `${item.errno || "worked"} after ${timeText(to - from, 0.00001)}`, item.local && `from ${item.local}`);
      return { from, to, look: item.errno ? "failed" : "named", tip };
    });
    const marks = items[0].errno ? bars.map(bar => ({ at: bar.to, failed: true, tip: bar.tip })) : [];
    return { label: `→ ${items.length > 1 ? `${items.length} × ` : ""}${likeness}`, depth: 2, bars, marks };
  });
}

function processRow(job, process, marks) {
  const from = secondsIn(job, process.started, 0);
  const to = secondsIn(job, process.ended, spanOf(job));
  const ending = process.status === undefined ? "not seen to end" : `ended with ${process.status}`;
  const tip = lines(`pid ${process.pid} ${process.comm}, child of ${process.ppid}`, `${timeText(from)} to ${timeText(to)}, ${ending}`, process.peak_rss && `peak ${sizeText(process.peak_rss)}`, process.cpu !== undefined && `CPU time ${timeText(process.cpu)}`);
  const exit = process.status && process.status !== "0" ? [{ at: to, failed: true, tip }] : [];
  return { label: `${process.comm} ${process.pid}`, depth: 1, bars: [{ from, to, look: "private", tip }], marks: [...exit, ...marks] };
}

function processRows(job, filter, marksOf) {
  const connectionsOf = collect(job.connections, processKey);
  const byStart = [...job.processes].sort((a, b) => (a.started || "").localeCompare(b.started || ""));
  const places = collect(byStart, item => `${item.node}${item.step ? `, step ${item.step}` : ""}`);
  const rows = [];
  for (const place of [...places.keys()].sort((a, b) => a.replace("batch", "").localeCompare(b.replace("batch", ""), "en", { numeric: true }))) {
    const within = [];
    for (const process of places.get(place)) {
      const key = processKey(process);
      const isChosen = matches(filter, process.comm, process.pid);
      const connections = (connectionsOf.get(key) || []).filter(item => isChosen || matches(filter, item.remote));
      connectionsOf.delete(key);
      if (isChosen || connections.length) within.push(processRow(job, process, marksOf(key)), ...connectionRows(job, connections));
    }
    if (within.length) rows.push({ label: place, isHeading: true }, ...within);
  }
  return rows;
}

function holderRows(job, segment, bars, showsAbsent) {
  const here = job.processes.filter(process => process.node === segment.node);
  const names = new Map(here.map(process => [process.pid, process.comm]));
  const rows = segment.holders.map(hold => {
    const from = secondsIn(job, hold.start);
    const to = secondsIn(job, hold.end, bars[bars.length - 1].to);
    const label = `held by ${names.get(hold.pid) || "pid"} ${hold.pid}`;
    return { label, depth: 2, bars: [{ from, to, look: "named", isThin: true, tip: `${label}, ${timeText(from)} to ${timeText(to)}` }] };
  });
  const isAbsent = process =>
    showsAbsent && process.comm === names.get(segment.creator_pid) && !segment.holders.some(hold => hold.pid === process.pid) &&
    secondsIn(job, process.ended, Infinity) > bars[0].from;
  for (const process of here.filter(isAbsent)) {
    const label = `never mapped by ${process.comm} ${process.pid}`;
    const [from, to] = [bars[0].from, bars[bars.length - 1].to];
    rows.push({ label, depth: 2, bars: [{ from, to, look: "absent", tip: label }], marks: [{ at: (from + to) / 2, failed: true, tip: label }] });
  }
  return rows;
}

function segmentRows(job, segment, state, marks) {
  const from = secondsIn(job, segment.created, 0);
  const to = secondsIn(job, segment.freed, spanOf(job));
  const unlinked = secondsIn(job, segment.unlinked, segment.state === "deleted" ? from : to);
  const tip = lines(
    segment.name,
    `${sizeText(segment.bytes)}, up to ${sizeText(segment.peak_resident)} in RAM; mapped by ${segment.mappers}`,
    `made at ${timeText(from)}${segment.unlinked ? `, deleted at ${timeText(unlinked)}` : ""}, ${segment.freed ? `freed at ${timeText(to)}` : "never freed"}`,
  );
  const bars = [{ from, to: unlinked, look: "named", tip }, ...(unlinked < to ? [{ from: unlinked, to, look: "deleted", tip }] : [])];
  const isOpen = state.opened.has(segment.segment);
  const row = { label: `${isOpen ? "▾" : "▸"} ${segment.name}`, depth: 1, bars, marks, opens: segment.segment };
  const showsAbsent = marks.some(mark => mark.isEvidence) && state.finding.code === "not-shared";
  return isOpen ? [row, ...holderRows(job, segment, bars, showsAbsent)] : [row];
}

// A file that was gone when the job came for it: there until its deletion, and an outline after.
function goneFileRows(job, evidence) {
  const unlinks = evidence.filter(event => event.event === "unlink");
  const deletion = unlinks.find(event => !event.errno && event.segment === undefined);
  const failure = unlinks.find(event => event.errno);
  if (!deletion || !failure) return [];
  const at = secondsIn(job, deletion.time);
  const tip = lines(deletion.name, `deleted at ${timeText(at)}`);
  const bars = [{ from: Math.min(at, 0), to: at, look: "file", tip }, { from: at, to: spanOf(job), look: "absent", tip }];
  return [{ label: `file ${deletion.name.split("/").pop()}`, depth: 1, bars, marks: [deletion, failure].map(event => markOf(job, event, true)) }];
}

function groupRows(job, sort, filter) {
  const likes = collect(job[`grouped_${sort}`].filter(group => matches(filter, group.name)), group => `${group.node} ${group.name} ${group.failed}`);
  return [...likes.values()].map(groups => ({
    label: `${groups.reduce((sum, group) => sum + group.count, 0).toLocaleString("en")} × ${groups[0].name}`,
    depth: 1,
    bars: groups.map(group => ({
      from: secondsIn(job, group.start, 0),
      to: secondsIn(job, group.end, spanOf(job)),
      look: group.failed ? "failed" : "group",
      tip: lines(`${group.count.toLocaleString("en")} like ${group.name}`, group.node, group.bytes && `${sizeText(group.bytes)} in all`),
    })),
  }));
}

function buildRows(job, state) {
  const evidence = state.finding ? state.finding.evidence : [];
  const segmentIds = new Set(job.segments.map(segment => segment.segment));
  const processKeys = new Set(job.processes.map(processKey));
  // A deletion is shown on its segment, unless an outsider did it; all else on its process.
  const placeOf = event => {
    const isOwn = String(event.job) === job.report.job && event.actor_job === undefined;
    if (isOwn && ["unlink", "create"].includes(event.event) && !event.errno && segmentIds.has(event.segment)) return event.segment;
    return isOwn && processKeys.has(processKey(event)) ? processKey(event) : "elsewhere";
  };
  const shown = job.marks.filter(event => event.event !== "lost");
  const places = collect([...shown, ...evidence], placeOf);
  const marksOf = place => (places.get(place) || []).map(event => markOf(job, event, evidence.includes(event)));
  const section = (label, rows) => (rows.length ? [{ label, isHeading: true }, ...rows] : []);

  const elsewhere = [...collect(places.get("elsewhere") || [], processKey).values()].map(events => {
    const { pid, comm, node, actor_job: actor, job: owner } = events[0];
    const whose = actor === "none" ? "no job" : `job ${actor || owner}`;
    const marks = events.map(event => markOf(job, event, evidence.includes(event)));
    return { label: pid ? `${comm || "pid"} ${pid}, ${whose}, ${node}` : "the job", depth: 1, bars: [], marks };
  });
  const chosenPids = new Set(job.processes.filter(item => state.filter && matches(state.filter, item.comm, item.pid)).map(item => item.pid));
  const segments = job.segments
    .filter(item => matches(state.filter, item.name) || item.holders.some(hold => chosenPids.has(hold.pid)))
    .sort((a, b) => a.segment - b.segment);
  return [
    ...section("Elsewhere", [...elsewhere, ...goneFileRows(job, evidence)]),
    ...processRows(job, state.filter, marksOf),
    ...section("Processes, grouped", groupRows(job, "processes", state.filter)),
    ...section("Connections, grouped", groupRows(job, "connections", state.filter)),
    ...section("Failures, grouped", groupRows(job, "marks", state.filter)),
    ...section("Shared memory", [
      ...groupRows(job, "segments", state.filter),
      ...segments.flatMap(segment => segmentRows(job, segment, state, marksOf(segment.segment))),
    ]),
  ];
}
