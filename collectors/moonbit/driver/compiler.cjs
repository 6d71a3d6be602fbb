// Loads the MoonBit compiler. Gives a function, each call of which makes a new instance of it.
"use strict";

module.exports = (file) => {
  // This build of it stores whole numbers as integers in a .core file, and so would turn the literal -0.0 into 0.0.
  const text = require("node:fs").readFileSync(file, "utf8").replace("else if(a!=(a|0)){", "else if(a!=(a|0)||Object.is(a,-0)){");
  const start = require("node:vm").compileFunction(text, ["module", "require"]);
  return () => {
    const module = { exports: {} };
    start(module, require);
    process.removeAllListeners("uncaughtException"); // each instance adds one, which would keep all of it in memory
    return module.exports;
  };
};
