// SPDX-License-Identifier: GPL-2.0-only
// Draws a node's memory and CPU use, and the time axis.
/* global byId, html, svg, sum, most, clamp, joined, sizeText, counted, clock, timeText, zoneText, processLabel */
/* global processElement, itemText, curvesOf, valueAt, view, fractionOf, placeOf, ticksOf, isKill */
/* exported drawChart, chartTip, swatch, gridLines, isInView */
"use strict";

// The top of a plot is left for its scale.
const PLOT_SHARE = 0.87;
// Further below its limit, a job is drawn at its own scale.
const FAR_BELOW = 4;
const MOST_MARKED_SAMPLES = 120;

const swatch = look => html("span", { class: "swatch" }, html("span", { class: look }));

const gridLines = times => times.map(at => html("div", { class: "grid", style: `left:${placeOf(at)}` }));

const isInView = at => at >= view.from && at <= view.to;

// From the bottom up. Processes may share pages, so their sizes are cut to fit the job's.
function layersAt(curves, at) {
  const [anon, shared] = [valueAt(curves.anon, at), valueAt(curves.shared, at)];
  const deleted = Math.min(valueAt(curves.deleted, at), shared);
  const sizes = curves.shares.map(({ curve }) => valueAt(curve, at));
  const shares = sizes.map(bytes => bytes * Math.min(1, anon / (sum(sizes) || 1)));
  return [...shares, anon - sum(shares), shared - deleted, deleted];
}

const shareLook = ({ process }, index) => `share-${index} ${process.events.some(isKill) ? "cause" : ""}`;

function timesOf(curves) {
  const all = [...new Set(curves.flatMap(curve => curve.map(([at]) => at)))].sort((a, b) => a - b);
  return [view.from, ...all, view.to].filter(at => isInView(at) && at >= all[0] && at <= all[all.length - 1]);
}

// `stacks` has the layers' values at each of the times.
function stackedAreas(plot, times, stacks, looks, top) {
  const [width, height] = [Math.max(plot.clientWidth, 1), plot.clientHeight];
  const y = bytes => (height * (1 - PLOT_SHARE * Math.min(1, bytes / top))).toFixed(2);
  const edge = layers =>
    times.map((at, index) => `${(fractionOf(at) * width).toFixed(2)},${y(sum(stacks[index].slice(0, layers)))}`);
  const drawn = looks.map(
    (look, index) =>
      stacks.some(stack => stack[index] > top / 1000) &&
      svg("polygon", { class: look, points: [...edge(index + 1), ...edge(index).reverse()].join(" ") }),
  );
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" }, drawn);
}

const stripes = () =>
  svg(
    "pattern",
    { id: "stripes", width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    svg("rect", { width: 7, height: 7 }),
    svg("rect", { width: 2, height: 7 }),
  );

const heightOf = fraction => `${100 * (1 - PLOT_SHARE * Math.min(fraction, 1))}%`;

const level = (fraction, text, look = "") => [
  html("div", { class: `level ${look}`, style: `top:${heightOf(fraction)}` }),
  html("div", { class: `scale ${look}`, style: `top:calc(${heightOf(fraction)} - 15px)` }, text),
];

const momentsOf = node => node.events.filter(event => ["lost", "oom_kill"].includes(event.row.event));

function momentLines(node, finding) {
  const line = (at, look) => isInView(at) && html("div", { class: `moment ${look}`, style: `left:${placeOf(at)}` });
  const isHere = finding && finding.severity !== "note" && (finding.node === node || finding.code === "hang");
  return [
    ...momentsOf(node).map(event => line(event.from, event.row.event === "lost" ? "lost" : "kill cause")),
    isHere && line(finding.moment, finding.severity),
  ].filter(Boolean);
}

const totalAt = (curves, at) => valueAt(curves.anon, at) + valueAt(curves.shared, at);

// The bytes at the top of the plot, and the lines that show them.
function scaleOf(node, peak) {
  const { limit } = node.report;
  const showsLimit = limit !== null && limit <= FAR_BELOW * peak;
  const top = showsLimit ? limit : peak;
  const wasReached = momentsOf(node).some(event => ["job", "step"].includes(event.row.detail));
  const limitText = limit === null ? "no limit seen" : `the limit is ${sizeText(limit)}`;
  const highest = showsLimit
    ? level(1, `limit ${sizeText(top)}`, `limit ${wasReached ? "cause" : ""}`)
    : level(1, `${sizeText(top)}; ${limitText}`);
  return { top, lines: [...level(0.5, sizeText(top / 2)), ...highest] };
}

function sampleDots(curves, top) {
  const samples = curves.samples.filter(sample => isInView(sample.at));
  const dot = ({ at }) =>
    html("div", { class: "sample", style: `left:${placeOf(at)};top:${heightOf(totalAt(curves, at) / top)}` });
  return samples.length > MOST_MARKED_SAMPLES ? [] : samples.map(dot);
}

function unsampledNote({ report }) {
  const peak = report.peak && ` The job's peak was ${sizeText(report.peak)} or more.`;
  return html("p", { class: "unsampled faint" }, "Private memory was not sampled.", peak);
}

function drawMemoryLabel(title, node, isGuess) {
  const { shares, isEstimate } = curvesOf(node);
  byId("memory-label").replaceChildren(
    html("div", {}, html("b", {}, title)),
    ...shares.map((share, index) =>
      html("div", { class: "share" }, swatch(`bar ${shareLook(share, index)}`), processElement(share.process)),
    ),
    html("div", { class: "faint" }, counted(node.samples.length, "sample"), isGuess && "; the rise is a guess"),
    html("div", { class: "faint" }, isEstimate && "segments at their peak size"),
  );
}

function drawMemory(model, node, overlay) {
  const curves = curvesOf(node);
  const totals = [...curves.anon, ...curves.shared].map(([at]) => totalAt(curves, at));
  const peak = most([1 << 20, node.samples.length ? 0 : node.report.peak, ...totals]);
  const { top, lines } = scaleOf(node, peak);
  const times = timesOf([curves.anon, curves.shared, curves.deleted, ...curves.shares.map(share => share.curve)]);
  const stacks = times.map(at => layersAt(curves, at));
  const looks = [...curves.shares.map(shareLook), "private", "shared", "deleted"];
  const areas = stackedAreas(byId("memory"), times, stacks, looks, top);
  const kill = node.events.find(isKill);
  const sawRise = sample => sample.at < kill.from && sample.anon + sample.shared > peak / 10;
  const isGuess = Boolean(kill) && !node.samples.some(sawRise);

  areas.prepend(stripes());
  byId("memory").classList.toggle("guess", isGuess);
  byId("memory").replaceChildren(...overlay.grid(), areas, ...lines, ...sampleDots(curves, top), ...overlay.moments());
  if (!kill && !node.samples.length) byId("memory").append(unsampledNote(node));
  drawMemoryLabel(model.nodes.length > 1 ? `Memory, ${node.name}` : "Memory", node, isGuess);
}

function drawCpu(node, overlay) {
  const { cpu } = curvesOf(node);
  const top = Math.max(1, Math.ceil(most(cpu.map(([, cpus]) => cpus)) - 0.05));
  const times = timesOf([cpu]);
  const areas = stackedAreas(
    byId("cpu"),
    times,
    times.map(at => [valueAt(cpu, at)]),
    ["cpu"],
    top,
  );
  byId("cpu").replaceChildren(
    ...overlay.grid(),
    areas,
    html("div", { class: "scale" }, cpu.length ? counted(top, "CPU") : "not recorded"),
    ...overlay.moments(),
  );
  byId("cpu-label").replaceChildren(html("b", {}, "CPU"));
}

function drawChart(model, node, finding) {
  const { step, times } = ticksOf(byId("axis").clientWidth);
  const overlay = {
    grid: () => gridLines(times),
    moments: () => momentLines(node, finding),
  };
  const fits = at => (1 - fractionOf(at)) * byId("axis").clientWidth > 6.5 * timeText(at, step).length;
  drawMemory(model, node, overlay);
  drawCpu(node, overlay);
  byId("axis").replaceChildren(
    ...overlay.grid(),
    ...times.filter(fits).map(at => html("div", { class: "tick", style: `left:${placeOf(at)}` }, timeText(at, step))),
  );
  byId("axis-label").replaceChildren(
    html("div", { class: "faint" }, clock.isTimeOfDay ? `time of day, ${zoneText()}` : "since the start"),
  );
}

// `reach` is how far, in seconds, the pointer may be from a line or a sample.
function chartTip(node, pointed, reach) {
  const curves = curvesOf(node);
  const moment = momentsOf(node).find(event => Math.abs(event.from - pointed) < reach / 2);
  const sample = curves.samples.find(item => Math.abs(item.at - pointed) < reach / 2);
  if (moment) return itemText(moment);
  const at = sample ? sample.at : clamp(pointed, node.from, node.to);
  const [shared, deleted] = layersAt(curves, at).slice(-2);
  const shares = curves.shares.map(
    ({ process, curve }) => valueAt(curve, at) > 0 && `${processLabel(process)}: ${sizeText(valueAt(curve, at))}`,
  );
  return joined(
    "\n",
    `${node.name} at ${timeText(at)}, ${sample ? "sampled" : "estimated between samples"}`,
    `${sizeText(valueAt(curves.anon, at))} private, ${sizeText(shared)} shared, ${sizeText(deleted)} deleted but held`,
    ...shares,
    curves.cpu.length && `${valueAt(curves.cpu, at).toFixed(1)} CPUs in use`,
  );
}
