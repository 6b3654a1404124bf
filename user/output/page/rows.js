// SPDX-License-Identifier: GPL-2.0-only
// Which rows the timeline has, in what order, and what is folded. A filter's results are never folded.
/* global collect, most, least, joined, sizeText, counted, hasFailed, barOf, markOf, processRow, connectionRows */
/* global segmentRows, eventRow, groupRow, goneFileRows, isAlwaysMarked */
/* exported buildRows */
"use strict";

const DEEPEST = 4;
const FEW_NODES = 4;

const isCited = item => item.findings.length > 0;

// The report cites one process for all that failed alike, so those stay too; and so do the ancestors of any that stays.
function findShortCommands(model) {
  const exits = model.findings.flatMap(({ events }) => events.filter(event => event.row.event === "exit"));
  const citedNames = new Set(exits.map(event => event.process.name));
  const all = model.nodes.flatMap(node => node.processes);
  const short = new Set(
    all.filter(
      process => process.row.short && !isCited(process) && !(hasFailed(process) && citedNames.has(process.name)),
    ),
  );
  for (const process of all.filter(item => !short.has(item))) {
    let { parent } = process;
    while (short.delete(parent)) ({ parent } = parent);
  }
  return short;
}

function foldLabel(context, items) {
  const { outcome, complete } = context.model.report;
  const nounOf = item => {
    if (item.sort === "processes") return "short command";
    if (item.sort === "segments") return "small segment";
    if (hasFailed(item)) return outcome === "completed" && complete ? "harmless error" : "failed call";
    return item.sort === "connections" ? "connect" : "listener";
  };
  return [...collect(items, nounOf)].map(([noun, likes]) => counted(likes.length, noun)).join(", ");
}

function rowsOfItems(context, items, depth) {
  const ofSort = sort => items.filter(item => item.sort === sort);
  return [
    ...ofSort("processes").map(process => processRow(context, process, depth)),
    ...ofSort("segments").flatMap(segment => segmentRows(context, segment, depth)),
    ...connectionRows(ofSort("connections"), depth),
    ...ofSort("events").map(event => eventRow(event, depth)),
  ];
}

function foldRows(context, key, items, depth) {
  if (!items.length || context.isFiltered) return rowsOfItems(context, items, depth);
  const isOpen = context.isOpen(key, false);
  // What a short command did counts as part of it.
  const own = items.filter(item => !item.process || !context.isShort(item.process));
  const label = foldLabel(context, own);
  const lookOf = item =>
    item.sort === "segments" ? "small" : item.sort === "connections" && !item.row.errno ? "connect" : "minor";
  const bars = own.filter(item => item.sort !== "events").map(item => barOf(item, lookOf(item)));
  const row = {
    key,
    isOpen,
    isFolded: true,
    label,
    depth,
    bars,
    marks: own.filter(item => item.sort === "events").map(markOf),
  };
  return [row, ...(isOpen ? rowsOfItems(context, items, depth + 1) : [])];
}

// Processes as a tree. Beneath each come its cited connects, and then one row for all that is minor.
function processRows(context, node) {
  const isShown = process => context.has(process) && !context.isShort(process);
  const ownerOf = process => {
    let owner = process;
    while (owner && !isShown(owner)) owner = owner.parent;
    return owner;
  };
  const likeness = ({ row }) => `${row.pid} ${row.remote} ${row.errno}`;
  const citedLikes = new Set(node.connections.filter(isCited).map(likeness));
  const isKept = item => item.sort === "connections" && citedLikes.has(likeness(item));
  const hasOwnMark = event => event.on && isAlwaysMarked(event);
  const minor = [
    ...node.processes.filter(context.isShort),
    ...node.segments.filter(context.isSmall),
    ...node.connections,
    ...node.events.filter(event => !hasOwnMark(event) && event.row.event !== "lost"),
  ];
  const belongings = collect(minor.filter(context.has), item =>
    ownerOf(item.sort === "processes" ? item : item.process),
  );
  const children = collect(node.processes.filter(isShown), process => ownerOf(process.parent));

  const rows = [];
  const addBelongings = (owner, depth) => {
    const items = belongings.get(owner) || [];
    const stays = item => isKept(item) || isCited(item);
    const key = `minor ${node.name} ${owner && owner.row.pid} ${owner && owner.from}`;
    for (const row of [
      ...rowsOfItems(context, items.filter(stays), depth),
      ...foldRows(
        context,
        key,
        items.filter(item => !stays(item)),
        depth,
      ),
    ])
      rows.push(row);
  };
  const stack = (children.get(undefined) || []).map(process => [process, 1]).reverse();
  while (stack.length) {
    const [process, depth] = stack.pop();
    const below = Math.min(depth + 1, DEEPEST);
    rows.push(processRow(context, process, depth));
    addBelongings(process, depth + 1);
    for (const child of [...(children.get(process) || [])].reverse()) stack.push([child, below]);
  }
  addBelongings(undefined, 1);
  return rows;
}

function contentRows(context, node) {
  const groups = collect(node.groups.filter(context.has), group => group.of === "segments");
  const groupRows = ofSegments => (groups.get(ofSegments) || []).map(group => groupRow(group, 1));
  const segments = node.segments
    .filter(segment => context.has(segment) && !context.isSmall(segment))
    .flatMap(segment => segmentRows(context, segment, 1));
  const shared = [...groupRows(true), ...segments];
  return [
    ...processRows(context, node),
    ...groupRows(false),
    ...(shared.length ? [{ label: "Shared memory", isHeading: true, depth: 1 }, ...shared] : []),
  ];
}

function summaryOf(context, nodes) {
  const range = (numbers, text) => [...new Set([least(numbers), most(numbers)].map(text))].join(" to ");
  const peaks = nodes.map(node => node.report.peak).filter(peak => peak !== null);
  const isAbout = finding =>
    nodes.every(node => finding.nodes.includes(node.name)) ||
    finding.processes.some(process => nodes.includes(process.node));
  const alike = context.model.findings.find(finding => finding.code && finding.severity !== "note" && isAbout(finding));
  return joined(
    ", ",
    alike && alike.code,
    `${range(
      nodes.map(node => node.counts.processes),
      count => counted(count, "process"),
    )}${nodes.length > 1 ? " each" : ""}`,
    peaks.length && `peak memory ${range(peaks, sizeText)}`,
  );
}

function summaryRow(context, key, label, nodes, isOpen) {
  const [from, to] = [least(nodes.map(node => node.from)), most(nodes.map(node => node.to))];
  const text = summaryOf(context, nodes);
  const shape = { bars: [{ from, to, look: "minor", tip: () => `${label}\n${text}` }], note: { at: from, text } };
  return { key, isOpen, label, isHeading: true, depth: 0, ...(!isOpen && shape) };
}

function nodeRows(context, node) {
  const { model, finding } = context;
  const holdsEvidence = finding && (finding.node === node || finding.events.some(event => event.node === node));
  const key = `node ${node.name}`;
  const isOpen = context.isOpen(
    key,
    context.isFiltered || model.nodes.length <= FEW_NODES || node === model.nodes[0] || Boolean(holdsEvidence),
  );
  const content = isOpen ? contentRows(context, node) : [];
  if (isOpen && !node.isWhole && !context.isFiltered) {
    content.push({
      label: "rows left out",
      isFolded: true,
      depth: 1,
      note: { at: node.from, text: "to keep the page small; export this node's recording alone to see them" },
    });
  }
  const heading =
    model.nodes.length > 1 && (content.length || !isOpen || !context.isFiltered)
      ? [summaryRow(context, key, node.name, [node], isOpen)]
      : [];
  return [...heading, ...content].map(row => Object.assign(row, { node }));
}

function kindRows(context, nodes) {
  if (nodes.length < 2) return nodeRows(context, nodes[0]);
  const key = `kind ${nodes[0].kind}`;
  const isOpen = context.isOpen(key, false);
  const heading = summaryRow(
    context,
    key,
    `${nodes.length} like nodes: ${context.model.kinds[nodes[0].kind]}`,
    nodes,
    isOpen,
  );
  return [heading, ...(isOpen ? nodes.flatMap(node => nodeRows(context, node)) : [])];
}

// `found` is the filter's items, or null. `opened` has the rows that the reader opened or closed.
function buildRows(model, finding, found, opened) {
  const short = findShortCommands(model);
  const context = {
    model,
    finding,
    isFiltered: found !== null,
    has: item => !found || found.has(item),
    isOpen: (key, otherwise) => (opened.has(key) ? opened.get(key) : otherwise),
    isShort: process => !found && short.has(process),
    isSmall: segment => !found && Boolean(segment.row.small) && !isCited(segment),
  };
  const outside = [
    ...processRows(context, model.outside),
    ...model.findings.flatMap(other => goneFileRows(context, other)),
  ];
  const foldsNodes = !found && model.nodes.length > FEW_NODES;
  const kinds = collect(model.nodes, node => (foldsNodes && node.kind) || node);
  // A row of like nodes comes first, where the rows of an open node cannot push it out of sight.
  const inside = [...kinds.values()]
    .sort((a, b) => (b.length > 1) - (a.length > 1))
    .flatMap(nodes => kindRows(context, nodes));
  const title = label => ({ label, isHeading: true, depth: 0 });
  if (!outside.length) return inside;
  return [
    title(model.outside.processes.length ? model.outside.name : "Files"),
    ...outside,
    ...(model.nodes.length > 1 ? [] : [title("This job")]),
    ...inside,
  ];
}
