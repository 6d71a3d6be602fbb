// Loads the MoonBit compiler. Gives a function, each call of which makes a new instance of it.
"use strict";
const fs = require("node:fs");

// It repeats its diagnostics on stderr, and fails if they come faster than that pipe is read. So they go nowhere.
const writeSync = (file, data, offset, length, ...more) => (file === 2 ? length : fs.writeSync(file, data, offset, length, ...more));
const requireQuietly = (name) => (/^(node:)?fs$/.test(name) ? { ...fs, writeSync } : require(name));

module.exports = (file) => {
  // This build of it stores whole numbers as integers in a .core file, and so would turn the literal -0.0 into 0.0.
  const text = fs.readFileSync(file, "utf8").replace("else if(a!=(a|0)){", "else if(a!=(a|0)||Object.is(a,-0)){");
  const start = require("node:vm").compileFunction(text, ["module", "require"]);
  return () => {
    const module = { exports: {} };
    start(module, requireQuietly);
    process.removeAllListeners("uncaughtException"); // each instance adds one, which would keep all of it in memory
    return module.exports;
  };
};
