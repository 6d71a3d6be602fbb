"use strict";
const path = require("node:path");
const clock = require("./clock.cjs");
const moon = require("./moon.cjs");

const requireFromRoot = require("node:module").createRequire(path.join(process.cwd(), "test.cjs"));

// In a coverage run a switch sets its probe to OPEN, or to one more if it was open. Only an equal value closes it again.
const [OPEN, ALIKE] = [2, 4];
const SWITCH = /\b_M0\w+proofmark__on\((\d+)\)/g;
const MAY_THROW = /[\w$]\(|[[/%]/;
const isAlike = (value, other) => {
  try {
    return Object.is(value, other());
  } catch {
    return false;
  }
};

// Has each of these switches work out its mutated expression after its original one.
function withComparisons(linked, comparisons) {
  const text = [...linked];
  const ends = comparisons.map(([probe, mutated, original, end]) => {
    const other = text.slice(mutated, original - 1).join("");
    const same = MAY_THROW.test(other) ? `$isAlike($value, () => (${other}))` : `Object.is($value, ${other})`;
    return [original, end, `, $reached[${probe}] === ${OPEN} && ${same} && ($reached[${probe}] = ${ALIKE}), $value)`];
  });
  for (const [original, end, closing] of ends) [text[original], text[end]] = [`($value = ${text[original]}`, closing + text[end]];
  return `let $value;\n${text.join("").replace(/^function .*\) \{$(?=\n)/gm, "$&\n  let $$value;")}`;
}

// Makes a linked program into a function, each call of which starts the program anew and returns its entry point.
function load(linked, job, meter, reached, watched, hasOwnClock, comparisons) {
  if (comparisons?.length) linked = withComparisons(linked, comparisons);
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
    const tooMany = job.coverage ? "$meter.turns = $turns" : "$meter.left = 0";
    const loop = `for (let $turns = 0; ; ) { if (++$turns > $meter.turns) ${tooMany}; if (--$meter.left < 0) throw $meter;`;
    text = text.replace(/^( *(?:\S+: )?)while \(true\) \{$/gm, (_, label) => label + loop);
    // One power of a BigInt can take as long as a hang, so it counts as a loop. That is never enough to end a second go.
    const power = `{ const $turns = Math.ceil(Math.min(Number(y) / 64, 1e6)); if ($turns > $meter.turns) ${job.coverage ? tooMany : "throw ($meter.left = -1)"};`;
    text = text.replace(/^(const _M0MPC16bigint.* => )(x \*\* y|x << BigInt\(y\));$/gm, (_, head, code) => `${head}${power} return ${code}; };`);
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
    text = text.replace(SWITCH, (_, number) => (used.has(number) ? `($active === ${number})` : "false"));
  } else if (job.coverage) {
    text = text.replace(SWITCH, (_, probe) => `($reached[${probe}] = ($reached[${probe}] & ${OPEN}) >> 1 | ${OPEN}, false)`);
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
  const given = { require: requireFromRoot, console: output, $meter: meter, $reached: reached, $isAlike: isAlike, ...(hasOwnClock && clock.globals) };
  if (isMoons) Object.assign(given, moon.hosted(output, meter));
  return new Function(...Object.keys(given), body)(...Object.values(given));
}

module.exports = { ALIKE, load };
