// SPDX-License-Identifier: GPL-2.0-only
// Draws the rows that are in sight, however many there are in all.
/* global byId, svg, LABEL_WIDTH, drawCross, ticksOf */
/* exported ROW_HEIGHT, drawLanes, holdsEvidence */
"use strict";

const ROW_HEIGHT = 20;
const LABEL_CHARACTERS = 42;
const NARROWEST_BAR = 3;

const holdsEvidence = row => (row.marks || []).some(mark => mark.isEvidence);

function shorten(label, room) {
  return label.length <= room ? label : `${label.slice(0, room / 3)}…${label.slice(-Math.floor((2 * room) / 3) + 1)}`;
}

// Of things that would fall on the same pixels, one is enough.
function distinct(items, keyOf) {
  return [...new Map(items.map(item => [keyOf(item), item])).values()];
}

function drawContent(row, middle, view) {
  const clamp = at => Math.min(Math.max(view.x(at), 0), view.width + NARROWEST_BAR);
  const shapes = distinct(row.bars || [], bar => `${Math.round(clamp(bar.from))} ${Math.round(clamp(bar.to))} ${bar.look}`).map(bar => {
    const height = bar.isThin ? 6 : 12;
    const width = Math.max(NARROWEST_BAR, clamp(bar.to) - clamp(bar.from));
    return svg("rect", { class: bar.look, x: clamp(bar.from), y: middle - height / 2, width, height, "data-tip": bar.tip });
  });
  for (const mark of distinct(row.marks || [], item => `${Math.round(clamp(item.at) / 4)} ${item.isEvidence} ${item.failed}`)) {
    const x = view.x(mark.at);
    const shape = mark.failed ? drawCross(x, middle) : svg("circle", { class: "deed", cx: x, cy: middle, r: 4 });
    shape.setAttribute("data-tip", mark.tip);
    shapes.push(shape, ...(mark.isEvidence ? [svg("circle", { class: "ring", cx: x, cy: middle, r: 9 })] : []));
  }
  return shapes;
}

function drawLanes(rows, view, chosen) {
  const scroller = byId("scroller");
  byId("spacer").style.height = `${rows.length * ROW_HEIGHT}px`;
  const [top, height] = [scroller.scrollTop, scroller.clientHeight];
  const middleOf = index => (index + 0.5) * ROW_HEIGHT - top;
  const behind = svg("g");
  const plot = svg("svg", { x: LABEL_WIDTH, width: view.width - LABEL_WIDTH, height, viewBox: `${LABEL_WIDTH} 0 ${view.width - LABEL_WIDTH} ${Math.max(height, 1)}` });

  plot.append(...ticksOf(view).times.map(at => svg("line", { class: "grid", x1: view.x(at), x2: view.x(at), y1: 0, y2: height })));
  for (let index = Math.floor(top / ROW_HEIGHT); index < rows.length && index * ROW_HEIGHT < top + height; index++) {
    const row = rows[index];
    const depth = row.depth || 0;
    const look = `${row.isHeading ? "band" : "row"}${holdsEvidence(row) ? " evidence" : ""}${index === chosen ? " chosen" : ""}`;
    behind.append(
      svg("rect", { class: look, y: middleOf(index) - ROW_HEIGHT / 2, width: view.width, height: ROW_HEIGHT }),
      svg("text", { class: row.isHeading ? "heading" : "label", x: 8 + 12 * depth, y: middleOf(index) + 4, "data-tip": row.label }, shorten(row.label, LABEL_CHARACTERS - 2 * depth)));
    plot.append(...drawContent(row, middleOf(index), view));
  }
  const thread = rows
    .flatMap((row, index) => (row.marks || []).filter(mark => mark.isEvidence).map(mark => ({ at: mark.at, index })))
    .sort((a, b) => a.at - b.at);
  plot.append(svg("polyline", { class: "thread", points: thread.map(step => `${view.x(step.at)},${middleOf(step.index)}`).join(" ") }));

  const lanes = byId("lanes");
  lanes.setAttribute("width", view.width);
  lanes.setAttribute("height", height);
  lanes.replaceChildren(behind, plot);
}
