// SPDX-License-Identifier: GPL-2.0-only
// Elements and units. Text from the data only ever becomes a text node or an attribute's value.
/* exported byId, html, svg, sizeText, timeText, secondsIn, LABEL_WIDTH, drawCross */
"use strict";

const LABEL_WIDTH = 300;

const byId = id => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(byId("lanes").namespaceURI, tag), attributes, children);

function sizeText(bytes) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const size = bytes / 1024 ** power;
  return `${Number(size.toFixed(size < 10 ? 1 : 0))} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

// With enough digits to tell apart two times that are `step` from each other.
function timeText(seconds, step = 0.001) {
  if (step < 60) return `${seconds.toFixed(Math.min(6, Math.max(0, Math.ceil(-Math.log10(step)))))} s`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")} h`;
}

// Seconds into the job. Date.parse would drop the microseconds.
function secondsIn(job, date, otherwise) {
  if (date === undefined) return otherwise;
  return (Date.parse(`${date.slice(0, 19)}Z`) * 1000 + Number(date.slice(20, 26)) - job.start) / 1e6;
}

const drawCross = (x, y, size = 5) =>
  svg("path", { class: "cross", d: `M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}` });
