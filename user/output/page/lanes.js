// SPDX-License-Identifier: GPL-2.0-only
// Draws the rows that are in sight, however many there are in all, and the key to what is drawn.
/* global byId, html, most, least, last, clamp, joined, blameOf, processElement, view, fractionOf, placeOf */
/* global ticksOf, swatch, gridLines, isInView */
/* exported drawLanes, drawKey, rowIndexAt, laneTip, rowText, isEvidenceOf, bringIntoSight */
"use strict";

// As in timeline.css.
const ROW_HEIGHT = 24;
const NOTE_CHARACTER_WIDTH = 6.4;

// What to look for on the page, what its sample looks like, and what it means.
const KEY = [
  [".bar.private, polygon.private", "bar private", "process, private memory"],
  [".bar.wait", "bar wait", "waiting"],
  [".bar.shared, polygon.shared", "bar shared", "shared memory"],
  [".bar.deleted, polygon.deleted", "bar deleted", "deleted but held"],
  [".bar.hold", "bar hold", "mapped"],
  [".bar.connect", "bar connect", "connect"],
  [".bar.minor, .bar.small", "bar minor", "minor or folded"],
  [".bar.file", "bar file", "file"],
  [".bar.absent", "bar absent", "missing"],
  [".sample", "sample", "sample"],
  [".mark:not(.cross, .cited)", "mark", "event"],
  [".mark.cited", "mark cited", "evidence"],
  [".cause", "mark cross cause", "blamed"],
  [".warning", "mark cross warning", "warning"],
  [".moment.lost", "moment lost", "events lost"],
];

const findingsOf = row => row.findings || (row.items || (row.item ? [row.item] : [])).flatMap(item => item.findings);

const isEvidenceOf = (row, finding) => findingsOf(row).includes(finding);

// Of things that would fall on the same pixels, one is enough.
const distinct = (items, keyOf) => [...new Map(items.map(item => [keyOf(item), item])).values()];

// It starts at its moment, or ends there, or else fills the row.
function noteShape({ at, text, tone }, width) {
  const x = clamp(fractionOf(at), 0, 1);
  const need = (text.length * NOTE_CHARACTER_WIDTH + 18) / width;
  const place =
    need < 1 - x ? `left:${100 * x}%` : need < x ? `right:${100 * (1 - x)}%` : `${x > 0.5 ? "right" : "left"}:0`;
  return html("div", { class: `note ${tone || ""}`, style: `${place};max-width:100%` }, text);
}

function shapesOf(row, width) {
  const pixel = at => Math.round(clamp(fractionOf(at), -1, 2) * width);
  const bars = (row.bars || []).filter(bar => bar.to >= view.from && bar.from <= view.to);
  const marks = (row.marks || []).filter(mark => isInView(mark.at));
  return [
    ...distinct(bars, bar => `${pixel(bar.from)} ${pixel(bar.to)} ${bar.look}`).map(bar =>
      html("div", {
        class: `bar ${bar.look} ${bar.tone || ""}`,
        style: `left:${placeOf(bar.from)};right:calc(100% - ${placeOf(bar.to)})`,
      }),
    ),
    ...distinct(marks, mark => `${pixel(mark.at) >> 2} ${mark.look}`)
      .sort((a, b) => a.look.localeCompare(b.look))
      .map(mark => html("div", { class: `mark ${mark.look} ${mark.tone || ""}`, style: `left:${placeOf(mark.at)}` })),
    row.note && noteShape(row.note, width),
  ];
}

function labelOf(row) {
  const arrow = row.key !== undefined && html("span", { class: "arrow" }, row.isOpen ? "▾ " : "▸ ");
  const sort = row.item && row.item.sort;
  if (sort === "processes") return [processElement(row.item)];
  return [
    arrow,
    sort === "segments"
      ? html("span", { class: "path", dir: "rtl" }, html("bdi", { dir: "ltr" }, row.label))
      : html("span", {}, row.label),
  ];
}

function drawLanes(rows, finding, chosen, isWhole) {
  const scroller = byId("scroller");
  byId("lanes").style.height = `${rows.length * ROW_HEIGHT}px`;
  const width = byId("axis").clientWidth;
  const indent = byId("axis-label").clientWidth < 200 ? 4 : 10;
  const first = isWhole ? 0 : Math.floor(scroller.scrollTop / ROW_HEIGHT);
  const end = isWhole ? rows.length : Math.ceil((scroller.scrollTop + scroller.clientHeight) / ROW_HEIGHT);
  const { times } = ticksOf(width);

  byId("lanes").replaceChildren(
    ...rows.slice(first, end).map((row, offset) => {
      const look = joined(
        " ",
        "row",
        row.isHeading && "heading",
        row.isFolded && "folded",
        isEvidenceOf(row, finding) && "evidence",
        first + offset === chosen && "chosen",
      );
      const left = 6 + indent * row.depth;
      return html(
        "div",
        { class: look, style: `top:${(first + offset) * ROW_HEIGHT}px` },
        html(
          "div",
          { class: `label ${row.item ? blameOf(row.item) : ""}`, style: `padding-left:${left}px` },
          labelOf(row),
        ),
        html("div", { class: `plot ${row.note ? "noted" : ""}` }, gridLines(times), shapesOf(row, width)),
      );
    }),
  );
}

// It only grows while one job is shown, so that the lanes keep their height as they scroll.
function drawKey(seen) {
  for (const entry of KEY) if (byId("timeline").querySelector(entry[0])) seen.add(entry);
  byId("key").replaceChildren(
    ...KEY.filter(entry => seen.has(entry)).map(([, look, words]) => html("span", {}, swatch(look), words)),
  );
}

const rowIndexAt = clientY => Math.floor((clientY - byId("lanes").getBoundingClientRect().top) / ROW_HEIGHT);

// What is at that time, give or take `reach`; or else the row as a whole.
function laneTip(row, at, reach) {
  const mark = (row.marks || [])
    .filter(item => Math.abs(item.at - at) < reach)
    .sort((a, b) => b.look.length - a.look.length)[0];
  const bar = last((row.bars || []).filter(item => at > item.from - reach / 2 && at < item.to + reach / 2));
  return mark || bar ? (mark || bar).tip() : rowText(row);
}

function rowText(row) {
  const shape = (row.bars || [])[0] || (row.marks || [])[0];
  const text = shape && !row.isFolded ? shape.tip() : row.label;
  return joined("\n", text, row.note && !text.includes(row.note.text) && row.note.text);
}

// Scrolls so that the main row is in sight, with as many of the nearby others as fit.
function bringIntoSight(main, others = []) {
  const scroller = byId("scroller");
  const show = (from, to) => {
    scroller.scrollTop = Math.min(
      Math.max(scroller.scrollTop, Math.ceil((to + 1) * ROW_HEIGHT - scroller.clientHeight)),
      from * ROW_HEIGHT,
    );
  };
  const near = others.filter(index => Math.abs(index - main) * ROW_HEIGHT < scroller.clientHeight);
  if (near.length) show(least(near), most(near));
  show(main, main);
}
