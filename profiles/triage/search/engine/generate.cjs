// Makes terms, and varies those that came near. Values of the user's types come from calls that the original accepts.
"use strict";
const { types, literal, list, call, withItems, parts } = require("./tables.cjs");
const { below, oneIn, pick, count, fresh, near } = require("./literals.cjs");

const STOCK_ROUNDS = 5;
const TRIES_IN_A_ROUND = 6;
const LARGEST_IN_STOCK = 16;

class Generator {
  // `accepts` tells whether the original evaluates a term to a value.
  constructor(isAllowed, accepts) {
    this.isAllowed = isAllowed;
    this.stock = new Map(types.map((type) => [type, []]));
    for (let round = 0; round < STOCK_ROUNDS; round++) {
      for (const type of types.filter(({ isWritten }) => !isWritten)) this.restock(type, round, accepts);
    }
    for (const stock of this.stock.values()) stock.sort((one, other) => one.size - other.size);
  }

  restock(type, round, accepts) {
    const stock = this.stock.get(type);
    const add = (term) => term && term.size <= LARGEST_IN_STOCK && accepts(term) && stock.push(term);
    // Filling in private fields may break what a type promises, so it is the last resort.
    const isRawAllowed = round > 1 && stock.every(({ operation }) => operation.isRaw);
    for (const maker of type.makers.filter((maker) => this.isAllowed(maker) && (isRawAllowed || !maker.isRaw))) {
      const isBasic = maker.parameters.every((parameter) => parameter.isWritten);
      const tries = maker.parameters.length ? TRIES_IN_A_ROUND * (isBasic ? 4 : 1) : 1;
      if (maker.role !== "part" || round < 2 || stock.length < 50) for (let n = 0; n < tries; n++) add(this.call(maker));
    }
    for (let n = 0; n < TRIES_IN_A_ROUND * type.steps.length && stock.length; n++) add(this.around(pick(stock), pick(type.steps), 0));
  }

  value(type, depth = 0) {
    if (type.name) return fresh(type);
    if (type.item) {
      const isSmall = type.item.bits && oneIn(2);
      const item = () => (isSmall ? literal(type.item, BigInt(below(40))) : this.value(type.item, depth + 1));
      return list(type, Array.from({ length: type.item.name ? count() : below(4) }, item).filter(Boolean));
    }
    const stock = this.stock.get(type), stocked = pick(stock);
    const isPlain = stocked && stocked.operation.role !== "call" && stocked.operation.role !== "part";
    return stocked && depth < 3 && (isPlain || oneIn(4)) ? this.call(stocked.operation, stocked.keep, depth + 1) : stocked;
  }

  // Undefined where an argument cannot be made.
  call(operation, keep = -1, depth = 0) {
    const example = oneIn(2) ? pick(operation.examples) : undefined;
    const items = operation.parameters.map((type, at) => example?.[at] ?? this.value(type, depth));
    return items.includes(undefined) ? undefined : call(operation, items, keep);
  }

  around(term, operation, keep) {
    const made = operation && this.isAllowed(operation) ? this.call(operation, keep) : undefined;
    return made && withItems(made, made.items.with(operation.parameters.indexOf(term.type), term));
  }

  // Passes the term's value on to something that may make a difference in it visible.
  used(term) {
    return this.around(term, pick(term.type.users), -1);
  }

  varied(whole) {
    return whole.items.length ? this.variedInside(whole, whole) : undefined;
  }

  // Goes down a random path, more often into the larger parts.
  variedInside(term, whole) {
    const [one, other] = [below(term.items.length), below(term.items.length)];
    const at = term.items[one].size >= term.items[other].size ? one : other, item = term.items[at];
    const goesOn = item.items.length && !oneIn(item.size > 4 ? 4 : 3);
    const changed = goesOn ? this.variedInside(item, whole) : (this.changed(item, whole) ?? this.value(item.type) ?? item);
    return withItems(term, term.items.with(at, changed));
  }

  changed(term, whole) {
    const { type } = term, choice = below(8);
    if (choice < 1) return pick(parts(whole).filter((part) => part.type === type)); // so that two are equal
    if (choice < 3) return this.value(type);
    if (term.value !== null) return near(term);
    if (!term.operation) return this.resized(term);
    if (!type.steps.length) return this.around(term, pick(type.makers.filter((each) => each.parameters.includes(type))), -1);
    const step = oneIn(2) && pick(type.steps);
    for (let left = 1 + below(6); left > 0; left--) term = this.around(term, step || pick(type.steps), 0) ?? term;
    return term;
  }

  resized(term) {
    const at = below(term.items.length + 1);
    const added = oneIn(3) ? [] : oneIn(3) ? term.items.slice(at, at + 8) : [this.value(term.type.item)].filter(Boolean);
    return withItems(term, term.items.toSpliced(at, added.length ? 0 : 1 + below(3), ...added));
  }

  // The few smallest values of a type that the original accepts.
  simplest(type) {
    return this.stock.get(type).slice(0, 4);
  }
}

module.exports = { Generator };
