// SPDX-License-Identifier: GPL-2.0-only
// The chart of a node's memory, with the time axis.
/* global byId, svg, sizeText, timeText, secondsIn, LABEL_WIDTH, drawCross */
/* exported buildCurve, drawMemory, ticksOf */
"use strict";

const CHART = { top: 22, bottom: 150, height: 172 };
const LAYERS = ["private", "named", "deleted"];
const FEW_SAMPLES = 20;
const MOST_ESTIMATED = 300;

function interpolate(points, at) {
  const after = points.find(point => point.at >= at);
  const before = [...points].reverse().find(point => point.at <= at);
  if (!after || after === before) return before ? before.private : 0;
  return before ? before.private + ((after.private - before.private) * (at - before.at)) / (after.at - before.at) : 0;
}

// A short job outruns its samples, so its segments stand in for them, each at its peak size.
function buildCurve(job, node) {
  const samples = job.memory.filter(row => row.node === node).map(row => ({
    at: secondsIn(job, row.time), private: row.anon, named: row.shmem - row.shmem_deleted, deleted: row.shmem_deleted,
  }));
  const lives = job.segments.filter(item => item.node === node && item.kind !== "hugetlb").map(item => {
    const from = secondsIn(job, item.created, 0);
    const unlinked = secondsIn(job, item.unlinked, ["named", "unknown"].includes(item.state) ? Infinity : from);
    return { from, unlinked, to: secondsIn(job, item.freed, Infinity), bytes: item.peak_resident };
  });
  const sharedAt = at => {
    const point = { at, named: 0, deleted: 0 };
    for (const life of lives) if (life.from <= at && at < life.to) point[at < life.unlinked ? "named" : "deleted"] += life.bytes;
    return point;
  };
  const { limit, joined_late: joinedLate } = job.report.nodes.find(item => item.node === node);
  const kill = job.marks.find(event => event.node === node && event.event === "oom_kill" && ["job", "step"].includes(event.detail));
  let points = [...(joinedLate ? [] : [{ at: 0, private: 0, named: 0, deleted: 0 }]), ...samples];
  if (kill) {
    const point = sharedAt(secondsIn(job, kill.time));
    points.push({ ...point, private: Math.max(0, kill.bytes - point.named - point.deleted) });
  }
  points.sort((a, b) => a.at - b.at);
  const isEstimate = samples.length < FEW_SAMPLES && lives.length > 0 && lives.length <= MOST_ESTIMATED && !job.grouped_segments.length;
  if (isEstimate) {
    const changes = lives.flatMap(life => [life.from, life.unlinked, life.to]).filter(Number.isFinite).flatMap(at => [at - 1e-7, at]);
    const times = [...changes, ...points.map(point => point.at)].filter(at => at >= 0).sort((a, b) => a - b);
    const known = points;
    points = times.map(at => ({ ...sharedAt(at), private: interpolate(known, at) }));
  }
  return { points, limit, isEstimate, sampleCount: samples.length };
}

function ticksOf(view) {
  const least = (view.to - view.from) / Math.max(2, (view.width - LABEL_WIDTH) / 110);
  const decade = 10 ** Math.floor(Math.log10(least));
  const steps = least < 30 ? [decade, 2 * decade, 5 * decade, 10 * decade] : [60, 120, 300, 600, 1800, 3600, 10800, 21600, 86400];
  const step = steps.find(size => size >= least) || 86400 * Math.ceil(least / 86400);
  const times = [];
  for (let index = Math.ceil(Math.max(view.from, 0) / step); index * step <= view.to; index++) times.push(index * step);
  return { step, times };
}

function stripes(name) {
  return svg("pattern", { id: `${name}-stripes`, width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    svg("rect", { class: `stripe-${name}`, width: 7, height: 7 }), svg("rect", { class: "stripe-gap", width: 2, height: 7 }));
}

function drawMemory(job, curve, view) {
  const totalOf = (point, layers) => LAYERS.slice(0, layers).reduce((sum, layer) => sum + point[layer], 0);
  const highest = Math.max(1 << 20, ...curve.points.map(point => totalOf(point, LAYERS.length)));
  // A pile far below the limit is shown at its own scale, or it could not be seen at all.
  const hasPile = curve.points.some(point => point.deleted > Math.max(highest / 2, 1 << 20));
  const showsLimit = curve.limit !== null && (curve.limit <= 4 * highest || !hasPile);
  const top = showsLimit ? curve.limit : highest;
  const y = bytes => CHART.bottom - Math.min(1, bytes / top) * (CHART.bottom - CHART.top);
  const edge = (layers, points) => points.map(point => `${view.x(point.at)},${y(totalOf(point, layers))}`);
  const isUnsampled = !curve.sampleCount && curve.points.some(point => point.private);
  const { step, times } = ticksOf(view);
  const text = (x, baseline, look, words, anchor = "start") => svg("text", { x, y: baseline, class: look, "text-anchor": anchor }, words);

  const plot = svg("svg", { x: LABEL_WIDTH, width: view.width - LABEL_WIDTH, height: CHART.height, viewBox: `${LABEL_WIDTH} 0 ${view.width - LABEL_WIDTH} ${CHART.height}` });
  for (const at of times) {
    plot.append(svg("line", { class: "grid", x1: view.x(at), x2: view.x(at), y1: CHART.top, y2: CHART.height }), text(view.x(at) + 3, CHART.height - 6, "scale", timeText(at, step)));
  }
  LAYERS.forEach((layer, index) =>
    plot.append(svg("polygon", { class: layer === "private" && isUnsampled ? "private unsampled" : layer, points: [...edge(index + 1, curve.points), ...edge(index, [...curve.points].reverse())].join(" ") })));
  plot.append(svg("line", { class: "grid", x1: LABEL_WIDTH, x2: view.width, y1: CHART.bottom, y2: CHART.bottom }));
  if (showsLimit) plot.append(svg("line", { class: "limit", x1: LABEL_WIDTH, x2: view.width, y1: CHART.top, y2: CHART.top }));
  for (const event of job.marks.filter(item => item.event === "lost" || item.event === "oom_kill")) {
    const x = view.x(secondsIn(job, event.time));
    const isKill = event.event === "oom_kill";
    plot.append(svg("line", { class: isKill ? "kill" : "lost", x1: x, x2: x, y1: CHART.top, y2: CHART.height,
      "data-tip": isKill ? `OOM kill of pid ${event.pid} ${event.comm}` : `at least ${event.detail} lost` }));
    if (isKill) plot.append(drawCross(x, CHART.top, 9));
  }

  const notes = [
    `${curve.sampleCount} sample${curve.sampleCount === 1 ? "" : "s"}`,
    isUnsampled ? "private memory's rise is a guess" : "",
    curve.isEstimate ? "shared memory at each segment's peak" : "",
    curve.limit !== null && !showsLimit ? `the limit is ${sizeText(curve.limit)}` : "",
  ].filter(Boolean);
  const chart = byId("memory");
  chart.setAttribute("width", view.width);
  chart.setAttribute("height", CHART.height);
  chart.replaceChildren(
    svg("defs", {}, stripes("deleted"), stripes("failed")), plot,
    text(8, CHART.top + 4, "heading", "Memory"),
    ...notes.map((note, index) => text(8, CHART.top + 22 + 16 * index, "scale", note)),
    text(LABEL_WIDTH - 6, CHART.top + 4, showsLimit ? "alarm" : "scale", `${showsLimit ? "limit " : ""}${sizeText(top)}`, "end"),
    text(LABEL_WIDTH - 6, CHART.bottom + 4, "scale", "0", "end"));
  chart.tipAt = at => {
    const point = [...curve.points].reverse().find(item => item.at <= at);
    return point && `At ${timeText(point.at)}: ${sizeText(point.private)} private, ${sizeText(point.named)} shared, ${sizeText(point.deleted)} deleted but held`;
  };
}
