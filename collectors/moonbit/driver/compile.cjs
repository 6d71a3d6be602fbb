// Hosts the MoonBit compiler: makes the calls in {tmp}/job.json and writes one row for each to {tmp}/results.jsonl.
// Given ROOT and TMP it serves one request; given nothing, one for each line of its input.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { createHash } = require("node:crypto");
const v8 = require("node:v8");
const { Worker, isMainThread } = require("node:worker_threads");

// The compiler recurses once for each item of a literal and each arm of an `else if`. Only a new thread can choose its stack.
if (isMainThread) return new Worker(__filename, { argv: process.argv.slice(2), resourceLimits: { stackSizeMb: 512 } });

const [compilerFile, library, root, tmp] = process.argv.slice(2);
const OVERFLOW = /Stack_overflow|Maximum call stack/;
const KEPT_UNITS = 1000;
const HEAP_BEFORE_COLLECTING = 450 << 20;
const HEAP_BEFORE_RETIRING = 350 << 20; // what is left after collecting

// An instance lives for a second or two, too short to repay eager optimisation. Later versions of V8 have no such flag.
if (parseInt(process.versions.v8) < 12) v8.setFlagsFromString("--interrupt-budget=1500000");

const fromLibrary = (name) => fs.readFileSync(path.join(library, name));
const interfaces = fs
  .readdirSync(library, { recursive: true })
  .filter((name) => name.endsWith(".mi"))
  .sort()
  .map((name) => [path.dirname(name).replaceAll(path.sep, "/"), fromLibrary(name)]);
const [abort, core] = ["abort/abort.core", "core.core"].map(fromLibrary);
const newCompiler = require("./compiler.cjs")(compilerFile, root ? [] : [core, ...interfaces.map(([, data]) => data)]);
const digest = (data) => createHash("sha256").update(data).digest("hex");
let isWorn = false;

// The compiler keeps diagnostics and settings from one call to the next, so each call gets an instance of its own.
function compiler() {
  if (process.memoryUsage().heapUsed > HEAP_BEFORE_COLLECTING) {
    gc();
    isWorn = process.memoryUsage().heapUsed > HEAP_BEFORE_RETIRING;
  }
  return newCompiler();
}

// The warm workers of one run share their working folder. What one has compiled, the others find there.
function shared(key, make) {
  if (root) return make();
  try {
    return v8.deserialize(fs.readFileSync(key));
  } catch {
    const [made, draft, kept] = [make(), `${key}.${process.pid}`, fs.readdirSync(".").filter((name) => name.length === key.length)];
    if (kept.length > KEPT_UNITS) kept.forEach((name) => fs.rmSync(name, { force: true }));
    fs.writeFileSync(draft, v8.serialize(made));
    fs.renameSync(draft, key);
    return made;
  }
}

function compile(call, folders, units) {
  const mbtFiles = call.files.map(([name, folder, file]) => [name, fs.readFileSync(path.join(folders[folder], file), "utf8")]);
  // The compiler sees only the interfaces of other packages, so an edit within a body leaves their dependents as they are.
  const key = digest(JSON.stringify([library, call, mbtFiles, call.uses.map((name) => units[name].interfaceDigest)]));
  const unit = (units[call.package] = shared(key, () => {
    const built = compiler()[call.type]({
      mbtFiles,
      miFiles: Object.entries(call.imports).map(([alias, name]) => [`${name}.mi:${alias}`, units[name].mi]),
      indirectImportMiFiles: call.uses
        .filter((name) => !Object.values(call.imports).includes(name))
        .map((name) => [`${name}.mi:${name}`, units[name].mi]),
      stdMiFiles: interfaces.map(([name, data]) => [`/lib/core/${name}:${call.library[name] ?? name}`, data]),
      pkg: call.package,
      pkgSources: [`${call.package}:${call.directory}`],
      ...{ target: call.target, isMain: false, errorFormat: "json", enableValueTracing: false, noOpt: true },
    });
    const diagnostics = built.diagnostics.map((text) => ({ ...JSON.parse(text), context: undefined }));
    return { ...built, diagnostics, interfaceDigest: digest(built.mi ?? "") };
  }));
  return { diagnostics: unit.diagnostics, ok: call.type === "check" ? unit.diagnostics.every(({ level }) => level !== "error") : !!unit.core };
}

// Which of the call's files overflows the stack by itself, if one does.
function tooDeep(call, folders, units) {
  return call.files?.find((file) => {
    try {
      compile({ ...call, files: [file] }, folders, { ...units });
    } catch (thrown) {
      return OVERFLOW.test(String(thrown));
    }
  })?.[0];
}

function link(call, folders, units) {
  const defaults = call.uses.includes("moonbitlang/core/abort") ? [core] : [abort, core];
  const { result } = compiler().linkCore({
    coreFiles: [...defaults, ...call.uses.map((name) => units[name].core)],
    main: call.package,
    exportedFunctions: [call.entry],
    debug: call.target === "wasm", // keeps the names of functions
    ...{ target: call.target, outputFormat: "wasm", testMode: true, noOpt: true },
    ...{ pkgSources: [], sources: {}, sourceMap: false, stopOnMain: false },
  });
  fs.writeFileSync(path.join(folders.tmp, call.output), result);
  return { ok: true };
}

function serve({ request, ...folders }) {
  const write = (line) => fs.appendFileSync(path.join(folders.tmp, "results.jsonl"), `${line}\n`);
  const units = {};
  write(request);
  for (const call of JSON.parse(fs.readFileSync(path.join(folders.tmp, "job.json"), "utf8"))) {
    let row;
    try {
      row = (call.type === "link" ? link : compile)(call, folders, units);
    } catch (thrown) {
      row = { ok: false, thrown: String(thrown).slice(0, 2000) };
      if (OVERFLOW.test(row.thrown)) row.overflow = tooDeep(call, folders, units) ?? "";
    }
    write(JSON.stringify(row));
    if (!row.ok) return;
  }
}

if (root) {
  serve({ root, tmp, request: process.env.PROOFMARK_REQUEST });
} else {
  require("node:readline")
    .createInterface({ input: fs.createReadStream("", { fd: 0 }) })
    .on("line", (line) => {
      const message = JSON.parse(line);
      serve(message);
      fs.writeSync(1, `\ndone ${message.request}${isWorn ? " retire" : ""}\n`);
    });
}
