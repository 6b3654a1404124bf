// SPDX-License-Identifier: GPL-2.0-only
// Elements and lists. Text from the data only ever becomes a text node or an attribute's value.
/* exported byId, html, svg, button, command, collect, collator, sum, most, least, last, clamp, joined */
"use strict";

const byId = id => document.getElementById(id);

// A child that is false or empty is left out.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(label, action) {
  const node = html("button", { type: "button" }, label);
  node.addEventListener("click", action);
  return node;
}

// Left to itself, a browser selects a word and not the whole command.
function command(text) {
  const node = html("code", { class: text.length < 32 ? "short" : "" }, text);
  node.addEventListener("dblclick", () => getSelection().selectAllChildren(node));
  return node;
}

function collect(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// node2 comes before node10.
const collator = new Intl.Collator("en", { numeric: true });

const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const most = numbers => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const least = numbers => numbers.reduce((a, b) => Math.min(a, b), Infinity);
const last = items => items[items.length - 1];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Parts that are false or empty are left out.
const joined = (separator, ...parts) => parts.filter(Boolean).join(separator);
