// The events, the commands and their raw output.

const TIMELINE_SLOTS = 500;
const TIMELINE_LANES = 40;

let unpacked;
const evidence = () =>
  (unpacked ??= unpack("packed-evidence").then((raw) => ({
    ...raw,
    steps: new Map(raw.steps.map((step) => [step.name, step])),
    claims: new Map(raw.claims),
    cited: new Map(raw.cited),
  })));

// Everything behind one verdict: the lines that it cites, its other commands, and the events that claim it.
async function behind(subject, stepNames, isMutant = false) {
  const raw = await evidence();
  const cited = raw.cited.get(subject) ?? [];
  const others = stepNames.filter((name) => !cited.some((each) => each.step === name));
  const steps = others.map((name) => raw.steps.get(name)).filter(Boolean);
  const claims = (raw.claims.get(subject) ?? []).map((seq) => eventRow(raw, raw.events[seq]));
  const rows = [
    ...cited.map((each) => citedRow(raw, each)),
    ...steps.map((step) => stepRow(raw, step, stepNames.length === 1 && !isMutant)),
    ...claims,
  ];
  const isLeftOut = isMutant && !raw.cited.has(subject);
  const hint = isLeftOut && el("p.quiet", `Its own lines are not in this page: use proofmark show RUN ${subject}`);
  return rows.length ? [el("h3", "Evidence"), hint, el("div.rows", rows)] : [];
}

function citedRow(raw, { role, step, trial, gist, lines }) {
  const whole = raw.steps.get(step);
  const name = [trial !== null && `Trial ${trial} of `, el("code", step)];
  return el(
    "div.cited",
    el("p", el("strong", role), " ", gist),
    lines.map(([about, text]) => [about && el("h4", about), code(text)]),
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

function indented(json) {
  try {
    // A number too large for JavaScript would change on the way.
    return /[:,[]-?\d{16}/.test(json) ? json : JSON.stringify(JSON.parse(json), null, 2);
  } catch {
    return json; // it was cut
  }
}

function eventRow(raw, event, open = false) {
  const findings = results.findings.filter((finding) => finding.event === event.seq);
  const heading = [
    el("span.number", event.seq),
    el("code.kind", event.kind),
    el("span.grow", event.text),
    findings.map((finding) => badge("failed", finding.code)),
  ];
  const contents = () => [
    el("p.quiet", `${event.time}, by the signer's clock`),
    event.body === null
      ? el("p.quiet", `The body is not in this page: use proofmark show RUN ${event.seq}`)
      : code(indented(event.body)),
    event.kind.startsWith("command.") && el("div.rows", stepRow(raw, raw.steps.get(event.step), false)),
  ];
  return fold(heading, contents, open);
}

function timeline(raw) {
  const times = raw.events.map((event) => Date.parse(event.time) || 0);
  const start = times[0];
  const length = Math.max(times.at(-1) - start, 1);
  const slot = (seq) =>
    Math.max(0, Math.min(Math.floor(((times[seq] - start) / length) * TIMELINE_SLOTS), TIMELINE_SLOTS - 1));
  const steps = [...raw.steps.values()];
  const lanesBy = (depth) =>
    groupBy(steps, (step) =>
      step.name
        .replace(/m-[0-9a-f]{16}/, "*")
        .split("/", depth)
        .join("/"),
    );
  const lanes = lanesBy(2).size <= 16 ? lanesBy(2) : lanesBy(1);
  const rows = [...lanes].slice(0, TIMELINE_LANES).map(([name, members]) => {
    const busy = Array(TIMELINE_SLOTS).fill("0");
    for (const { events } of members) busy.fill("1", slot(events[0]), slot(events[1] ?? times.length - 1) + 1);
    const bars = [...busy.join("").matchAll(/1+/g)].map((run) => {
      const bar = el("i");
      set(bar.style, {
        left: `${(100 * run.index) / TIMELINE_SLOTS}%`,
        width: `${(100 * run[0].length) / TIMELINE_SLOTS}%`,
      });
      return bar;
    });
    return [
      link("events", members[0].events[0], name),
      el("div.track", bars),
      el("span.quiet", count(members.length, "step")),
    ];
  });
  const more = lanes.size > rows.length && el("p.quiet", `${lanes.size - rows.length} more are in the list below.`);
  const seconds = (length / 1000).toFixed(1);
  return [el("h2", `Timeline: ${seconds} s, by the signer's clock`), el("div.timeline", rows), more];
}

async function eventsView(subject) {
  const raw = await evidence();
  if (!raw.events.length) return el("p", raw.note);
  if (raw.events[subject]?.kind) return el("div.rows", eventRow(raw, raw.events[subject], true));
  const list = el("div");
  const draw = () => {
    const wanted = search.value.toLowerCase();
    const found = raw.events.filter((event) =>
      `${event.seq} ${event.kind} ${event.text}`.toLowerCase().includes(wanted),
    );
    list.replaceChildren(
      el("h2", count(found.length, "event")),
      paged(found, (event) => eventRow(raw, event)),
    );
  };
  const search = searchBox("Filter the events", draw);
  draw();
  return [timeline(raw), el("div.filters", search), list, el("p.quiet", raw.note)];
}
