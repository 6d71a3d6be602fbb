// Looks into the top-level values of a running program.
"use strict";

const isArray = (object) => Array.isArray(object) || object instanceof Uint8Array;
const isRecord = (object) => /^(Object$|_M0)/.test(object.constructor?.name);

// The objects that some values are and hold at any depth. Functions and foreign objects cannot be looked into.
function objectsIn(values) {
  const held = new Set();
  const hold = (item) => Object(item) === item && held.add(item);
  values.forEach(hold);
  for (const each of held) if (Array.isArray(each) || isRecord(each)) Object.values(each).forEach(hold);
  return [...held];
}

// The kinds of thing that a value holds: arrays, functions, foreign objects, and fields other than a tuple's.
function partsOf(value) {
  const parts = objectsIn([value]).flatMap((each) => {
    if (isArray(each)) return each === value ? "table" : "array";
    if (!isRecord(each)) return typeof each;
    return each.constructor === Object && "_0" in each ? [] : Object.keys(each).map((field) => `.${field}`);
  });
  return [...new Set(parts)];
}

const itemsOf = (object) => (isArray(object) ? object : Object.values(object));

function isAsBefore([object, before]) {
  const now = itemsOf(object);
  for (let at = 0; at < before.length; at++) if (!Object.is(now[at], before[at])) return false;
  return now.length === before.length;
}

// Gives a function that says whether anything in these values is now other than it was.
function watchForChange(values) {
  const copies = objectsIn(values).map((each) => [each, itemsOf(each).slice()]);
  return () => !copies.every(isAsBefore);
}

module.exports = { partsOf, watchForChange };
