// SPDX-License-Identifier: GPL-2.0-only
// The rows of single items. A row has a label, bars, marks at moments, and perhaps a note beside a moment.
// `context` has the model, the chosen finding, has(item) for the filter, and isOpen(key, otherwise).
/* global collect, sum, last, joined, sizeText, countText, counted, timeText, hasFailed, toneOf, blameOf */
/* global isFailure, processLabel, whoseText, endingText, eventText, outcomeText, itemText, GROUP_NOUNS */
/* global sizeBefore, isKill */
/* exported barOf, markOf, processRow, connectionRows, segmentRows, eventRow, groupRow, goneFileRows */
/* exported isAlwaysMarked */
"use strict";

const barOf = (item, look, from = item.from, to = item.to) => ({ from, to, look, tip: () => itemText(item) });

// On the row of its item. Other events are folded.
const isAlwaysMarked = event => event.findings.length > 0 || event.row.event === "signal" || isKill(event);

function markOf(event) {
  const look = !event.findings.length ? "" : isFailure(event) ? "cross" : "cited";
  return { at: event.from, look, tone: toneOf(event.findings), tip: () => itemText(event) };
}

// Of the chosen finding if it cites any, and a failure before what only followed.
function evidenceNote(context, item) {
  const cited = item.events.filter(event => event.findings.length);
  const chosen = cited.filter(event => event.findings.includes(context.finding));
  const events = chosen.length ? chosen : cited;
  const event = last(events.filter(other => other.row.errno)) || last(events);
  return (
    event && {
      at: event.from,
      text: joined(": ", whoseText(item), eventText(event)),
      tone: isFailure(event) && toneOf(event.findings),
    }
  );
}

function sizeNote(context, process) {
  const kill = context.finding && context.finding.events.find(event => isKill(event) && event.node === process.node);
  if (!kill || process.from > kill.from || process.to < kill.from) return undefined;
  const bytes = sizeBefore(process, kill.from);
  if (bytes === undefined)
    return process.row.peak_rss && { at: kill.from, text: `${sizeText(process.row.peak_rss)} at its peak` };
  return { at: kill.from, text: `${sizeText(bytes)} before the kill` };
}

function processRow(context, process, depth) {
  const { hang } = process;
  const hangTone = hang && toneOf([hang.finding]);
  const waits = process.waits.map(wait => ({
    ...wait,
    look: "wait",
    tone: hang && hang.wait === wait && hangTone,
    tip: () => `${wait.words}, ${timeText(wait.from)} to ${timeText(wait.to)}\n${itemText(process)}`,
  }));
  const hangNote = hang && { at: hang.wait.from, text: hang.wait.words, tone: hangTone };
  const endNote = hasFailed(process) && { at: process.to, text: endingText(process) };
  return {
    item: process,
    label: processLabel(process),
    depth,
    bars: process.from < process.to ? [barOf(process, "private"), ...waits] : [],
    marks: process.events.filter(isAlwaysMarked).map(markOf),
    note:
      (hang && hang.finding === context.finding && hangNote) ||
      evidenceNote(context, process) ||
      sizeNote(context, process) ||
      hangNote ||
      endNote,
  };
}

// The other end of a failed connect. The report looks for that of the last one that it cites.
function listenerRows(connection, depth) {
  const finding = connection.findings.find(({ main }) => main === connection);
  if (!finding || !connection.row.errno) return [];
  const listen = finding.events.find(event => event.row.event === "listen");
  const text = listen
    ? `${processLabel(listen.process)} on ${listen.row.node} ${eventText(listen)}`
    : `nothing in the job was seen to listen on ${connection.row.remote}`;
  const shapes = listen
    ? { label: `listener ${listen.row.local}`, marks: [markOf(listen)] }
    : { label: "no listener was seen", bars: [{ ...connection, look: "absent", tip: () => text }] };
  return [{ ...shapes, depth, findings: [finding], note: { at: (listen || connection).from, text } }];
}

// Connects to one place that went the same way share a row.
function connectionRows(connections, depth) {
  return [...collect(connections, item => `${item.row.remote} ${item.row.errno}`).values()].flatMap(likes => {
    const cited = likes.filter(item => item.findings.length);
    const item = last(cited) || likes[0];
    const tone = blameOf(item);
    const row = {
      item,
      items: likes,
      label: `→ ${likes.length > 1 ? `${countText(likes.length)} × ` : ""}${item.row.remote}`,
      depth,
      bars: likes.map(like => ({ ...barOf(like, like.row.errno ? "minor" : "connect"), tone })),
      marks: cited.flatMap(like => like.events.map(markOf)),
      note: {
        at: item.to,
        text: joined(" ", outcomeText(item), item.row.interface && `by ${item.row.interface}`),
        tone,
      },
    };
    return [row, ...cited.flatMap(like => listenerRows(like, depth + 1))];
  });
}

function holderRows(context, segment, depth) {
  const nameOf = ({ process, pid }) => (process ? processLabel(process) : `pid ${pid}`);
  const holders = segment.holds.map(hold => {
    const label = `held by ${nameOf(hold)}`;
    return {
      label,
      depth,
      bars: [{ ...hold, look: "hold", tip: () => `${label}, ${timeText(hold.from)} to ${timeText(hold.to)}` }],
    };
  });
  const absent = segment.findings
    .filter(finding => finding.code === "not-shared")
    .flatMap(finding =>
      finding.processes.map(process => {
        const text = `never mapped by ${processLabel(process)}`;
        const tone = toneOf([finding]);
        return {
          label: text,
          depth,
          findings: [finding],
          bars: [{ ...segment, look: "absent", tone, tip: () => text }],
          note: { at: segment.from, text, tone },
        };
      }),
    );
  return [...holders, ...absent];
}

function segmentRows(context, segment, depth) {
  const { row, from, to } = segment;
  const unlinked = Math.min(segment.unlinked, to);
  const isHeld = row.peak_resident > 0 && !row.small;
  const key = `segment ${segment.node.name} ${row.segment}`;
  const isUnshared =
    context.finding && context.finding.code === "not-shared" && segment.findings.includes(context.finding);
  const holders = context.isOpen(key, Boolean(isUnshared)) ? holderRows(context, segment, depth + 1) : null;
  const own = {
    item: segment,
    label: row.name,
    depth,
    ...(segment.holds.length && { key, isOpen: Boolean(holders) }),
    bars: [barOf(segment, "shared", from, unlinked), barOf(segment, isHeld ? "deleted" : "minor", unlinked, to)].filter(
      (bar, index) => bar.from < bar.to || !index,
    ),
    marks: segment.events.map(markOf),
    note: evidenceNote(context, segment),
  };
  return [own, ...(holders || [])];
}

function eventRow(event, depth) {
  const note = { at: event.from, text: eventText(event), tone: toneOf(event.findings) };
  return {
    item: event,
    label: joined(" ", event.row.event, event.row.errno, event.row.local),
    depth,
    marks: [markOf(event)],
    note,
  };
}

function groupRow(group, depth) {
  const like = count =>
    `${counted(count, GROUP_NOUNS[group.of])} like ${group.row.name}${group.row.failed ? ", failed" : ""}`;
  const text = like(sum(group.spans.map(span => span.count)));
  const tipOf = span => () =>
    joined(
      "\n",
      `${like(span.count)} on ${group.node.name}`,
      span.bytes && `${sizeText(span.bytes)} in all`,
      "too many to show one by one",
    );
  return {
    label: text,
    isFolded: true,
    depth,
    bars: group.spans.map(span => ({ ...span, look: "minor", tip: tipOf(span) })),
  };
}

// A file that was gone when the job came for it: there until its deletion, and an outline after.
function goneFileRows(context, finding) {
  const removals = finding.events.filter(event => ["unlink", "rename", "rmdir"].includes(event.row.event));
  const deletion = removals.find(event => !event.row.errno && event.row.segment === undefined);
  const failure = removals.find(event => event.row.errno);
  if (!deletion || !failure || !context.has(failure)) return [];
  const bars = [
    barOf(deletion, "file", Math.min(deletion.from, 0)),
    barOf(deletion, "absent", deletion.from, context.model.span),
  ];
  return [
    {
      label: `file ${last(deletion.row.name.split("/"))}`,
      depth: 1,
      bars,
      marks: [deletion, failure].map(markOf),
      findings: [finding],
    },
  ];
}
