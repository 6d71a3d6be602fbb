// Runs the stand-in's wasm programs, from moonrun's command line or from that of a native test program.
"use strict";
const fs = require("node:fs");
const { loadWasm } = require("../../../collectors/moonbit/driver/wasm.cjs");

function say(row) {
  console.log(`----- BEGIN MOON TEST RESULT -----\n${JSON.stringify(row).replace(/(?<!\\)\\u00(..)/g, "\\u{$1}")}\n----- END MOON TEST RESULT -----`);
}

function run(bytes, ranges, isNative) {
  const table = JSON.parse(Buffer.from(WebAssembly.Module.customSections(new WebAssembly.Module(bytes), "tests")[0]));
  const entry = loadWasm(bytes, { probes: 0 }, {}, [])();

  function messageOf(file, index) {
    const [number, , panics] = table[[file, index]] ?? [];
    if (number === undefined || (panics && isNative)) return "skipped test";
    say({ type: "start", file, index });
    try {
      return entry(number).slice(1);
    } catch (thrown) {
      return isNative ? process.exit(134) : thrown.stack;
    }
  }

  for (const [file, start, end] of ranges) {
    for (let index = Number(start); index < end; index++) say({ type: "result", file, index, message: messageOf(file, index) });
  }
}

function moonrun() {
  const [option, json, file] = process.argv.slice(2);
  if (option !== "--test-args") return console.log("moonrun 0.1.20260920 (stand-in)");
  const ranges = JSON.parse(json).file_and_index.flatMap(([name, each]) => each.map(({ start, end }) => [name, start, end]));
  run(fs.readFileSync(file), ranges, false);
}

const executable = (hex) => run(Buffer.from(hex, "hex"), process.argv[2].split("/").map((range) => /(.*):(\d+)-(\d+)/.exec(range).slice(1)), true);

module.exports = { executable, moonrun };
