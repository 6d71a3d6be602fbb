// The search itself. Each start of the harness calls `enter`: twice with no mutant, then once for each survivor.
// Counts of inputs and of steps bound it, so it finds the same on any machine.
"use strict";
const { job, operations, literal, read, write, parts } = require("./tables.cjs");
const literals = require("./literals.cjs");
const { Generator } = require("./generate.cjs");
const { Program, Comparison } = require("./compare.cjs");
const { shrink, cost, isWeak } = require("./shrink.cjs");

const { below, oneIn, pick } = literals;
const STEPS_FOR_AN_INPUT = 1500;
const INPUTS_AFTER_A_WEAK_FIND = 500;
const LARGEST_TERM = 80;
const KEPT = 200;
const LONGEST_ANSWER = 3900; // the driver cuts a message at 4,000
const NEARNESS = ["uncalled", "unreached", "same", "hidden", "endless"];

const originals = [];
const generators = new Map();
let inherited = []; // neighbouring survivors often need the same inputs

// The branches that the latest run took. An input that takes a new one is kept, to be varied.
let taken = [];
const isTaken = new Uint8Array(1 << 16);

function hit(branch) {
  if (!isTaken[branch & 0xffff]) taken.push(branch & 0xffff);
  isTaken[branch & 0xffff] = 1;
}

const isPublic = (operation) => operation.isUsable && operation.isPublic;
const isUsable = (operation) => operation.isUsable;

function generatorFor(isOffered) {
  if (!generators.has(isOffered)) {
    const accepts = (term) => originals[0].run(term, isOffered).how === "returned";
    generators.set(isOffered, new Generator(isOffered, accepts));
  }
  return generators.get(isOffered);
}

function keep(terms, term) {
  terms[terms.length < KEPT ? terms.length : below(KEPT)] = term;
}

// Whether a second original, which has another past and another seed for hashes, does just as the first.
function isRepeatable({ term }, isAllowed) {
  const comparison = new Comparison(originals[0], originals[1], isAllowed);
  return !comparison.differenceOn(term) && !comparison.isEndless;
}

function explore({ mutated, reaches, isOffered, banned, entries, starts, inputs }) {
  const isAllowed = (operation) => isOffered(operation) && !banned.has(operation);
  const generator = generatorFor(isOffered);
  const comparison = new Comparison(originals[0], mutated, isAllowed);
  const others = [], reaching = [], hidden = [], seen = [new Set(), new Set()];
  const lastStep = mutated.steps + inputs * STEPS_FOR_AN_INPUT;
  let best, nearest = 0;

  function next() {
    if (hidden.length && oneIn(3)) return generator.used(pick(hidden));
    const parents = reaching.length && !oneIn(6) ? reaching : others;
    if (!parents.length || oneIn(5)) return entries.length ? generator.call(entries[below(1 + below(entries.length))]) : undefined;
    let term = pick(parents);
    do term = generator.varied(term);
    while (term && oneIn(2));
    return term;
  }

  for (let tried = 0; tried < inputs && mutated.steps < lastStep; tried++) {
    const term = starts[tried] ?? next();
    if (!term || (term.size > LARGEST_TERM && !starts[tried])) continue;
    for (const branch of taken) isTaken[branch] = 0;
    taken = [];
    reaches();
    const end = mutated.run(term, isAllowed), isReached = reaches();
    if (end.how === "refused") continue;
    const known = seen[Number(isReached)], before = known.size;
    known.add(-1 - term.operation.number);
    for (const branch of taken) known.add(branch);
    if (known.size > before || (isReached && oneIn(20) && term.size < 20)) keep(isReached ? reaching : others, term);
    nearest = Math.max(nearest, isReached ? 2 : entries.length ? 1 : 0);
    const found = isReached && comparison.differenceOn(term, end);
    for (const view of comparison.hidden.splice(0)) keep(hidden, view);
    if (found && (!best || cost(found) < cost(best)) && isRepeatable(found, isAllowed)) {
      best = found;
      inputs = Math.min(inputs, isWeak(found) ? tried + INPUTS_AFTER_A_WEAK_FIND : 0);
    }
  }
  const shrunk = best && shrink(best, comparison, generator);
  return {
    found: shrunk && (isRepeatable(shrunk, isAllowed) ? shrunk : best),
    nearest: comparison.isEndless ? 4 : hidden.length ? 3 : nearest,
    reaching,
  };
}

function learnValues(numbers) {
  for (const operation of numbers.map((number) => operations[number]).filter(({ result }) => result.bits)) {
    const end = originals[0].run(read({ operation: operation.number }), isUsable);
    if (end.how === "returned") literals.learn(literal(operation.result, BigInt(end.value)));
  }
}

function search(subject, mutated, reaches) {
  literals.start(subject.seed, subject.constants);
  learnValues(subject.values);
  const witnesses = subject.witnesses.map((term) => read(term));
  for (const witness of witnesses) parts(witness).forEach(literals.learn);
  const usable = (numbers) => numbers.map((number) => operations[number]).filter(isUsable);
  const common = { mutated, reaches, banned: new Set(usable(subject.banned)) };
  const outside = explore({
    ...common,
    isOffered: isPublic,
    entries: usable(subject.public),
    starts: [...witnesses.filter(({ operation }) => operation.isPublic), ...inherited],
    inputs: subject.inputs,
  });
  inherited = [...(outside.found ? [outside.found.term] : []), ...outside.reaching.slice(0, 50)].filter(({ isWitness }) => !isWitness);
  if (outside.found) return outside;
  const entries = usable(subject.private.length || outside.nearest > 0 ? subject.private : subject.public);
  const inputs = entries.length ? subject.inputs >> 1 : witnesses.length * 100;
  const inside = explore({ ...common, isOffered: isUsable, entries, starts: witnesses, inputs });
  return { found: inside.found, nearest: Math.max(outside.nearest, inside.nearest) };
}

function answer({ found, nearest }) {
  const end = ({ how, text, is_part }) => ({ how, text, is_part });
  const difference = found && { term: write(found.term), original: end(found.original), mutated: { how: found.mutated.how } };
  const text = JSON.stringify({ nearest: NEARNESS[nearest], difference });
  return text.length <= LONGEST_ANSWER ? text : JSON.stringify({ nearest: "hidden" });
}

function enter(perform, active, meter, reached) {
  const program = new Program(perform, meter), left = meter.left;
  if (!(active in job.subjects)) {
    originals.push(program);
    reached.fill(0);
    return "";
  }
  const isReachedAtStart = reached[active] === 1;
  const reaches = () => {
    const isReached = isReachedAtStart || reached[active] === 1;
    reached[active] = 0;
    return isReached;
  };
  try {
    return answer(search(job.subjects[active], program, reaches));
  } finally {
    meter.left = left;
    reached.fill(0);
  }
}

module.exports = { enter, hit, hashSeed: () => Number(originals.length === 1) };
