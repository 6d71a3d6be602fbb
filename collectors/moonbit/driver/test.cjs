// Runs the trials in TMP/job.json and writes what happened to TMP/results.jsonl, apart from what the tests print.
// It judges nothing: where it stops a trial early, that only saves time.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { dropTimers, runTimers } = require("./clock.cjs");
const { ALIKE, load } = require("./load.cjs");
const { apart, asItIsNow, isMoons } = require("./moon.cjs");
const { partsOf, watchForChange } = require("./values.cjs");
const { loadWasm } = require("./wasm.cjs");

const tmp = process.argv[2];
const job = JSON.parse(fs.readFileSync(path.join(tmp, "job.json"), "utf8"));
const results = fs.openSync(path.join(tmp, "results.jsonl"), "w");
const write = (row) => fs.writeFileSync(results, `${JSON.stringify(row)}\n`);
fs.writeFileSync(results, `${process.env.PROOFMARK_REQUEST}\n`);

const SNAPSHOT = "!@SNAPSHOT_TESTING ";
const MAY_HALT = /^(RangeError: (Maximum|Invalid string length|Array buffer)|ERR_ACCESS_DENIED)/;
const MESSAGE_LENGTH = 4000;
const reached = new Uint8Array(job.probes);
const meter = { left: 0, turns: 0, entered: new Set(), values: {} };

// An entry point gives "", or "!" and what the test raised. One of moon's may also say by itself how the test ended.
function returned(raised) {
  if (typeof raised !== "string") return raised ?? null;
  return raised ? { how: "raised", message: raised.slice(1, raised.startsWith(SNAPSHOT) ? undefined : MESSAGE_LENGTH) } : null;
}

const aborted = (how, thrown) => ({ how, message: `${thrown?.code ?? thrown?.constructor?.name}: ${thrown?.message}`.slice(0, MESSAGE_LENGTH) });
const metered = (end) => (meter.left < 0 ? { how: "steps" } : end && { ...end, message: end.message.toWellFormed() });

// Null where `action` returns in the ordinary way.
function attempt(action, steps) {
  meter.left = steps;
  try {
    return metered(returned(action()));
  } catch (thrown) {
    return metered(aborted("threw", thrown));
  }
}

// The same for an async test. As under moon, a panic there ends the program, and so does a wait that nothing can end.
async function attemptAsync(action, steps) {
  let end, wake;
  const finish = (how) => void (end === undefined && (end = how), wake?.());
  const die = (thrown) => finish(aborted("died", thrown));
  Object.assign(meter, { left: steps, settle: (raised) => finish(returned(raised)) });
  try {
    const early = action();
    if (early?.isThrown) finish(early);
    runTimers(() => end !== undefined);
  } catch (thrown) {
    die(thrown);
  }
  process.on("uncaughtException", die).on("beforeExit", () => die(new Error("it waits for something that never comes")));
  if (end === undefined) await new Promise((resolve) => (wake = resolve));
  process.off("uncaughtException", die).removeAllListeners("beforeExit");
  return metered(end);
}

let unchanged = new Map(); // in a coverage run: by name, the top-level values that are still as they started

function measure(trial, test, starting, steps, began) {
  const [ms, probes, entered, values] = [performance.now() - began, [], [...meter.entered], Object.entries(meter.values)];
  const parts = Object.fromEntries(values.map(([name, value]) => [name, partsOf(value)]));
  if (starting) unchanged = new Map(values.map(([name, value]) => [name, watchForChange([value])]));
  const changed = starting || !entered.length ? [] : [...unchanged.keys()].filter((name) => unchanged.get(name)());
  changed.forEach((name) => unchanged.delete(name));
  Object.assign(meter, { entered: new Set(), values: {} });
  reached.forEach((hit, probe) => hit && probes.push(probe));
  const alike = probes.filter((probe) => reached[probe] === ALIKE);
  reached.fill(0);
  write({ type: "coverage", trial, test, starting, probes, steps: steps - meter.left, turns: meter.turns, ms, entered, parts, changed, alike });
}

async function run({ mutant, tests }, trial) {
  let suite, unstarted, program, hasChanged, disturbed, ran = 0;
  for (const test of tests) {
    const place = job.tests[test], { panics, steps, startSteps } = place;
    if (place.suite === unstarted) continue;
    if (place.suite !== suite) {
      program?.stop();
      [suite, program] = [place.suite, programs[place.program]];
      const began = performance.now();
      meter.turns = job.coverage ? 0 : startSteps;
      const end = await program.start(mutant, () => tests.map((each) => job.tests[each]).filter((each) => each.suite === suite), startSteps);
      if (job.coverage) measure(trial, test, true, startSteps, began);
      if (end) {
        write({ type: "end", trial, test, starting: true, ...end });
        if (!job.pastHalts) break;
        [suite, unstarted] = [undefined, suite];
        continue;
      }
      hasChanged = watchForChange((job.still?.[suite] ?? []).map((name) => meter.values[name]));
    }
    const began = performance.now();
    meter.turns = job.coverage ? 0 : place.turns;
    const end = await program.run(place);
    ran++;
    if (job.coverage) measure(trial, test, false, steps, began);
    if (end || panics) write({ type: "end", trial, test, ...(end ?? { how: "returned" }) });
    const looksFailed = panics ? !end : end && !end.message?.startsWith(SNAPSHOT.slice(1));
    const hasHalted = end?.how === "steps" || end?.how === "died";
    if (job.pastHalts && (hasHalted || (end?.how === "threw" && MAY_HALT.test(end.message)))) suite = undefined;
    else if (hasHalted || (looksFailed && !job.keepGoing)) break;
    else if ((disturbed = hasChanged() || undefined)) break;
  }
  program?.stop();
  // The tests were chosen and ordered for values that stay as they are. Without its last test, the trial is no pass.
  write({ type: "finished", trial, ran: disturbed ? ran - 1 : ran, disturbed });
}

function programAt(name, n) {
  const file = path.join(tmp, name);
  if (job.apart) return apart(file, job, meter, reached, (result) => metered(returned(result)));
  const linked = fs.readFileSync(file);
  const start = name.endsWith(".wasm") ? loadWasm(linked, job, meter, reached) : load(`${linked}`, job, meter, reached, job.watched?.[n], job.ownClock[n], job.compared?.[n]);
  const restoreHost = isMoons(linked) && asItIsNow();
  let entry;
  return {
    start: (mutant, _, steps) => attempt(() => void (entry = start(mutant)), steps),
    run: ({ index, isAsync, steps }) => (isAsync ? attemptAsync : attempt)(() => entry(index), steps),
    stop: () => (dropTimers(), restoreHost && restoreHost()),
  };
}

const programs = job.programs.map(programAt);
(async () => {
  for (const [number, trial] of job.trials.entries()) await run(trial, number);
  process.exit(0); // a timer or a handle that a test left open must not keep the process alive
})();
