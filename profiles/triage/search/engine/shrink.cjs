// Makes a difference as short and as plain as it will go.
"use strict";
const { operations, literal, call, withItems, parts } = require("./tables.cjs");

const MOST_TRIES = 1500;

function weight({ type, operation, items, value }) {
  if (value === null) return items.reduce((sum, item) => sum + 1 + weight(item), !operation ? 0 : operation.isPublic ? 10 : 40);
  if (type.isText) return value.length + value.replace(/[a0]/g, "").length / 8 + value.replace(/[ -~]/g, "").length / 2;
  return type.name === "Char" ? Number(value !== 97n) : String(value).length / 2 + Math.log2(1 + Math.min(Math.abs(Number(value)) || 0, 1e300)) / 8;
}

// A test that expects a panic, or the words of an error, says least about what the code should do.
const isWeak = ({ original, mutated }) => original.how === "panicked" || (original.how === "raised" && mutated.how === "raised");
const cost = (found) => weight(found.term) + (isWeak(found) ? 1000 : 0);

function* shorter(items) {
  for (let length = items.length; length > 0; length >>= 1) {
    for (let at = 0; at < items.length; at += length) yield items.toSpliced(at, length);
  }
}

function* plainer({ type, value }) {
  if (type.isText) {
    const letters = [...value];
    for (const rest of shorter(letters)) yield rest.join("");
    for (let at = 0; at < Math.min(letters.length, 40); at++) yield letters.with(at, "0").join("");
  } else if (type.isReal) {
    yield* [0, 1, -1, 0.5, Math.trunc(value), Number(value.toPrecision(2))];
  } else {
    yield* [0n, 1n, 2n, -1n, 97n, -value, value / 1000n, value / 10n, value / 2n];
    if (value > -40n && value < 40n) yield value - (value > 0n ? 1n : -1n);
  }
}

function replaced(term, old, other) {
  if (term.value !== null) return term.type === old.type && term.value === old.value ? other : term;
  return withItems(term, term.items.map((item) => replaced(item, old, other)));
}

// `term` and each of its parts, with a function that gives the whole with another term in that place.
function places(term, put = (whole) => whole, found = []) {
  found.push([term, put]);
  term.items.forEach((item, at) => places(item, (other) => put(withItems(term, term.items.with(at, other))), found));
  return found;
}

function* smallerAt(whole, [term, put], generator) {
  const inside = parts(term);
  if (term === whole) yield* inside.filter(({ operation }) => operation);
  if (term.value !== null) {
    for (const value of plainer(term)) {
      yield put(literal(term.type, value));
      yield replaced(whole, term, literal(term.type, value)); // some differences need two values to be equal
    }
  } else if (!term.operation) {
    for (const items of shorter(term.items)) yield put(withItems(term, items));
  } else {
    yield* [...inside.filter(({ type }) => type === term.type), ...generator.simplest(term.type)].map(put);
    const { required, number } = term.operation;
    if (required && term.keep <= 0 && (term.keep < 0 || required[0] === 0)) {
      yield put(call(operations[number - 1], required.map((at) => term.items[at]), term.keep));
    }
  }
}

function shrink(found, comparison, generator) {
  let tries = 0;
  for (let at = 0, unchanged = 0, all = places(found.term); unchanged < all.length && tries < MOST_TRIES; ) {
    const before = found, limit = weight(found.term);
    for (const term of smallerAt(found.term, all[at % all.length], generator)) {
      const other = weight(term) < limit && tries++ < MOST_TRIES && comparison.differenceOn(term);
      if (other && cost(other) < cost(found)) {
        found = other;
        break;
      }
    }
    if (found === before) at++, unchanged++;
    else (all = places(found.term)), (unchanged = 0);
  }
  return found;
}

module.exports = { shrink, cost, isWeak };
