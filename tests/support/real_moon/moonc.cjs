// moonc's command line over the embedded compiler, so that the real moon can drive it.
// It takes nothing from Proofmark's own reading of a module: moon chooses the files, and the compiler finds the tests.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const COMPILER = path.join(__dirname, "moonc-web.cjs");
const CODE_CACHE = `${COMPILER}.cache`;
const FLAGS = new Set(
  `-g -O0 -source-map -no-mi -test-mode -blackbox-test -whitebox-test -include-doctests -json -virtual -impl-virtual -no-dts
   -wasi -is-main -ignore-import-declaration`.split(/\s+/),
);
const OPTIONS = new Set(
  `-o -i -w -pkg -pkg-type -pkg-sources -std-path -target -doctest-only -error-format -workspace-path -all-pkgs -check-mi -main
   -pkg-config-path -exported_functions -js-format -wasm-module-name -export-memory-name`.split(/\s+/),
);

// The compiler has moonc's test mode, doc tests, warning lists and JSON test list, but its API passes no option for them.
// This runs inside it and sets them. The short names are those of the one version that `proofmark setup` installs.
const LAST_STATEMENT = "awr(A);return}(globalThis));";
const SETTINGS = `module.exports.configure = ({ target, warnings, testMode, docTests, docTestsOnly, markdown }) => {
  db[1] = aYC(lY(target));
  aZU(Q8, lY(warnings));
  LH[1] = Number(testMode);
  ker = keV;
  const parse = baS, list = (files) => files.reduceRight((rest, [name, text]) => [0, [1, lY(name), lY(text)], rest], 0);
  baS = (a, b, c) => (_, __, files) => parse(a, b, c, list(markdown))(list(docTestsOnly), Number(docTests), files);
};`;

function parseArguments(words) {
  const given = { files: [], markdown: [] };
  while (words.length) {
    const word = words.shift();
    const [name, value] = word.split(/=(.*)/);
    if (!word.startsWith("-")) (word.endsWith(".md") ? given.markdown : given.files).push(word);
    else if (FLAGS.has(word)) given[word] = true;
    else if (OPTIONS.has(name)) (given[name] ??= []).push(value ?? words.shift());
    else throw new Error(`this moonc has no option ${word}`);
  }
  return given;
}

const read = (file) => fs.readFileSync(file);
const named = (file) => [path.basename(file), fs.readFileSync(file, "utf8")];
const targetOf = (given) => given["-target"]?.[0] ?? given["-std-path"][0].split(path.sep).at(-3);

function loadCompiler(given) {
  const code = fs
    .readFileSync(COMPILER, "latin1")
    .replace("else if(a!=(a|0)){", "else if(a!=(a|0)||Object.is(a,-0)){") // keeps -0.0, as driver/compiler.cjs does
    .replace(LAST_STATEMENT, () => SETTINGS + LAST_STATEMENT);
  const cachedData = fs.existsSync(CODE_CACHE) ? read(CODE_CACHE) : undefined;
  const script = new vm.Script(`(function (module, require) {${code}\n})`, { cachedData });
  if (process.env.MOONC_WRITE_CACHE) process.on("exit", () => fs.writeFileSync(CODE_CACHE, script.createCachedData()));
  const module = { exports: {} };
  // The compiler repeats each diagnostic on stderr, where moon would read it a second time.
  const writeSync = (file, data, offset, length, ...rest) => (file === 2 ? length : fs.writeSync(file, data, offset, length, ...rest));
  script.runInThisContext()(module, (name) => (/^(node:)?fs$/.test(name) ? { ...fs, writeSync } : require(name)));
  module.exports.configure({
    target: targetOf(given),
    warnings: given["-w"]?.join("") ?? "",
    testMode: Boolean(given["-test-mode"]),
    markdown: given.markdown.map(named),
    docTests: Boolean(given["-include-doctests"]),
    docTestsOnly: (given["-doctest-only"] ?? []).map(named),
  });
  return module.exports;
}

function interfaces(given) {
  const imported = (given["-i"] ?? []).map((each) => each.match(/^(.*\.mi):(.*)$/).slice(1));
  const isImported = (file) => imported.some(([other]) => other === file);
  const [library] = given["-std-path"];
  const standard = fs.readdirSync(library, { recursive: true }).filter((name) => name.endsWith(".mi")).sort();
  const others = given["-all-pkgs"] ? JSON.parse(read(given["-all-pkgs"][0])).packages : [];
  const aliases = new Set(imported.map(([, alias]) => alias));
  return {
    miFiles: imported.map(([file, alias]) => [`${file}:${alias}`, read(file)]),
    stdMiFiles: standard
      .filter((name) => !isImported(path.join(library, name)))
      .map((name) => [path.dirname(name), read(path.join(library, name))])
      .map(([name, data]) => [`/lib/core/${name}:${aliases.has(name) ? `moonbitlang/core/${name}` : name}`, data]),
    indirectImportMiFiles: others
      .map(({ root, rel, artifact }) => [path.posix.join(root, rel), artifact])
      .filter(([name, file]) => name !== given["-pkg"][0] && !file.startsWith(library) && !isImported(file) && fs.existsSync(file))
      .map(([name, file]) => [`${file}:${name}`, read(file)]),
  };
}

// Another moonc may be reading the folder's interfaces, and must never see half of one.
function write(file, data) {
  fs.writeFileSync(`${file}.part`, data);
  fs.renameSync(`${file}.part`, file);
}

function compile(call, given, mbtFiles = given.files.map(named)) {
  // The API cannot check a package against a virtual one, so an implementation takes that package's name.
  const [own, implemented] = given["-pkg-sources"].map((each) => each.split(/:(.*)/));
  const pkg = given["-impl-virtual"] ? implemented[0] : own[0];
  const built = loadCompiler(given)[call]({
    ...{ mbtFiles, ...interfaces({ ...given, "-pkg": [pkg] }), pkg, pkgSources: [`${pkg}:${own[1]}`], target: targetOf(given) },
    ...{ isMain: given["-pkg-type"]?.[0] === "executable", noOpt: Boolean(given["-O0"]), errorFormat: "json", enableValueTracing: false },
  });
  built.diagnostics.forEach((line) => console.error(line));
  if (built.diagnostics.some((line) => JSON.parse(line).level === "error") || (call === "buildPackage" && !built.core)) return 2;
  const [output] = given["-o"];
  if (built.core) write(output, built.core);
  if (!given["-no-mi"]) write(output.replace(/\.core$/, ".mi"), built.mi);
  return 0;
}

// The API reads no .mbti file, so each function that it declares gets a body. Only parameters without labels are understood.
function buildInterface(given) {
  const withNames = (types) => types.split(/,(?![^[(]*[\])])/).filter((type) => type.trim()).map((type) => `_ : ${type}`);
  const text = named(given.files[0])[1]
    .replace(/^package .*$|^import \{[^}]*\}/gm, "")
    .replace(/^(?:pub )?(fn.*?)\((.*)\)( -> .*)$/gm, (_, head, types, result) => `pub ${head}(${withNames(types)})${result} { panic() }`);
  return compile("check", { ...given, "-w": ["-a"] }, [["interface.mbt", text]]);
}

function listTests(given) {
  const mayHaveTests = [...given.files, ...given.markdown, ...(given["-doctest-only"] ?? [])].some((file) => read(file).includes("test"));
  const none = JSON.stringify({ no_args_tests: {}, with_args_tests: {} }); // spares the start of the compiler
  console.log(mayHaveTests ? loadCompiler(given).genTestInfo({ mbtFiles: given.files.map(named) }) : none);
  return 0;
}

function link(given) {
  const target = targetOf(given);
  const { result } = loadCompiler(given).linkCore({
    ...{ coreFiles: given.files.map(read), main: given["-main"][0], pkgSources: given["-pkg-sources"], target },
    ...{ exportedFunctions: given["-exported_functions"]?.[0].split(",").filter(Boolean) ?? [], outputFormat: "wasm" },
    ...{ testMode: Boolean(given["-test-mode"]), debug: Boolean(given["-g"]), noOpt: Boolean(given["-O0"]) },
    ...{ sourceMap: false, sources: {}, stopOnMain: false },
  });
  write(given["-o"][0], target === "js" && given["-js-format"]?.[0] === "cjs" ? asCommonJs(Buffer.from(result).toString()) : result);
  return 0;
}

const asCommonJs = (code) =>
  code
    .replace(/^import \{(.*)\} from (".*");$/gm, (_, names, from) => `const {${names.replaceAll(" as ", ": ")}} = require(${from});`)
    .replace(/^export \{(.*)\}$/m, (_, names) => `Object.assign(exports, {${names.replace(/(\S+) as (\w+)/g, "$2: $1")}});`);

const COMMANDS = {
  "-v": () => (console.log(fs.readFileSync(path.join(__dirname, "version"), "utf8")), 0),
  check: (given) => compile("check", given),
  "build-package": (given) => compile("buildPackage", given),
  "build-interface": buildInterface,
  "link-core": link,
  "gen-test-info": listTests,
};

const words = process.argv.slice(2);
const [command, ...rest] = words[0] === "-rsp-file" ? fs.readFileSync(words[1], "utf8").trimEnd().split("\n") : words;
if (!Object.hasOwn(COMMANDS, command)) throw new Error(`this moonc has no command ${command}`);
process.exitCode = COMMANDS[command](parseArguments(rest));
