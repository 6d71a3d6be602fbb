// Evaluates a term in one started program, and tells whether two programs differ on it in a way that a test can show.
"use strict";
const { call } = require("./tables.cjs");

const STEPS = 40_000;
const LONGEST_TEXT = 600;
const POSITION = /^.*\.mbt:\d+:\d+(?:-\d+:\d+)?\S* ?/s;
const REFUSED = { refused: true };

Error.stackTraceLimit = 0; // most of a panic's cost

class Program {
  constructor(perform, meter) {
    this.perform = perform;
    this.meter = meter;
    this.steps = 0;
    this.failedAt = null;
    this.given = null;
  }

  evaluate(term, isAllowed) {
    const { operation, items } = term;
    if (term.value !== null) return term.type.name === "Bytes" ? term.machine.slice() : term.machine;
    if (operation && !term.isWitness && !isAllowed(operation)) throw REFUSED;
    const given = items.map((item) => this.evaluate(item, isAllowed));
    if (!operation) return given;
    this.failedAt = term;
    this.given = given;
    const result = this.perform(operation.number, given);
    return term.keep < 0 ? result : given[term.keep];
  }

  run(term, isAllowed) {
    let end;
    this.meter.left = STEPS;
    try {
      end = { how: "returned", value: this.evaluate(term, isAllowed), given: this.given };
    } catch (thrown) {
      end = { ...describe(thrown), at: this.failedAt };
    }
    this.steps += STEPS - Math.max(this.meter.left, 0);
    return this.meter.left < 0 ? { how: "endless" } : end;
  }
}

function describe(thrown) {
  if (thrown.refused) return { how: "refused" };
  if (thrown.raised !== undefined) {
    const is_part = POSITION.test(thrown.raised);
    return { how: "raised", text: is_part ? thrown.raised.replace(POSITION, "").replace(/\)$/, "") : thrown.raised, is_part };
  }
  if (thrown instanceof RangeError && !/zero/.test(thrown.message)) return { how: "endless" };
  // A TypeError comes from an unchecked access, after which other targets may do anything.
  return { how: "panicked", isUndefined: thrown instanceof TypeError };
}

function isSame(one, other, seen) {
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) {
    return Object.is(one, other) || typeof one === "function";
  }
  if (seen.has(one)) return true;
  seen.add(one);
  if (one.$tag !== other.$tag || one.length !== other.length) return false;
  if (one.every) {
    for (let at = 0; at < one.length; at++) if (!isSame(one[at], other[at], seen)) return false;
  } else {
    for (const key in one) if (!isSame(one[key], other[key], seen)) return false;
  }
  return true;
}

const canBePinned = (text) => text.length <= LONGEST_TEXT && text.isWellFormed() && !POSITION.test(text);

class Comparison {
  constructor(original, mutated, isAllowed) {
    Object.assign(this, { original, mutated, isAllowed });
    this.hidden = []; // terms whose values differ, though their texts do not
    this.isEndless = false;
  }

  // Gives { term, original, mutated }, or undefined. The term may be a part of the given one, or one around it.
  differenceOn(term, mutated = this.mutated.run(term, this.isAllowed)) {
    const original = this.original.run(term, this.isAllowed);
    if (original.how === "refused" || original.how === "endless" || original.isUndefined) return undefined;
    if (original.how !== "returned" && original.at !== term) return this.differenceOn(original.at);
    this.isEndless ||= mutated.how === "endless";
    if (mutated.how === "refused" || mutated.how === "endless") return undefined;
    if (original.how === "returned" && term.operation?.isText) {
      const differs = mutated.how !== "returned" || mutated.value !== original.value;
      return differs && canBePinned(original.value) ? { term, original: { ...original, text: original.value }, mutated } : undefined;
    }
    if (original.how === "returned" && mutated.how === "returned") return this.inValues(term, original, mutated);
    if (original.how === "returned") return this.inTexts(term) ?? { term, original, mutated };
    if (original.how !== mutated.how) return { term, original: { how: original.how }, mutated };
    return original.text !== mutated.text && canBePinned(original.text) ? { term, original, mutated } : undefined;
  }

  inValues(term, original, mutated) {
    const views = isSame(original.value, mutated.value, new Set()) ? [] : [term];
    term.operation?.parameters.forEach((type, at) => {
      if (type.changes && at !== term.keep && !isSame(original.given[at], mutated.given[at], new Set())) {
        views.push(call(term.operation, term.items, at, term.isWitness));
      }
    });
    for (const view of views) {
      const found = this.inTexts(view);
      if (found) return found;
      this.hidden.push(view);
    }
    return undefined;
  }

  inTexts(term) {
    for (const text of term.type.texts) {
      const shown = call(text, [term]);
      const found = this.original.run(shown, this.isAllowed).how === "returned" && this.differenceOn(shown);
      if (found) return found;
    }
    return undefined;
  }
}

module.exports = { Program, Comparison };
