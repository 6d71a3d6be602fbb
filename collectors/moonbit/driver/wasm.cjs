// Hosts a program that was linked for wasm, with the imports that moon's own runner gives to the standard library.
"use strict";
const fs = require("node:fs");

const EXPORTS = 7; // the number of that section
const tag = new WebAssembly.Tag({ parameters: [] });
const list = () => [];
const append = (items, item) => void items.push(item);
const reader = (items) => ({ items, at: 0 });
const next = (end) => (from) => from.items[from.at++] ?? end;
const text = (units) => Buffer.from(Uint16Array.from(units).buffer).toString("utf16le");
const left = {}; // by the latest operation on files

// An operation that fails gives -1. One that is denied ends the test instead, so that no test passes or fails by it.
const fallible = (failed, operation) => (file, ...more) => {
  try {
    return Number(operation(file, ...more) ?? 0);
  } catch (error) {
    if (error.code === "ERR_ACCESS_DENIED") throw error;
    const reason = require("node:util").getSystemErrorMap().get(error.errno)?.[1].replace(/^./, (first) => first.toUpperCase());
    left.error = `${failed}${file}: ${reason} (os error ${-error.errno})`;
    return -1;
  }
};

const files = {
  ...{ begin_create_string: list, string_append_char: append, finish_create_string: text },
  ...{ begin_create_byte_array: list, byte_array_append_byte: append, finish_create_byte_array: (items) => Uint8Array.from(items) },
  ...{ begin_read_string: (value) => reader(value.split("").map((unit) => unit.charCodeAt())), string_read_char: next(-1) },
  ...{ begin_read_byte_array: reader, byte_array_read_byte: next(-1) },
  ...{ begin_read_string_array: reader, string_array_read_string: next("ffi_end_of_/string_array") },
  ...{ finish_read_string() {}, finish_read_byte_array() {}, finish_read_string_array() {} },
  ...{ get_error_message: () => left.error, get_file_content: () => left.content, get_dir_files: () => left.names },
  ...{ args_get: () => process.argv.slice(1, 2), current_dir: () => process.cwd(), path_exists: fs.existsSync },
  ...{ get_env_var: (name) => process.env[name] ?? "", get_env_var_exists: (name) => name in process.env },
  ...{ set_env_var: (name, value) => void (process.env[name] = value), unset_env_var: (name) => void delete process.env[name] },
  get_env_vars: () => Object.entries(process.env).flat(),
  read_file_to_bytes_new: fallible("Failed to read file ", (file) => void (left.content = fs.readFileSync(file))),
  write_bytes_to_file_new: fallible("Failed to write file ", fs.writeFileSync),
  create_dir_new: fallible("Failed to create directory ", (folder) => void fs.mkdirSync(folder, { recursive: true })),
  read_dir_new: fallible("Failed to read directory ", (folder) => void (left.names = fs.readdirSync(folder))),
  is_file_new: fallible("", (file) => fs.statSync(file).isFile()),
  is_dir_new: fallible("", (file) => fs.statSync(file).isDirectory()),
  remove_file_new: fallible("Failed to remove file ", fs.unlinkSync),
  remove_dir_new: fallible("Failed to remove directory ", (folder) => (fs.readdirSync(folder), fs.rmSync(folder, { recursive: true }))),
};

// The linker exports only the entry point, but an import that fills a buffer needs the memory too.
function withMemory(bytes) {
  let at = 8;
  while (bytes[at] !== EXPORTS) {
    let size = 0;
    for (let shift = 0; shift === 0 || bytes[at] > 127; shift += 7) size |= (bytes[++at] & 127) << shift;
    at += size + 1;
  }
  const memory = [6, ...Buffer.from("memory"), 2, 0];
  const end = at + 2 + bytes[at + 1]; // one short name: its size and its count take a byte each
  const section = [EXPORTS, bytes[at + 1] + memory.length, 2, ...bytes.subarray(at + 3, end), ...memory];
  return Buffer.concat([bytes.subarray(0, at), Buffer.from(section), bytes.subarray(end)]);
}

// Gives a function, each call of which starts the program anew and returns its entry point.
// `confine` may change the imports.
function loadWasm(bytes, job, meter, reached, confine = (host) => host) {
  const module = new WebAssembly.Module(withMemory(bytes));
  const passes = new Float64Array(job.probes); // a test's steps are its passes through the switch that it passes most
  let active, exports, spelt, most;
  const printed = [];
  const host = {
    proofmark: {
      spell: (unit) => void spelt.push(unit),
      on(number) {
        reached[number] = 1;
        if (++passes[number] > most && (most++, --meter.left < 0)) throw meter;
        return number === active;
      },
    },
    exception: {
      tag,
      throw() {
        throw new Error("panic");
      },
    },
    spectest: { print_char: (code) => void (job.quiet || (code === 10 ? console.log(printed.splice(0).join("")) : printed.push(String.fromCodePoint(code)))) },
    __moonbit_fs_unstable: files,
    __moonbit_sys_unstable: { exit: process.exit, is_windows: () => process.platform === "win32" },
    __moonbit_time_unstable: {
      ...{ now: () => BigInt(Date.now()), instant_now: () => performance.now() },
      instant_elapsed_as_secs_f64: (since) => (performance.now() - since) / 1000,
    },
    wasi_snapshot_preview1: {
      proc_exit: process.exit,
      random_get: (at, length) => (require("node:crypto").randomFillSync(new Uint8Array(exports.memory.buffer, at, length)), 0),
    },
  };
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    (host[from] ??= {})[name] ??= () => {
      throw Object.assign(new Error(`the embedded toolchain has no import ${from} ${name}`), { code: "ERR_ACCESS_DENIED" });
    };
  }
  const imports = confine(host, () => exports);

  function call(action) {
    passes.fill(0);
    [most, spelt] = [0, []];
    try {
      action();
    } catch (thrown) {
      // The allocator traps where memory cannot grow, which is a limit and not the test's own panic.
      throw /\n\s+at (tlsf\/|moonbit\.(gc\.)?malloc)/.test(thrown.stack) ? new RangeError("Array buffer allocation failed") : thrown;
    }
    return text(spelt);
  }
  return (mutant) => {
    active = mutant;
    call(() => (exports = new WebAssembly.Instance(module, imports).exports));
    const entry = Object.values(exports)[0];
    return (index) => call(() => entry(index));
  };
}

module.exports = { loadWasm };
