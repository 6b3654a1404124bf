// SPDX-License-Identifier: GPL-2.0-only
// A node's memory and CPU use over time. A curve is a list of [time, value], with straight lines between them.
/* global sum, most, least, last, clamp, isKill */
/* exported curvesOf, valueAt, sizeBefore */
"use strict";

// Less than the recording's times tell apart, so two points this far apart make a step.
const INSTANT = 1e-7;
const FEW_SAMPLES = 20;
const MOST_ESTIMATED = 300;
const MOST_SHARES = 4;
const LEAST_BYTES = 1 << 20;
const LEAST_SHARE = 0.03;
// How long the kernel's figures may lag behind.
const LAG = 2;
const SHORTEST_RATE = 0.25;

// The index of the last point at or before the time; -1 if there is none.
function indexAt(curve, at) {
  let [low, high] = [-1, curve.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (curve[middle][0] <= at) low = middle;
    else high = middle;
  }
  return low;
}

function valueAt(curve, at) {
  const index = indexAt(curve, at);
  if (index < 0) return 0;
  const [from, value] = curve[index];
  if (index === curve.length - 1) return at === from ? value : 0;
  const [to, next] = curve[index + 1];
  return value + ((next - value) * (at - from)) / (to - from);
}

const hasAllSegments = node => node.segments.length === node.counts.segments;

const byTime = curve => curve.sort((a, b) => a[0] - b[0]);

// As last sampled; undefined if it never was by then.
const sizeBefore = (process, at) => (process.memory[indexAt(process.memory, at)] || [])[1];

// Its size is recorded only when it has changed, so it was as before at the sample before that.
function processCurve(process, sampleTimes) {
  const curve = process.row.started ? [[process.from, 0]] : [];
  const kills = process.events.filter(isKill).map(kill => [kill.from, kill.row.anon]);
  for (const [at, bytes] of byTime([...process.memory, ...kills])) {
    const before = sampleTimes[indexAt(sampleTimes, at - 0.02)];
    if (before && curve.length && before[0] > last(curve)[0]) curve.push([before[0], last(curve)[1]]);
    curve.push([at, bytes]);
  }
  const end = Math.max(process.to, last(curve)[0] + 2 * INSTANT);
  return [...curve, [end - INSTANT, last(curve)[1]], [end, 0]];
}

const stepCurve = (from, to, bytes) => [
  [from - INSTANT, 0],
  [from, bytes],
  [to - INSTANT, bytes],
  [to, 0],
];

function sumOf(curves, end) {
  const times = [...new Set(curves.flatMap(curve => curve.map(([at]) => at)))]
    .filter(at => at <= end)
    .sort((a, b) => a - b);
  return times.map(at => [at, sum(curves.map(curve => valueAt(curve, at)))]);
}

// Between two samples, memory falls when its holder ends, and not along a line to the second sample.
// Holders share pages, so their sizes only say how to divide the fall that the samples show.
function withReleases(samples, holders, end) {
  const curve = [];
  let owed = 0;
  samples.forEach(([from, value], index) => {
    const isLast = index === samples.length - 1;
    const to = isLast ? Math.max(end, from + INSTANT) : samples[index + 1][0];
    const living = holders.filter(holder => holder[0][0] <= to && last(holder)[0] > from);
    const [ending, staying] = [true, false].map(ends => living.filter(holder => last(holder)[0] <= to === ends));
    const releases = byTime([
      [from + INSTANT, owed],
      ...ending.map(holder => [last(holder)[0], valueAt(holder, from)]),
    ]).filter(([, bytes]) => bytes);
    const released = sum(releases.map(([, bytes]) => bytes));
    const next = isLast ? (released && !staying.length ? 0 : Math.max(0, value - released)) : samples[index + 1][1];
    const growth = released && sum(staying.map(holder => Math.max(0, valueAt(holder, to) - valueAt(holder, from))));
    const fall = clamp(value - next + growth, 0, released * 2 > value - next ? value : released);
    const slope = (next - value + fall) / (to - from);
    let rest = value;
    curve.push([from, value]);
    for (const [at, bytes] of releases) {
      const risen = slope * (at - from);
      curve.push([Math.max(from, at - INSTANT), rest + risen]);
      rest -= (bytes * fall) / released;
      curve.push([at, rest + risen]);
    }
    owed = released && last(releases)[0] > to - LAG ? Math.max(0, released - fall) : 0;
    if (isLast) curve.push([to, next]);
  });
  return byTime(curve).map(([at, value]) => [at, Math.max(0, value)]);
}

// No sample is taken at a kill, but its limit and its victim's size are known.
function sampleAtKill(node, kill, before, segments) {
  const at = kill.from;
  const knowsSegments = node.isWhole && hasAllSegments(node);
  const [shared, deleted] = ["shared", "deleted"].map(part =>
    knowsSegments ? sum(segments[part].map(curve => valueAt(curve, at))) : before[part],
  );
  const grown = before.anon + kill.row.anon - ((kill.process && sizeBefore(kill.process, before.at)) || 0);
  const full = ["job", "step"].includes(kill.row.detail) ? kill.row.bytes - shared : 0;
  return { at, shared, deleted, anon: Math.max(kill.row.anon, full, kill.row.detail === "job" ? 0 : grown) };
}

// The kernel's figures are late if a sample only repeats the last, though processes grew or memory was just freed.
function freshSamples(node, processes, segments) {
  const holders = [...processes, ...segments];
  const change = (curves, from, to) => sum(curves.map(curve => valueAt(curve, to) - valueAt(curve, from)));
  let first;
  return node.samples.filter(sample => {
    if (!first || sample.anon !== first.anon || sample.shared !== first.shared) first = sample;
    if (sample === first) return true;
    const since = Math.max(first.at, sample.at - LAG);
    const ends = holders.map(curve => last(curve)[0]).filter(at => at > since && at <= sample.at);
    const hasFallen = ends.length > 0 && change(holders, least(ends) - 2 * INSTANT, sample.at) < -LEAST_BYTES;
    return !hasFallen && change(processes, since, sample.at) < LEAST_BYTES;
  });
}

function knownPoints(node, samples, segments) {
  const kills = node.events.filter(isKill);
  const start = { at: node.from, anon: 0, shared: 0, deleted: 0 };
  const points = [...(node.report.joined_late ? [] : [start]), ...samples];
  const atKills = kills.map(kill =>
    sampleAtKill(node, kill, last(points.filter(point => point.at <= kill.from)) || start, segments),
  );
  return [...points, ...atKills]
    .sort((a, b) => a.at - b.at)
    .filter((point, index, all) => !index || point.at > all[index - 1].at);
}

// In CPUs, between samples that are far enough apart for the rate to mean something.
function cpuCurve(node) {
  const known = [
    [node.from, node.report.joined_late ? NaN : 0],
    ...node.samples.map(sample => [sample.at, sample.cpu]),
    [node.to, node.report.cpu],
  ];
  const totals = known.filter(([, cpu]) => Number.isFinite(cpu));
  const shortest = Math.max(SHORTEST_RATE, (node.to - node.from) / 400);
  const curve = [];
  let [from, used] = totals[0] || [];
  for (const [at, cpu] of totals.slice(1)) {
    if (at < last(totals)[0] && (at < from + shortest || at > node.to - shortest)) continue;
    const rate = at > from ? Math.max(0, cpu - used) / (at - from) : 0;
    curve.push([from, rate], [at - INSTANT, rate]);
    [from, used] = [at, cpu];
  }
  return curve;
}

function buildCurves(node) {
  const sampleTimes = node.samples.map(sample => [sample.at]);
  const processes = node.processes
    .filter(process => process.memory.length || process.events.some(isKill))
    .map(process => ({ process, curve: processCurve(process, sampleTimes) }));
  const resident = node.segments.filter(({ row }) => row.kind !== "hugetlb" && row.peak_resident && !row.small);
  const freed = segment => (segment.row.freed ? segment.to : node.to + 1);
  const segments = {
    shared: resident.map(segment => stepCurve(segment.from, freed(segment), segment.row.peak_resident)),
    deleted: resident
      .filter(segment => segment.unlinked < freed(segment))
      .map(segment => stepCurve(segment.unlinked, freed(segment), segment.row.peak_resident)),
  };
  const sizes = processes.map(({ curve }) => curve);
  const samples = freshSamples(node, sizes, segments.shared);
  const points = knownPoints(node, samples, segments);
  // A short job outruns its samples, so its segments stand in for them, each at its peak size.
  const isEstimate =
    node.samples.length < FEW_SAMPLES &&
    resident.length > 0 &&
    resident.length <= MOST_ESTIMATED &&
    hasAllSegments(node);
  const sampled = (part, holders) =>
    withReleases(
      points.map(point => [point.at, point[part]]),
      holders,
      node.to + 3 * INSTANT,
    );
  const [shared, deleted] = ["shared", "deleted"].map(part =>
    isEstimate ? sumOf([...segments[part], [[node.to, 0]]], node.to) : sampled(part, segments[part]),
  );
  const anon = sampled("anon", sizes);

  const peakOf = curve => most(curve.map(([, value]) => value));
  const weightOf = ({ process, curve }) => (process.events.some(isKill) ? Infinity : peakOf(curve));
  const smallest =
    peakOf(anon) > 0 ? Math.max(LEAST_BYTES, LEAST_SHARE * (peakOf(anon) + Math.max(0, peakOf(shared)))) : Infinity;
  const shares = processes
    .filter(share => weightOf(share) > smallest)
    .sort((a, b) => Math.sign(weightOf(b) - weightOf(a)) || 0)
    .slice(0, MOST_SHARES);
  return { anon, shared, deleted, shares, isEstimate, samples, cpu: cpuCurve(node) };
}

function curvesOf(node) {
  if (!node.curves) node.curves = buildCurves(node);
  return node.curves;
}
