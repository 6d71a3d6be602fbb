// Runs the trials in TMP/job.json and writes what happened to TMP/results.jsonl, apart from what the tests print.
// It judges nothing: where it stops a trial early, that only saves time.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { load } = require("./load.cjs");

const tmp = process.argv[2];
const job = JSON.parse(fs.readFileSync(path.join(tmp, "job.json"), "utf8"));
const results = fs.openSync(path.join(tmp, "results.jsonl"), "w");
const write = (row) => fs.writeFileSync(results, `${JSON.stringify(row)}\n`);
fs.writeFileSync(results, `${process.env.PROOFMARK_REQUEST}\n`);

const SNAPSHOT = "!@SNAPSHOT_TESTING ";
const MESSAGE_LENGTH = 4000;
const reached = new Uint8Array(job.probes);
const meter = { left: 0, entered: new Set(), values: {} };

// Null where `action` returns in the ordinary way.
function attempt(action, steps) {
  let end;
  meter.left = steps;
  try {
    const raised = action();
    end = raised ? { how: "raised", message: raised.slice(1, raised.startsWith(SNAPSHOT) ? undefined : MESSAGE_LENGTH) } : null;
  } catch (thrown) {
    end = { how: "threw", message: `${thrown?.code ?? thrown?.constructor?.name}: ${thrown?.message}`.slice(0, MESSAGE_LENGTH) };
  }
  return meter.left < 0 ? { how: "steps" } : end && { ...end, message: end.message.toWellFormed() };
}

// The kinds of thing that a value holds at any depth: arrays, functions, foreign objects, and fields other than a tuple's.
function partsOf(value) {
  const [parts, held] = [new Set(), new Set([value])];
  for (const each of held) {
    if (Object(each) !== each) continue;
    if (Array.isArray(each) || each instanceof Uint8Array) {
      parts.add(each === value ? "table" : "array");
      if (Array.isArray(each)) each.forEach((item) => held.add(item));
    } else if (/^(Object$|_M0)/.test(each.constructor?.name)) {
      if (each.constructor !== Object || !("_0" in each)) Object.keys(each).forEach((field) => parts.add(`.${field}`));
      Object.values(each).forEach((item) => held.add(item));
    } else parts.add(typeof each);
  }
  return [...parts];
}

function measure(trial, test, starting, steps, began) {
  const [ms, probes, entered] = [performance.now() - began, [], [...meter.entered]];
  const parts = Object.fromEntries(Object.entries(meter.values).map(([name, value]) => [name, partsOf(value)]));
  Object.assign(meter, { entered: new Set(), values: {} });
  reached.forEach((hit, probe) => hit && probes.push(probe));
  reached.fill(0);
  write({ type: "coverage", trial, test, starting, probes, steps: steps - meter.left, ms, entered, parts });
}

function run({ mutant, tests }, trial) {
  let suite, entry, ran = 0;
  for (const test of tests) {
    const { program, index, panics, steps, startSteps, ...place } = job.tests[test];
    if (place.suite !== suite) {
      suite = place.suite;
      const began = performance.now();
      const end = attempt(() => void (entry = programs[program](mutant)), startSteps);
      if (job.coverage) measure(trial, test, true, startSteps, began);
      if (end) {
        write({ type: "end", trial, test, starting: true, ...end });
        break;
      }
    }
    const began = performance.now();
    const end = attempt(() => entry(index), steps);
    ran++;
    if (job.coverage) measure(trial, test, false, steps, began);
    if (end || panics) write({ type: "end", trial, test, ...(end ?? { how: "returned" }) });
    const looksFailed = panics ? !end : end && !end.message?.startsWith(SNAPSHOT.slice(1));
    if (end?.how === "steps" || (looksFailed && !job.keepGoing)) break;
  }
  write({ type: "finished", trial, ran });
}

const programs = job.programs.map((file, n) => load(fs.readFileSync(path.join(tmp, file), "utf8"), job, meter, reached, job.watched?.[n]));
job.trials.forEach(run);
process.exit(0); // a timer or a handle that a test left open must not keep the process alive
