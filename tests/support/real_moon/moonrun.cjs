// moonrun's command line on Node. It gives a program printing, the environment and the name of the test to run; any other import traps.
"use strict";
const fs = require("node:fs");
const { values, positionals } = require("node:util").parseArgs({
  options: { version: { type: "boolean" }, "test-args": { type: "string" } },
  allowPositionals: true,
});

function instantiate(file) {
  const tag = new WebAssembly.Tag({ parameters: [] });
  let line = "";
  const known = {
    "exception tag": tag,
    "exception throw": () => {
      throw new WebAssembly.Exception(tag, [], { traceStack: true });
    },
    "spectest print_char": (unit) => (unit === 10 ? (console.log(line), (line = "")) : (line += String.fromCodePoint(unit))),
    "__moonbit_fs_unstable begin_read_string": (text) => ({ text, at: 0 }),
    "__moonbit_fs_unstable string_read_char": (reader) => (reader.at < reader.text.length ? reader.text.charCodeAt(reader.at++) : -1),
    "__moonbit_fs_unstable finish_read_string": () => {},
    "__moonbit_fs_unstable begin_create_string": () => [],
    "__moonbit_fs_unstable string_append_char": (units, unit) => void units.push(unit),
    "__moonbit_fs_unstable finish_create_string": (units) => String.fromCharCode(...units),
    "__moonbit_fs_unstable get_env_var_exists": (name) => name in process.env,
    "__moonbit_fs_unstable get_env_var": (name) => process.env[name],
    "__moonbit_fs_unstable set_env_var": (name, value) => void (process.env[name] = value),
  };
  const program = new WebAssembly.Module(fs.readFileSync(file));
  const imports = {};
  for (const { module, name } of WebAssembly.Module.imports(program)) {
    (imports[module] ??= {})[name] = known[`${module} ${name}`] ?? (() => {
      throw new Error(`this moonrun has no ${module}.${name}`);
    });
  }
  return new WebAssembly.Instance(program, imports).exports;
}

function runTests(program, { file_and_index }) {
  for (const [file, ranges] of file_and_index) {
    for (const { start, end } of ranges) {
      for (let index = start; index < end; index++) {
        try {
          program.moonbit_test_driver_internal_execute(file, index);
        } catch (thrown) {
          const row = JSON.stringify({ type: "result", file, index, message: String(thrown.stack ?? thrown) });
          console.log(`----- BEGIN MOON TEST RESULT -----\n${row}\n----- END MOON TEST RESULT -----`);
        }
      }
    }
  }
  program.moonbit_test_driver_finish();
}

if (values.version) console.log(`moonrun on Node ${process.version}`);
else if (values["test-args"]) runTests(instantiate(positionals[0]), JSON.parse(values["test-args"]));
else instantiate(positionals[0])._start();
