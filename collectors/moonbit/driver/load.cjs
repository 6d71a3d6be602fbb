"use strict";
const path = require("node:path");
const clock = require("./clock.cjs");
const moon = require("./moon.cjs");

const requireFromRoot = require("node:module").createRequire(path.join(process.cwd(), "test.cjs"));

// Makes a linked program into a function, each call of which starts the program anew and returns its entry point.
function load(linked, job, meter, reached, watched, hasOwnClock) {
  const output = job.quiet ? { ...console, log() {} } : console;
  const isMoons = moon.isMoons(linked);
  let text = (isMoons ? `${linked}\nreturn $entry(module.exports);` : linked)
    .replace(/^import \{(.*)\} from (".*");$/gm, (_, names, from) => `const {${names.replaceAll(" as ", ": ")}} = require(${from});`)
    .replace(/^export \{ (\S+) as \w+ \}$/m, (_, entry) => `return ${entry};`)
    .replace(/^(const _M0FPB4seed = ).*;$/m, (_, declaration) => `${declaration}0;`)
    .replace(/"([^"\s:]+:\d+:\d+-\d+:\d+)@([^"\s]+)"/g, (all, at, name) =>
      Object.hasOwn(job.locations, name) ? JSON.stringify(job.locations[name].join(at)) : all,
    );
  if (job.metered) {
    text = text.replace(/^ *(?:\S+: )?while \(true\) \{$/gm, (loop) => `${loop} if (--$meter.left < 0) throw $meter;`);
  }
  if (watched) {
    const numbers = new Map(watched.functions.map((name, number) => [name, number]));
    text = text
      .replace(/^function ([\w$]+)\(.*\) \{$/gm, (head, name) => (numbers.has(name) ? `${head} $meter.entered.add(${numbers.get(name)});` : head))
      .replace(/^return \S+;(?=\s*(?![^]))/m, (last) => `$meter.values = { ${watched.values} }; ${last}`);
  }
  if (job.switches) {
    // A switch that stays off in this process costs nothing once it is a constant.
    const used = new Set(job.switches.map(String));
    text = text.replace(/\b_M0\w+proofmark__on\((\d+)\)/g, (_, number) => (used.has(number) ? `($active === ${number})` : "false"));
  }
  const lasting = [];
  if (job.keepsFunctions) {
    // All state is in top-level constants. Making only those anew lets V8 keep what it has learnt about the functions.
    text = text
      .replace(/^(?:function .*(?:\}|\{$[^]*?^\})|class .*\}|\S+\.prototype\..*)$/gm, (code) => (lasting.push(code), ""))
      .replace(/^const (\S+) = /gm, (_, name) => (lasting.push(`var ${name};`), `${name} = `));
  }
  const start = job.keepsFunctions ? "var $active; return (mutant) => { $active = mutant;" : "return ($active) => {";
  const isStrict = !isMoons || /^["']use strict/.test(linked); // moon's programs are CommonJS
  const body = `${isStrict ? '"use strict";' : ""} ${lasting.join("\n")}\n${start} ${isMoons ? "const exports = {}, module = { exports };" : ""}\n${text}\n};`;
  const given = { require: requireFromRoot, console: output, $meter: meter, $reached: reached, ...(hasOwnClock && clock.globals) };
  if (isMoons) Object.assign(given, moon.hosted(output, meter));
  return new Function(...Object.keys(given), body)(...Object.values(given));
}

module.exports = { load };
