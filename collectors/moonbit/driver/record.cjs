// Runs the project's own tests for the searcher, and describes the calls that they make of some functions.
"use strict";
const { load } = require("./load.cjs");
const { watchForChange } = require("./values.cjs");

const [STEPS, OUTER_CALLS, INNER_CALLS, CALLS] = [2e6, 60, 2, 3000]; // of a test, its own, of one function in it, and in all
const [ARGUMENT_PARTS, RESULT_PARTS, LONGEST] = [400, 30, 4000];
const ids = new WeakMap();
let lastId = 0;

// A value as JSON. An object has its id, and its fields for as long as the room lasts.
function describe(value, room, known) {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return { number: `${value}` };
  if (value?.length > LONGEST || typeof value === "function") return {};
  if (value instanceof Uint8Array) return { bytes: Buffer.from(value).toString("latin1") };
  if (Object(value) !== value) return value ?? null;
  if (!ids.has(value)) ids.set(value, ++lastId);
  const [id, isArray] = [ids.get(value), Array.isArray(value)];
  if ((known?.has(value) && !isArray) || (room.left -= isArray ? 1 + value.length / 8 : 1) < 0) return { id };
  const fields = Object.entries(value).filter(([key]) => key !== "entries" || !("head" in value)); // a Map has its list too
  return { id, name: value.constructor.name.slice(-40), fields: fields.map(([, item]) => describe(item, room, known)) };
}

function record({ programs, functions }, read, startSteps) {
  const [rows, meter] = [[], { left: 0, turns: Infinity }];
  let depth, counts, known;
  meter.record = (operation, callee, given) => {
    const isOuter = depth === 0, key = isOuter ? "outer" : operation;
    counts[key] = (counts[key] ?? 0) + 1;
    if (isOuter && counts.outer > OUTER_CALLS) throw meter;
    const isWanted = rows.length < CALLS && (isOuter || counts[key] <= INNER_CALLS);
    const row = isWanted && { operation, given: given.map((each) => describe(each, { left: ARGUMENT_PARTS }, isOuter ? known : null)) };
    const watches = row && isOuter && given.map((each) => watchForChange([each]));
    if (row) rows.push(row);
    depth++;
    try {
      const result = callee(...given);
      if (watches) {
        Object.assign(row, { result: describe(result, { left: RESULT_PARTS }), changed: watches.map((hasChanged) => hasChanged()) });
        for (const each of [result, result?._0]) if (Object(each) === each && /^_M0TP\d/.test(each.constructor.name)) known.add(each);
      }
      return result;
    } finally {
      depth--;
    }
  };
  const attempt = (action, steps) => {
    [depth, counts, known, meter.left] = [0, {}, new WeakSet(), steps];
    try {
      return action();
    } catch {} // a test that ends early has still shown its first calls
  };
  for (const [file, tests] of Object.entries(programs)) {
    const text = `${read(file)}`.replace(/^function (_M0\w+)\(/gm, (head, name) =>
      name in functions ? `${head}...given) { return $meter.record(${functions[name]}, ${name}$, given); }\nfunction ${name}$(` : head,
    );
    const entry = attempt(() => load(text, { locations: {}, metered: true, quiet: true }, meter, [])(-1), startSteps);
    for (const test of entry ? tests : []) attempt(() => entry(test), STEPS);
  }
  return rows;
}

module.exports = { record };
