// Compiles the standard library's packages, as listed on its input, for wasm: writes each one's .mi and .core to FOLDER.
"use strict";
const fs = require("node:fs");
const path = require("node:path");

const [compilerFile, folder] = process.argv.slice(2);
const { buildPackage } = require("./driver/compiler.cjs")(compilerFile)();
const interfaces = {};
for (const { name, files, imports } of JSON.parse(fs.readFileSync(0, "utf8"))) {
  const pkg = `moonbitlang/core/${name}`;
  const { mi, core, diagnostics } = buildPackage({
    pkg,
    pkgSources: [`${pkg}:${name}`],
    mbtFiles: files,
    miFiles: Object.entries(imports).map(([used, alias]) => [`${used}.mi:${alias}`, interfaces[used]]),
    ...{ indirectImportMiFiles: [], stdMiFiles: [] },
    ...{ target: "wasm", isMain: false, errorFormat: "json", enableValueTracing: false, noOpt: false },
  });
  if (!core) {
    console.error(diagnostics.filter((text) => JSON.parse(text).level === "error").slice(0, 3).join("\n"));
    process.exitCode = 1;
    break;
  }
  interfaces[name] = mi;
  const stem = path.join(folder, name, path.basename(name));
  fs.writeFileSync(`${stem}.mi`, mi);
  fs.writeFileSync(`${stem}.core`, core);
}
