// SPDX-License-Identifier: GPL-2.0-only
// What the pointer, the wheel and the keys do in the timeline, as they do in a map.
// `page` has draw(), choose(index, at), step(rows), toggle() and tipAt(index, at, reach); an index of -1 is the chart.
/* global byId, sum, clamp, view, timeAt, zoom, pan, showAll, rowIndexAt */
/* exported listenToTimeline */
"use strict";

const DRAG_PIXELS = 4;
const REACH_PIXELS = 8;
// A notch of a wheel is a large step, and a pinch on a trackpad comes as many small ones.
const ZOOM_PER_PIXEL = 0.01;
const LARGEST_WHEEL_STEP = 25;

const plotBox = () => byId("axis").getBoundingClientRect();

const timeUnder = clientX => timeAt((clientX - plotBox().left) / plotBox().width);

const isOverPlot = ({ clientX }) => clientX >= plotBox().left && clientX <= plotBox().right;

const indexUnder = ({ clientY }) => (clientY < byId("scroller").getBoundingClientRect().top ? -1 : rowIndexAt(clientY));

function showTip(pointer, page) {
  const tip = byId("tip");
  const reach = (REACH_PIXELS * (view.to - view.from)) / plotBox().width;
  tip.textContent = page.tipAt(indexUnder(pointer), isOverPlot(pointer) ? timeUnder(pointer.clientX) : NaN, reach);
  tip.hidden = !tip.textContent;
  tip.style.left = 0;
  tip.style.left = `${clamp(innerWidth - tip.offsetWidth - 20, 0, pointer.clientX + 14)}px`;
  const fitsBelow = pointer.clientY + tip.offsetHeight + 20 <= innerHeight;
  tip.style.top = `${pointer.clientY + (fitsBelow ? 14 : -tip.offsetHeight - 14)}px`;
}

// One pointer pans, and two pinch. Gives a function that tells whether the last press moved.
function listenToDrags(timeline, page) {
  const pressed = new Map();
  const xs = () => [...pressed.values()].map(({ x }) => x);
  const middle = () => sum(xs()) / pressed.size;
  const spread = () => (pressed.size > 1 ? Math.max(Math.abs(xs()[0] - xs()[1]), 20) : 1);
  let hasMoved = false;

  timeline.addEventListener("pointerdown", pointer => {
    hasMoved = false;
    // Beyond the plot is the scroll bar.
    if (pointer.button === 0 && pointer.clientX <= plotBox().right)
      pressed.set(pointer.pointerId, { x: pointer.clientX, y: pointer.clientY });
  });
  addEventListener("pointermove", pointer => {
    const before = pressed.get(pointer.pointerId);
    if (!before || (!hasMoved && Math.hypot(pointer.clientX - before.x, pointer.clientY - before.y) < DRAG_PIXELS))
      return;
    const [from, apart] = [middle(), spread()];
    hasMoved = true;
    byId("tip").hidden = true;
    pressed.set(pointer.pointerId, { x: pointer.clientX, y: pointer.clientY });
    pan((from - middle()) / plotBox().width);
    if (pressed.size > 1) zoom(apart / spread(), timeUnder(middle()));
    if (pointer.pointerType === "mouse") byId("scroller").scrollTop += before.y - pointer.clientY;
    page.draw();
  });
  for (const type of ["pointerup", "pointercancel"])
    addEventListener(type, pointer => pressed.delete(pointer.pointerId));
  return () => hasMoved;
}

function listenToPointer(timeline, page) {
  const wasDragged = listenToDrags(timeline, page);
  let hasToggled = false;
  timeline.addEventListener("pointermove", pointer => !pointer.buttons && showTip(pointer, page));
  timeline.addEventListener("pointerleave", () => (byId("tip").hidden = true));
  timeline.addEventListener("click", click => {
    if (wasDragged() || click.clientX > plotBox().right) return;
    // The second click of a double-click takes back what the first did.
    if (click.detail % 2 === 0 && isOverPlot(click)) hasToggled = hasToggled && !page.toggle();
    else
      hasToggled =
        page.choose(indexUnder(click), isOverPlot(click) ? timeUnder(click.clientX) : view.focus) && page.toggle();
  });
  timeline.addEventListener("dblclick", click => {
    if (isOverPlot(click)) zoom(click.shiftKey ? 2 : 0.5, timeUnder(click.clientX));
    page.draw();
  });
}

function listenToWheel(timeline, page) {
  timeline.addEventListener(
    "wheel",
    wheel => {
      const sideways = wheel.shiftKey
        ? wheel.deltaX + wheel.deltaY
        : Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY) && wheel.deltaX;
      if (wheel.ctrlKey)
        zoom(
          Math.exp(ZOOM_PER_PIXEL * clamp(wheel.deltaY, -LARGEST_WHEEL_STEP, LARGEST_WHEEL_STEP)),
          clamp(timeUnder(wheel.clientX), view.from, view.to),
        );
      else if (sideways) pan(sideways / plotBox().width);
      else return;
      wheel.preventDefault();
      page.draw();
    },
    { passive: false },
  );
}

function listenToKeys(page) {
  const viewKeys = {
    ArrowLeft: () => pan(-0.2),
    ArrowRight: () => pan(0.2),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    0: showAll,
  };
  const rowKeys = {
    ArrowUp: () => page.step(-1),
    ArrowDown: () => page.step(1),
    PageUp: () => page.step(-10),
    PageDown: () => page.step(10),
    Home: () => page.step(-Infinity),
    End: () => page.step(Infinity),
    Enter: page.toggle,
    " ": page.toggle,
  };
  // They work from the zoom buttons too, but for the keys that press a button.
  byId("picture").addEventListener("keydown", press => {
    const isOwn =
      press.target.matches("input, select") || (press.target.matches("button") && ["Enter", " "].includes(press.key));
    const action = viewKeys[press.key] || rowKeys[press.key];
    if (!action || isOwn || press.ctrlKey || press.metaKey || press.altKey) return;
    press.preventDefault();
    action();
    page.draw();
  });
}

function listenToTimeline(page) {
  listenToPointer(byId("timeline"), page);
  listenToWheel(byId("timeline"), page);
  listenToKeys(page);
}
