// Follows a program that was linked for js, and is spelt as the linker would spell it. programs.py fills in the capitals.
const moonbit_test_driver_tests = TABLE;
const moonbit_test_driver_running = { place: null };
function moonbit_test_driver_say(type, more) {
  const [file, index] = moonbit_test_driver_running.place;
  console.log("----- BEGIN MOON TEST RESULT -----");
  console.log(JSON.stringify({ type, file, index, ...more }).replace(/(?<!\\)\\u00(..)/g, "\\u{$1}"));
  console.log("----- END MOON TEST RESULT -----");
}
function moonbit_test_driver_settle(result) {
  moonbit_test_driver_say("result", { message: result.slice(1) });
}
function moonbit_test_driver_internal_execute(places) {
  let at = 0;
  while (true) {
    if (at === places.length) return;
    const [number, isAsync] = moonbit_test_driver_tests[(moonbit_test_driver_running.place = places[at++])] ?? [];
    if (number === undefined) {
      moonbit_test_driver_settle("!skipped test");
      continue;
    }
    moonbit_test_driver_say("start");
    let result;
    try {
      result = ENTRY(number);
    } catch (thrown) {
      if (isAsync) throw thrown;
      result = `!${thrown.stack.toString()}`;
    }
    if (!isAsync) moonbit_test_driver_settle(result);
  }
}
(() => {
  for (const [file, ranges] of JSON.parse(process.argv[2]).file_and_index) {
    for (const { start, end } of ranges) for (let index = start; index < end; index++) moonbit_test_driver_internal_execute([[file, index]]);
  }
})();
Object.assign(exports, { moonbit_test_driver_internal_execute });
