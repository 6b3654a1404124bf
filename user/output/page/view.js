// SPDX-License-Identifier: GPL-2.0-only
// The stretch of time that the chart and the lanes show.
/* global most, least, clamp, clock, timeText */
/* exported view, limitView, showPeriod, showAll, zoom, pan, fractionOf, placeOf, timeAt, ticksOf, rangeText */
"use strict";

const NARROWEST_VIEW = 0.00001;
const MARGIN = 0.025;

// Evidence from another job may lie outside this one. Buttons and keys zoom about the `focus`.
const view = { from: 0, to: 1, span: 1, first: 0, last: 1, focus: undefined };

function limitView(model) {
  const times = [0, model.span, ...model.findings.flatMap(finding => [finding.from, finding.to])];
  Object.assign(view, { span: model.span, first: least(times), last: most(times) });
}

function showPeriod(from, to) {
  const length = clamp(to - from, NARROWEST_VIEW, (view.last - view.first) / (1 - 2 * MARGIN));
  view.from = clamp(from, view.first - MARGIN * length, view.last + MARGIN * length - length);
  view.to = view.from + length;
}

function showAll() {
  const margin = (MARGIN * view.span) / (1 - 2 * MARGIN);
  showPeriod(-margin, view.span + margin);
}

const fractionOf = at => (at - view.from) / (view.to - view.from);
const timeAt = fraction => view.from + fraction * (view.to - view.from);
const placeOf = at => `${(100 * clamp(fractionOf(at), -0.1, 1.1)).toFixed(3)}%`;

function zoom(factor, around = view.focus >= view.from && view.focus <= view.to ? view.focus : timeAt(0.5)) {
  const length = Math.max((view.to - view.from) * factor, NARROWEST_VIEW);
  const from = around - fractionOf(around) * length;
  showPeriod(from, from + length);
}

const pan = fraction => showPeriod(timeAt(fraction), timeAt(fraction + 1));

// Round times, as far apart as their labels need in a plot of that many pixels.
function ticksOf(width) {
  const gapFor = step => ((view.to - view.from) * (7 * timeText(view.to, step).length + 22)) / Math.max(width, 100);
  const decimal = [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1].flatMap(decade => [decade, 2 * decade, 5 * decade]);
  const steps = [
    ...decimal,
    10,
    20,
    30,
    60,
    120,
    300,
    600,
    1800,
    3600,
    10800,
    21600,
    43200,
    ...[1, 2, 5, 10, 20, 50, 100, 500].map(days => days * 86400),
  ];
  const step = steps.find(size => size >= gapFor(size)) || view.to - view.from;
  const shift = clock.isTimeOfDay ? clock.start % Math.max(step, 86400) : 0;
  const times = [];
  for (
    let index = Math.ceil((Math.max(view.from, view.first) + shift) / step);
    index * step - shift <= view.to;
    index++
  )
    times.push(index * step - shift);
  return { step, times };
}

function rangeText() {
  const step = Math.min((view.to - view.from) / 100, 1);
  return `${timeText(Math.max(view.from, view.first), step)} to ${timeText(Math.min(view.to, view.last), step)}`;
}
