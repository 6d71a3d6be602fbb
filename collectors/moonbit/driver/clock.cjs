// Timers for a program that knows nothing of the host but the time. Where it would only wait, its clock jumps ahead.
"use strict";

const LONGEST_JUMP = 60_000; // in all, for one test: an endless wait must still run out of time
const timers = new Set();
let [jumped, allowance] = [0, 0];
const now = () => performance.now() + jumped;

const globals = {
  Date: { now: () => Date.now() + Math.floor(jumped) },
  clearTimeout: (timer) => void timers.delete(timer),
  setTimeout(action, ms, ...given) {
    const timer = { at: now() + (ms >= 1 && ms < 2 ** 31 ? ms : 1), fire: () => action(...given) };
    timers.add(timer);
    return timer;
  },
};

// Fires the timers in order, until `isOver` or until none is left.
function runTimers(isOver) {
  for (allowance = LONGEST_JUMP; timers.size && !isOver(); ) {
    const first = [...timers].reduce((one, other) => (other.at < one.at ? other : one));
    const jump = Math.min(Math.max(first.at - now(), 0), allowance);
    [jumped, allowance] = [jumped + jump, allowance - jump];
    if (first.at > now()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, first.at - now());
    timers.delete(first);
    first.fire();
  }
}

module.exports = { globals, runTimers, dropTimers: () => timers.clear() };
