// The job's types and operations, linked to each other, and the terms that are made of them.
// A term is { type, operation, items, keep } or, with no operation, a list { type, items } or a literal { type, value }.
"use strict";
const job = require("./job.json");

const LITERAL = -1, LIST = -2;
const NONE = [];

const types = job.types.map((type) => ({ ...type, makers: [], steps: [], users: [], texts: [] }));
for (const type of types) {
  type.item = types[type.item];
  type.isReal = type.name === "Double" || type.name === "Float";
  type.isText = type.name === "String" || type.name === "Bytes";
  type.isWritten = Boolean(type.name || type.item); // as a literal or a list, never made by a call
}

const operations = job.operations.map((operation, number) => ({
  ...operation,
  number,
  parameters: operation.parameters.map((type) => types[type]),
  result: types[operation.result],
  isText: operation.role === "show" || operation.role === "debug",
}));

// Integers, truth values and characters are held as BigInt; `machine` is how the compiled program holds the value.
function literal(type, value) {
  let machine = value;
  if (type.bits) {
    value = type.signed ? BigInt.asIntN(type.bits, value) : BigInt.asUintN(type.bits, value);
    machine = type.bits === 64 ? BigInt.asUintN(64, value) : Number(value) | 0;
  } else if (type.name === "Bool") {
    machine = (value &= 1n) === 1n;
  } else if (type.name === "Char") {
    if (value < 0n || value > 0x10ffffn || (value >= 0xd800n && value < 0xe000n)) value = 97n;
    machine = Number(value);
  } else if (type.name === "Float") {
    machine = value = Math.fround(value);
  } else if (type.name === "Bytes") {
    machine = Uint8Array.from(value, (letter) => letter.codePointAt(0));
    value = String.fromCharCode(...machine);
  }
  return { type, operation: null, items: NONE, keep: -1, size: 1, value, machine, isWitness: false };
}

function compound(type, operation, items, keep, isWitness = false) {
  let size = 1;
  for (const item of items) size += operation || item.size > 1 ? item.size : 0.1;
  return { type, operation, items, keep, size, value: null, machine: null, isWitness };
}

const list = (type, items) => compound(type, null, items, -1);
const call = (operation, items, keep = -1, isWitness = false) =>
  compound(keep < 0 ? operation.result : operation.parameters[keep], operation, items, keep, isWitness);
const withItems = (term, items) => compound(term.type, term.operation, items, term.keep);

const real = (text) => Number(text.replace(/inf$/, "Infinity"));

function read({ operation, arguments: items = [], value = "", is_witness }, type) {
  if (operation === LITERAL) return literal(type, type.isText ? value : type.isReal ? real(value) : BigInt(value));
  if (operation === LIST) return list(type, items.map((item) => read(item, type.item)));
  const { parameters } = operations[operation];
  return call(operations[operation], items.map((item, at) => read(item, parameters[at])), -1, is_witness);
}

function write({ operation, items, keep, value }) {
  if (value !== null) return { operation: LITERAL, value: Object.is(value, -0) ? "-0.0" : String(value) };
  return { operation: operation?.number ?? LIST, arguments: items.map(write), keep: keep < 0 ? undefined : keep };
}

// The terms inside `term`, outer ones first.
function parts(term, found = []) {
  for (const item of term.items) found.push(item), parts(item, found);
  return found;
}

for (const operation of operations.filter(({ isUsable }) => isUsable)) {
  const { parameters, role } = operation;
  operation.examples = operation.examples.map((row) => row.map((item, at) => item && read(item, parameters[at])));
  if (operation.isText) parameters[0].texts.push(operation);
  else operation.result.makers.push(operation);
  if (role === "call" && parameters[0]?.changes) parameters[0].steps.push(operation);
  if (role === "call" || role === "part") for (const type of new Set(parameters)) type.users.push(operation);
}

module.exports = { job, types, operations, literal, list, call, withItems, read, write, parts, real };
