// Performs the search's operations in a wasm program, which holds the values. Its side is triage/search/on_wasm.py.
"use strict";
const { loadWasm } = require("./wasm.cjs");

const [CLEAR, READ, WRITE] = [-1, -2, -3];
const refuse = () => {
  throw { how: "refused" };
};

// Gives a function, each call of which starts the program anew.
function connect(bytes, job, { types, operations }, meter, reached) {
  let sent, received;
  const text = () => Buffer.from(Uint16Array.from(received).buffer).toString("utf16le");
  const raised = () => {
    throw { how: "raised", text: text() };
  };
  const search = { take: () => sent.pop(), give: (unit) => void received.push(unit), raised, refused: refuse };
  // A generated input gets nothing of the host.
  const confine = ({ proofmark, exception, spectest }) => {
    const allowed = { proofmark, exception, spectest, proofmark_search: search };
    return new Proxy({}, { get: (_, module) => new Proxy({}, { get: (_, name) => allowed[module]?.[name] ?? refuse }) });
  };

  return (mutant) => {
    const entry = loadWasm(bytes, { ...job, quiet: true }, meter, reached, confine)(mutant); // a load has one switch on at a time
    let count = 0;
    const command = (words) => (([sent, received] = [words.reverse(), []]), entry(job.test));
    const make = (type, words) => (command(words), { type, at: count++ });

    function hold(value, type) {
      const { name, item } = types[type];
      if (value.type !== undefined) return value;
      if (item !== null) return make(type, [READ, type, value.length, ...value.map((each) => hold(each, item).at)]);
      const bytes = name === "Bytes" ? value : ["String", "BigInt"].includes(name) && Buffer.from(`${value}`, "utf16le");
      return make(type, [READ, type, ...(bytes ? [bytes.length, ...bytes] : [value])]);
    }

    function perform(operation, given) {
      const { parameters, result } = operations[operation];
      parameters.forEach((type, at) => (given[at] = hold(given[at], type)));
      return make(result, [operation, given.length, ...given.map(({ at }) => at)]);
    }

    // Puts the text of each value in its place, for comparing. That of a literal stands bare, as a value on JS does.
    const written = ({ type, at }) => (command([WRITE, at]), types[type].name ? text() : [text()]);
    const settle = (run) => Object.assign(run, { value: written(run.value), given: run.given.map(written) });
    return { perform, settle, clear: () => ((count = 0), command([CLEAR])) };
  };
}

module.exports = { connect };
