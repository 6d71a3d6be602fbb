// Loads the MoonBit compiler. Gives a function, each call of which makes a new instance of it.
"use strict";
const fs = require("node:fs");

// It repeats its diagnostics on stderr, and fails if they come faster than that pipe is read. So they go nowhere.
const writeSync = (file, data, offset, length, ...more) => (file === 2 ? length : fs.writeSync(file, data, offset, length, ...more));
const requireQuietly = (name) => (/^(node:)?fs$/.test(name) ? { ...fs, writeSync } : require(name));
const asText = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");

// Decoding the standard library is most of a link. The compiler only reads the result, so the instances can share it:
// each of the `lasting` files is decoded once.
module.exports = (file, lasting = []) => {
  const texts = new Map(lasting.map((bytes) => [bytes, asText(bytes)]));
  const decoded = new Map([...texts.values()].map((text) => [text, null]));
  const $text = (bytes) => texts.get(bytes) ?? asText(bytes);
  function $decode(text, decode) {
    if (decoded.get(text) === null) decoded.set(text, decode());
    return decoded.get(text) ?? decode();
  }
  const code = fs
    .readFileSync(file, "utf8")
    .replaceAll("awx(bUG(", "($text(")
    .replace("bn6(a,b){return cO5(Dq(a),b)}", "bn6(a,b){return $decode(a,()=>cO5(Dq(a),b))}")
    // This build of it stores whole numbers as integers in a .core file, and so would turn the literal -0.0 into 0.0.
    .replace("else if(a!=(a|0)){", "else if(a!=(a|0)||Object.is(a,-0)){");
  const start = require("node:vm").compileFunction(code, ["module", "require", "$text", "$decode"]);
  return () => {
    const module = { exports: {} };
    start(module, requireQuietly, $text, $decode);
    process.removeAllListeners("uncaughtException"); // each instance adds one, which would keep all of it in memory
    return module.exports;
  };
};
