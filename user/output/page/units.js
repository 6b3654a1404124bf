// SPDX-License-Identifier: GPL-2.0-only
// Sizes, counts and times as text. Times are seconds since the job's start.
/* exported sizeText, countText, counted, clock, setClock, durationText, timeOfDay, timeText, dateText, zoneText */
"use strict";

const DAY = 86400;
// A longer job has all its times as Slurm writes them, and a shorter one in seconds.
const LONG_JOB = 600;

const clock = { start: 0, offset: 0, span: 0, isTimeOfDay: false };

function setClock(model, isTimeOfDay) {
  Object.assign(clock, {
    start: model.start / 1e6 + model.utcOffset,
    offset: model.utcOffset,
    span: model.span,
    isTimeOfDay,
  });
}

function sizeText(bytes) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const size = bytes / 1024 ** power;
  return `${Number(size.toFixed(size < 10 && power ? 1 : 0))} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

const countText = count => count.toLocaleString("en");

const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

const twoDigits = number => String(Math.floor(number)).padStart(2, "0");

// Enough to tell apart two times that are `step` from each other.
const digitsFor = step => Math.min(6, Math.max(0, Math.ceil(-Math.log10(step) - 1e-6)));

// The whole days, and the rest as HH:MM:SS. Like a clock, it rounds down.
function splitDays(seconds, digits) {
  const microseconds = Math.round(seconds * 1e6);
  const whole = Math.floor(microseconds / 1e6);
  const fraction = digits
    ? `.${String(microseconds % 1e6)
        .padStart(6, "0")
        .slice(0, digits)}`
    : "";
  return [
    Math.floor(whole / DAY),
    `${twoDigits((whole / 3600) % 24)}:${twoDigits((whole / 60) % 60)}:${twoDigits(whole % 60)}${fraction}`,
  ];
}

function durationText(seconds, step = 0.001) {
  if (clock.span < LONG_JOB) return `${seconds.toFixed(digitsFor(step))} s`;
  const [days, rest] = splitDays(Math.abs(seconds), digitsFor(step));
  return `${seconds < 0 ? "-" : ""}${days || clock.span >= DAY ? `${days}-` : ""}${rest}`;
}

const dateText = at => new Date((clock.start + at) * 1000).toISOString().slice(0, 10);

// On the job's first node.
function timeOfDay(at, step = 0.001) {
  const midnight = Math.floor(clock.start / DAY) * DAY;
  const [, time] = splitDays((((clock.start - midnight + at) % DAY) + DAY) % DAY, digitsFor(step));
  return dateText(0) === dateText(clock.span) ? time : `${dateText(at + 1e-6).slice(5)} ${time}`;
}

const timeText = (at, step) => (clock.isTimeOfDay ? timeOfDay : durationText)(at, step);

function zoneText() {
  const minutes = Math.abs(clock.offset) / 60;
  return minutes ? `UTC${clock.offset < 0 ? "-" : "+"}${twoDigits(minutes / 60)}:${twoDigits(minutes % 60)}` : "UTC";
}
