// Speaks with a test program that moon built. That has moon's own test driver in it, which prints each result as a row.
"use strict";
const fs = require("node:fs");

const [BEGIN, END] = ["BEGIN", "END"].map((word) => `----- ${word} MOON TEST RESULT -----`);
const NO_RESULT = { how: "died", message: "moon's test driver gave no result" };
const ENTRY = "moonbit_test_driver_internal_execute";
const STACK = /^(\w*Error\b.*|.*WebAssembly\.Exception.*)\n\s+at /;
const EXHAUSTED = /RangeError: (?:Maximum|Invalid string length|Array buffer).*|(call stack exhausted)/; // as in `moon test`'s rows

// MoonBit writes a control character as \u{1b}, which is not JSON.
const asJson = (row) => row.replace(/\\(?:u\{(\w+)\}|.)/g, (all, code) => (code ? JSON.stringify(String.fromCodePoint(`0x${code}`)).slice(1, -1) : all));

// The embedded toolchain's programs export an entry point of Proofmark's own.
const isMoons = (linked) => linked.includes(ENTRY) && !/^export \{ \S+ as proofmark_\w+ \}$/m.test(linked);

// Sorts a program's lines into its driver's rows and all else. A test may have left a line open before a row.
function reader(onRow, onText) {
  let isRow = false;
  return (line, ...more) => {
    const isAfterBegin = isRow; // a row is one line, and its program may be ended before the next is read
    isRow = !isAfterBegin && line?.endsWith?.(BEGIN);
    if (isAfterBegin) onRow(JSON.parse(asJson(line)));
    else if (!isRow && line !== END) onText(line, ...more);
  };
}

// A row's message is empty for a pass, a stack for a panic, and else what the test raised.
function resultOf({ message }) {
  if (message === "skipped test") return NO_RESULT;
  const [limit, inOtherWords] = EXHAUSTED.exec(message) ?? [];
  if (limit) return { how: "threw", message: inOtherWords ? "RangeError: Maximum call stack size exceeded" : limit };
  return STACK.test(message) ? { how: "threw", message: message.split("\n")[0] } : message && `!${message}`;
}

// For a program on js, which runs in this process: its console, and what makes an entry point of its exports.
function hosted(output, meter) {
  let result;
  const log = reader((row) => row.type === "result" && ((result = resultOf(row)), meter.settle?.(result)), output.log);
  process.argv[2] = '{"file_and_index":[]}'; // the tests that it runs by itself as it starts
  const $entry = (exports) => (place) => {
    result = NO_RESULT;
    try {
      exports[ENTRY]([place]);
    } catch (thrown) {
      return { how: "died", message: `${thrown?.stack ?? thrown}`.split("\n")[0], isThrown: true };
    }
    return result;
  };
  return { console: { ...output, log }, $entry, __dirname: process.cwd(), __filename: `${process.cwd()}/test.js` };
}

// Under moon each program has a process to itself. This gives a function that takes back what one has left in ours.
function asItIsNow() {
  const [env, globals, folder] = [{ ...process.env }, new Set(Reflect.ownKeys(globalThis)), process.cwd()];
  return () => {
    for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
    for (const name of Reflect.ownKeys(globalThis)) if (!globals.has(name)) Reflect.deleteProperty(globalThis, name);
    Object.assign(process.env, env);
    process.chdir(folder);
  };
}

// Adjacent tests share a range, since one argument may only be so long.
function rangesOf(places) {
  const ranges = [];
  for (const { index: [name, number] } of places) {
    const [lastName, [last] = []] = ranges.at(-1) ?? [];
    if (lastName === name && last.end === number) last.end++;
    else ranges.push([name, [{ start: number, end: number + 1 }]]);
  }
  return ranges;
}

// A program of any other target is a process of its own, which is told its switch and prints how often it passes each.
function apart(file, job, meter, reached, ending) {
  fs.chmodSync(file, 0o755);
  let child, lines, results, hasStarted, most, allowed;

  function launch(mutant, places) {
    child?.kill("SIGKILL");
    const ranges = rangesOf(places);
    const [program, ...words] = process.env.MOONRUN
      ? [process.env.MOONRUN, "--test-args", JSON.stringify({ package: "", file_and_index: ranges }), file, "--"]
      : [file, ranges.map(([name, [{ start, end }]]) => `${name}:${start}-${end}`).join("/")];
    const env = { ...process.env, PROOFMARK_SWITCH: mutant < 0 ? "" : "x".repeat(mutant) };
    child = require("node:child_process").spawn(program, words, { env, stdio: ["ignore", "pipe", "inherit"] });
    lines = require("node:readline").createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    [results, hasStarted, most, allowed] = [new Map(), false, 0, 0];
  }

  const seen = new Set(); // a switch tells only of its first pass, so a later test is taken to pass it too
  const take = reader(
    (row) => ((hasStarted = true), row.type === "result" && results.set(`${[row.file, row.index]}`, resultOf(row))),
    (line) => {
      const [, probe, passes] = /@proofmark (\d+) (\d+)$/.exec(line) ?? [];
      if (!probe) return job.quiet || console.log(line);
      most = Math.max(most, passes);
      seen.add(probe);
    },
  );

  async function until(isThere, steps) {
    allowed += steps;
    for (let line; !isThere() && most <= allowed && !(line = await lines.next()).done; ) take(line.value);
    seen.forEach((probe) => (reached[probe] = 1));
    meter.left = isThere() ? Math.max(steps - 2 * most, 0) : allowed - most;
  }

  let active, isEachAlone;
  return {
    async start(mutant, placesOfSuite, steps) {
      const places = placesOfSuite();
      [active, isEachAlone] = [mutant, job.coverage && places[0].isStateless];
      seen.clear();
      launch(mutant, isEachAlone ? places.slice(0, 1) : places);
      await until(() => hasStarted, steps);
      return ending(hasStarted ? "" : NO_RESULT);
    },
    async run(place) {
      if (isEachAlone) (seen.clear(), launch(active, [place]));
      await until(() => results.has(`${place.index}`), place.steps);
      const result = results.get(`${place.index}`) ?? NO_RESULT;
      // On a native target a panic would end the process, so moon passes over the tests that expect one.
      const isPassedOver = results.has(`${place.index}`) && result === NO_RESULT && place.panics && !process.env.MOONRUN;
      return ending(isPassedOver ? "!" : result);
    },
    stop: () => child?.kill("SIGKILL"),
  };
}

module.exports = { apart, asItIsNow, hosted, isMoons };
