// Seeded numbers and texts: small ones, the edges of each type, and constants of the code with their neighbours.
"use strict";
const { job, literal, real } = require("./tables.cjs");

const LETTERS = [..."0019aAzZ -+.:_/=\n\"\\é\0😀"];
const REALS = [0, -0, 0.5, -0.5, 0.1, 1.5, 2.5, 1e-7, 1e21, 1e308, -1e308, 5e-324, Infinity, -Infinity, NaN];
const LONGEST_TEXT = 4000;

let state = 1;
let nearby = { integers: [], reals: [], texts: [] };

function below(limit) {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return (state >>> 0) % limit;
}
const oneIn = (count) => below(count) === 0;
const pick = (items) => items[below(items.length || 1)];

const parse = ({ numbers, texts }) => ({
  integers: numbers.filter((text) => /^-?\d+$/.test(text)).map(BigInt),
  reals: numbers.map(real),
  texts,
});
const everywhere = parse(job.constants);

function start(seed, constants) {
  state = seed | 1;
  nearby = parse(constants);
}

function learn({ type, value }) {
  if (value !== null) nearby[type.isText ? "texts" : type.isReal ? "reals" : "integers"].push(value);
}

const constant = (kind) => (oneIn(3) ? undefined : pick(nearby[kind])) ?? pick(everywhere[kind]);
const nudge = () => BigInt(oneIn(2) ? 0 : below(3) - 1);
const sign = () => (oneIn(3) ? -1n : 1n);

function bits(count) {
  let value = 0n;
  for (let made = 0; made < count; made += 30) value = (value << 30n) | BigInt(below(1 << 30));
  return BigInt.asUintN(count, value);
}

function integer(type) {
  const width = type.bits ?? (type.name === "Char" ? 17 : 100);
  const choice = below(16);
  if (choice < 3) return BigInt(below(4) - 1);
  if (choice < 6) return BigInt(below(oneIn(2) ? 13 : 70)) * (oneIn(5) ? -1n : 1n);
  if (choice < 11) return (constant("integers") ?? 0n) * sign() + nudge();
  if (choice < 12) return (1n << BigInt(width - 1)) - BigInt(below(2)) + nudge();
  if (choice < 13) return (oneIn(2) ? 1n << BigInt(oneIn(2) ? pick([8, 16, 31, 32]) : below(width)) : 10n ** BigInt(below(width / 3 | 0))) * sign() + nudge();
  if (choice < 14) return (constant("integers") ?? 1n) * BigInt(below(40)) * sign() + nudge();
  return bits(1 + below(width)) * sign();
}

function letter(type) {
  if (oneIn(3)) return pick([...(constant("texts") ?? "")]) ?? "0";
  if (oneIn(3)) return pick(LETTERS);
  const code = oneIn(2) ? Number(BigInt.asUintN(16, (constant("integers") ?? 48n) + nudge())) : 0xd800;
  return String.fromCodePoint(code < 0xd800 ? code : type.name === "Bytes" ? below(256) : 32 + below(95));
}

const count = () => (oneIn(6) ? Number(BigInt.asUintN(8, (constant("integers") ?? 9n) + nudge())) : below(oneIn(3) ? 18 : 5));

function edited(type, text) {
  const letters = [...text], at = below(letters.length + 1);
  const choice = below(9);
  if (choice < 2) letters[at] = letter(type);
  else if (choice < 3) letters.splice(at, 0, letter(type));
  else if (choice < 4) letters.splice(at, oneIn(2) ? 1 : 1 + below(8));
  else if (choice < 5) letters.length = at;
  else if (choice < 6) letters.splice(at, below(2), constant("texts") ?? "");
  else if (choice < 7) letters.splice(at, 0, ...letters.slice(at, at + 1 + below(8)));
  else {
    const number = pick([...text.matchAll(/\d+/g)]);
    if (!number) return text + letter(type);
    const other = oneIn(2) ? integer({ bits: 64 }) : BigInt(number[0]) + BigInt(below(3) - 1);
    const digits = String(other).padStart(oneIn(2) ? number[0].length : 0, "0");
    return text.slice(0, number.index) + digits + text.slice(number.index + number[0].length);
  }
  return letters.length < LONGEST_TEXT ? letters.join("") : text;
}

function fresh(type) {
  if (type.isText) {
    const known = oneIn(3) ? undefined : constant("texts");
    if (known === undefined) return literal(type, Array.from({ length: count() }, () => letter(type)).join(""));
    return literal(type, oneIn(2) ? known : edited(type, known));
  }
  if (type.isReal) {
    const scaled = () => Number(integer({ bits: 64 })) / pick([1, 1, 2, 10, 1000]);
    return literal(type, oneIn(4) ? pick(REALS) : oneIn(3) ? (constant("reals") ?? 1) * Number(sign()) : scaled());
  }
  if (type.name === "Bool") return literal(type, BigInt(below(2)));
  return literal(type, type.name === "Char" && !oneIn(3) ? BigInt(letter(type).codePointAt(0)) : integer(type));
}

function near({ type, value }) {
  if (type.isText) return literal(type, edited(type, value));
  if (type.isReal) return literal(type, pick([value + 1, value - 1, -value, value / 2, value * 10, Math.round(value)]));
  const step = oneIn(4) ? (constant("integers") ?? 1n) : BigInt(oneIn(2) ? 1 : 1 + below(8));
  return literal(type, oneIn(6) ? pick([-value, value / 2n, value * 2n]) : oneIn(2) ? value + step : value - step);
}

module.exports = { start, learn, below, oneIn, pick, count, fresh, near };
