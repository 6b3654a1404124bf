// SPDX-License-Identifier: GPL-2.0-only
// Which items a filter finds. The timeline and the tables show just these.
/* global SORTS, joined, endingText, eventText, outcomeText */
/* exported findItems */
"use strict";

// What the page shows of an item, times and sizes aside.
const TEXTS = {
  processes: item => [
    item.name,
    item.row.comm,
    item.row.step,
    item.row.status,
    endingText(item),
    item.row.short && "short commands",
    ...item.waits.map(wait => wait.words),
  ],
  segments: ({ row }) => [row.name, row.kind, row.state, row.small && "small segments", "shared memory"],
  connections: item => [
    item.row.remote,
    item.row.local,
    item.row.interface,
    item.row.comm,
    outcomeText(item),
    "connects",
  ],
  events: item => [item.row.event, item.row.comm, eventText(item), item.row.event === "listen" && "listeners"],
  groups: ({ row }) => [row.name],
};

function textOf(item) {
  const failure = item.row.errno && "failed calls, harmless errors";
  if (item.text === undefined) item.text = joined("\n", ...TEXTS[item.sort](item), failure).toLowerCase();
  return item.text;
}

const itemsOf = node => [...SORTS, "groups"].flatMap(sort => node[sort]);

const processesOf = item => [item.process, ...(item.holds || []).map(hold => hold.process)].filter(Boolean);

// A whole pid, rank, step or node means just that: 127 is not part of 127.0.0.1, nor node1 of node10.
function testFor(nodes, term) {
  const [, field, value] = /^(?:(pid|rank|step) )?(.*)$/.exec(term);
  if (field) return item => item.sort === "processes" && String(item.row[field]) === value;
  if (nodes.some(node => node.byPid.has(Number(term)))) return testFor(nodes, `pid ${term}`);
  const nodeOf = item => (item.row.node || item.node.name).toLowerCase();
  if (nodes.some(node => node.name.toLowerCase() === term)) return item => nodeOf(item) === term;
  return item => textOf(item).includes(term) || nodeOf(item).includes(term);
}

// Each word must be found in the item, or in a process that it belongs to. Gives null if there are no words.
function findItems(model, filter) {
  const nodes = [model.outside, ...model.nodes];
  const terms = filter
    .toLowerCase()
    .replace(/[(),]/g, " ")
    .replace(/\s+/g, " ")
    .match(/(?:\b(?:pid|rank) (?=\d)|\bstep (?=\S))?\S+/g);
  if (!terms) return null;
  const tests = terms.map(term => testFor(nodes, term));
  const found = new Set(
    nodes.flatMap(itemsOf).filter(item => tests.every(test => test(item) || processesOf(item).some(test))),
  );
  // An event is drawn on its item's row, and a connect beneath its process.
  for (const item of found) {
    if (item.on) found.add(item.on);
    if (item.sort === "connections" && item.process) found.add(item.process);
  }
  return found;
}
