// Evaluates terms in TMP/program.js, or TMP/program.wasm, for the searcher, which chooses them and judges the answers.
// Each line of input is [mutant, terms, steps], and gets a line with a row for each term. "record" gets the tests' calls.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { load } = require("./load.cjs");
const { record } = require("./record.cjs");

const [LIST, BIG, BYTES, REAL, TWIN] = [-2, -3, -4, -5, -2];
const tmp = process.argv[2]; // loading a program of moon's replaces the arguments
const read = (name) => fs.readFileSync(path.join(tmp, name));
const { evaluator: job, recording, ...tables } = JSON.parse(read("job.json"));
const MOST_VALUES = 1000;
const newTrail = () => ({ branches: new Set(), path: 0, values: [], compared: new Map() });
let trail = newTrail(); // of the latest run on JS. search/metering.py has the calls that make it.
const meter = {
  left: 0,
  turns: Infinity,
  took: (branch) => (trail.branches.add(branch), (trail.path = (Math.imul(trail.path, 31) + branch) | 0)),
  gave: (value) => trail.values.length < MOST_VALUES && trail.values.push(value),
  compared(place, right) {
    if (typeof right !== "number" && typeof right !== "bigint") return;
    const [pair, before] = [[Number(meter.operand), Number(right)], trail.compared.get(place)];
    if (Math.abs(pair[0] - pair[1]) < (before ? Math.abs(before[0] - before[1]) : 2 ** 53)) trail.compared.set(place, pair);
  },
};
const reachedOnJs = new Uint8Array(job.js.probes);
const reached = job.wasm ? new Uint8Array(job.wasm.probes) : reachedOnJs;
const program = load(`${read("program.js")}`, { locations: {}, metered: true, quiet: true }, meter, reachedOnJs);
const startWasm = job.wasm && require("./remote.cjs").connect(read("program.wasm"), job.wasm, tables, meter, reached);
Error.stackTraceLimit = job.wasm ? 3 : 0; // most of a panic's cost; wasm.cjs knows a trap in the allocator by it

function start(mutant) {
  reached.fill(0);
  Object.assign(meter, { left: job.startSteps, hashSeed: Number(mutant === TWIN) });
  program(job.wasm?.guides[mutant] ?? mutant)(job.js.test); // which hands over `perform`
  const version = { mutant, js: { perform: meter.perform }, wasm: startWasm && startWasm(mutant) };
  return { ...version, isAlwaysReached: mutant === TWIN || reached[mutant] === 1 };
}

function evaluate(term, run) {
  if (!Array.isArray(term)) return term;
  const [operation, keep] = term;
  if (operation === BIG) return BigInt(term[1]);
  if (operation === BYTES) return new Uint8Array(Buffer.from(term[1], "latin1"));
  if (operation === REAL) return term[2] ? Math.fround(term[1]) : Number(term[1]);
  const given = [];
  for (let at = 2; at < term.length; at++) given.push(evaluate(term[at], run));
  if (operation === LIST) return given;
  run.calls++;
  const result = run.perform(operation, (run.given = given));
  return keep < 0 ? result : given[keep];
}

const short = (value) => (typeof value !== "object" && `${value}`.length <= job.longestText && `${value}`.isWellFormed() ? `${value}` : null);

function attemptOn({ perform, settle }, term) {
  const run = { perform, calls: 0, given: [], value: null, end: null };
  meter.left = job.steps;
  try {
    run.value = evaluate(term, run);
    settle?.(run);
    run.end = ["returned", typeof run.value === "function" ? null : short(run.value), run.calls];
  } catch (thrown) {
    const isLimit = meter.left < 0 || (thrown instanceof RangeError && !/zero/.test(thrown.message));
    const isUndefined = thrown instanceof TypeError || /memory access/.test(thrown.message);
    const how = isLimit ? "endless" : (thrown.how ?? (isUndefined ? "undefined" : "panicked"));
    run.end = [how, short(thrown.text ?? ""), run.calls];
  }
  return { ...run, steps: job.steps - Math.max(meter.left, 0) };
}

// Only JS counts every step, so wasm gets what has ended there. An end on JS is passed on only where it shows nothing.
function attempt(version, term) {
  trail = newTrail();
  const onJs = { ...attemptOn(version.js, term), trail };
  if (!version.wasm || ["endless", "refused"].includes(onJs.end[0])) return onJs;
  version.wasm.clear();
  const run = attemptOn(version.wasm, term);
  if (["endless", "undefined"].includes(run.end[0])) {
    meter.left = job.startSteps;
    version.wasm = startWasm(version.mutant); // its memory may be spoilt
  }
  return { ...run, steps: onJs.steps, trail: onJs.trail };
}

function isSame(one, other, seen) {
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return Object.is(one, other) || typeof one === "function";
  if (seen.has(one)) return true;
  seen.add(one);
  if (one.$tag !== other.$tag || one.length !== other.length) return false;
  if (one.every) return one.every((item, at) => isSame(item, other[at], seen));
  return Object.keys(one).every((key) => isSame(one[key], other[key], seen));
}

// Null if two runs were alike at the mutant's place and in their path. Else the first two values that differ there, if short.
function inside(ours, theirs) {
  const at = ours.values.findIndex((value, at) => at < theirs.values.length && !isSame(value, theirs.values[at], new Set()));
  const texts = at < 0 ? [null] : [ours, theirs].map(({ values }) => short(values[at]));
  return at < 0 && ours.path === theirs.path ? null : texts.includes(null) ? [] : texts;
}

function observe(version, term) {
  reached[version.mutant] = 0;
  const mutated = attempt(version, term);
  const row = [mutated.steps, [...mutated.trail.branches], mutated.end];
  if (!version.isAlwaysReached && !reached[version.mutant]) return [...row, null, [], null, []];
  const pristine = attempt(original, term);
  const [ours, theirs] = [pristine, mutated].map((run) => [run.value, ...run.given]);
  const returned = pristine.end[0] === "returned" && mutated.end[0] === "returned";
  const differing = returned ? [...ours.keys()].filter((at) => !isSame(ours[at], theirs[at], new Set())) : [];
  const compared = [...new Map([...mutated.trail.compared, ...pristine.trail.compared])];
  return [...row, pristine.end, differing.map((at) => at - 1), inside(pristine.trail, mutated.trail), compared];
}

function answer(request) {
  if (request === "record") return record(recording, read, job.startSteps);
  const [mutant, terms, steps] = request;
  const version = [original, twin, latest].find((each) => each.mutant === mutant) ?? (latest = start(mutant));
  [job.steps, meter.site] = [steps, job.wasm?.guides[mutant] ?? mutant];
  return terms.map((term) => observe(version, term));
}

const [original, twin] = [start(-1), start(TWIN)];
let latest = original;
require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => process.stdout.write(`${JSON.stringify(answer(JSON.parse(line)))}\n`))
  .on("close", () => process.exit(0));
