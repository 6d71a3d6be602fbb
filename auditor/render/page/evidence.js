// The commands behind a result, and their raw output.

let unpacked;
const evidence = () =>
  (unpacked ??= unpack("packed-evidence").then((raw) => ({
    ...raw,
    steps: new Map(raw.steps.map((step) => [step.name, step])),
    claims: new Map(raw.claims),
    cited: new Map(raw.cited),
  })));

// Everything behind one verdict: the lines that it cites, its other commands, and the events that claim it.
async function behind(subject, stepNames, mutant = null) {
  const raw = await evidence();
  const cited = raw.cited.get(subject) ?? [];
  const others = stepNames.filter((name) => !cited.some((each) => each.step === name));
  const steps = others.map((name) => raw.steps.get(name)).filter(Boolean);
  const claims = (raw.claims.get(subject) ?? []).map((seq) => eventRow(raw, raw.events[seq]));
  const rows = [
    ...cited.map((each) => citedRow(raw, each)),
    ...steps.map((step) => stepRow(raw, step, stepNames.length === 1 && !mutant)),
    ...claims,
  ];
  if (mutant?.shard && !raw.events.length) {
    return [el("h3", "Evidence"), el("p.quiet", `The report of shard ${mutant.shard} has its evidence.`)];
  }
  const isLeftOut = mutant && !raw.cited.has(subject);
  const hint = isLeftOut && el("p.quiet", `Its own lines are not in this page: use proofmark show RUN ${subject}`);
  return rows.length ? [el("h3", "Evidence"), hint, el("div.rows", rows)] : [];
}

function expectedAgainstActual(values) {
  const [expected, actual] = values.map((value) => [...value]);
  let alike = 0;
  while (alike < expected.length && expected[alike] === actual[alike]) alike++;
  const marked = (letters) => el("code", letters.slice(0, alike).join(""), el("u", letters.slice(alike).join("")));
  return set(
    facts([
      ["Expected", marked(expected)],
      ["Actual", marked(actual)],
    ]),
    { className: "mismatch" },
  );
}

// The raw line of a failed `inspect` is mostly places and Base64.
function quotedLine([about, text]) {
  if (!/@EXPECT_FAILED|@SNAPSHOT_TESTING/.test(text)) return [about && el("h4", about), code(text)];
  return fold(el("span.quiet", "The raw line", about && ` of ${about}`), () => code(text));
}

function citedRow(raw, { role, step, trial, gist, lines, mismatch }) {
  const whole = raw.steps.get(step);
  const name = [trial !== null && `Trial ${trial} of `, el("code", step)];
  return el(
    "div.cited",
    el("p", el("strong", role), " ", gist),
    mismatch && expectedAgainstActual(mismatch),
    lines.map(quotedLine),
    whole ? fold(el("span.quiet", name, ": the whole step"), () => stepContents(raw, whole)) : el("p.quiet", name),
  );
}

function stepRow(raw, step, open) {
  return fold([el("code.grow", step.name), el("span.quiet", step.ending)], () => stepContents(raw, step), open);
}

function stepContents(raw, step) {
  const held = step.attachments.map(([name, digest]) => [name, raw.texts[digest]]);
  const shown = held.filter(([, text]) => text === undefined || text.trim());
  return [
    step.command && code(`$ ${step.command}`),
    shown.map(([name, text]) => {
      if (text === undefined) return el("p.quiet", `${name} is not in this page: use proofmark show RUN ${step.name}`);
      return name.startsWith("input ") ? fold(el("code", name), () => code(text)) : [el("h4", name), code(text)];
    }),
    step.command && !shown.length && el("p.quiet", "No output."),
    el(
      "p.quiet",
      "Recorded as ",
      step.events.map((seq, n) => [n > 0 && " and ", link("events", seq, `event ${seq}`)]),
    ),
  ];
}
