// The timeline, the events, and the findings with the events around them.

const TIMELINE_SLOTS = 500;
const TIMELINE_LANES = 40;

function indented(json) {
  try {
    // A number too large for JavaScript would change on the way.
    return /[:,[]-?\d{16}/.test(json) ? json : JSON.stringify(JSON.parse(json), null, 2);
  } catch {
    return json; // it was cut
  }
}

const eventKey = (event) => String(event.seq);

function eventRow(raw, event, open = false, isKept = false) {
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
    event.kind.startsWith("command.") &&
      raw.steps.has(event.step) &&
      el("div.rows", stepRow(raw, raw.steps.get(event.step), false)),
  ];
  return isKept ? keptFold(eventKey(event), heading, contents) : fold(heading, contents, open);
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

function eventsAround(raw, seq) {
  const row = (event) => {
    const drawn = eventRow(raw, event, event.seq === seq);
    drawn.classList.toggle("chosen", event.seq === seq);
    return drawn;
  };
  const near = raw.events.slice(Math.max(seq - results.eventsAround, 0), seq + results.eventsAround + 1);
  return el("div.rows", near.map(row));
}

function unverifiedAround(seq) {
  const row = ([position, text]) => {
    const heading = [el("span.number", position), position === seq && badge("failed", "at fault")];
    return fold(heading, () => code(text), position === seq);
  };
  const title = `Event ${seq} and those around it, as the file has them. Nothing here is verified.`;
  return [el("h3", title), el("div.rows", results.unverified.map(row))];
}

async function eventsView(subject) {
  const raw = await evidence();
  if (/^\d+$/.test(subject) && subject < raw.events.length) {
    const rows = eventsAround(raw, Number(subject));
    rows.querySelector(".chosen summary").dataset.start = "";
    return [rows, el("p", link("events", "", `All ${count(raw.events.length, "event")}`))];
  }
  const notice = subject && missing("event", subject);
  if (!raw.events.length) return [notice, el("p", raw.note)];
  const list = el("div");
  const draw = () => {
    const words = wordsOf(search.value);
    const found = raw.events.filter(({ seq, kind, text }) =>
      words.every((word) => `${seq} ${kind} ${text}`.toLowerCase().includes(word)),
    );
    list.replaceChildren(
      el("h2", count(found.length, "event")),
      keptList(found, eventKey, (event) => eventRow(raw, event, false, true)),
    );
  };
  const search = searchBox("Filter the events", readAddress().query.get("q"), () => {
    amendAddress({ q: search.value.trim(), open: "" });
    draw();
  });
  draw();
  return [notice, raw.steps.size > 0 && timeline(raw), el("div.filters", search), list, el("p.quiet", raw.note)];
}

function findingsView() {
  const keyOf = (finding) => String(results.findings.indexOf(finding) + 1);
  const row = (finding) => {
    const contents = async () => {
      const raw = await evidence();
      if (finding.event === null) return el("p.quiet", "It is about no single event.");
      if (results.unverified.length) return unverifiedAround(finding.event);
      if (!raw.events.length) return el("p.quiet", `It is at event ${finding.event}. ${raw.note}`);
      return [el("h3", `Event ${finding.event}, and those around it`), eventsAround(raw, finding.event)];
    };
    const heading = [badge("failed", finding.code), el("span.grow", finding.message)];
    return keptFold(keyOf(finding), heading, contents, finding === results.findings[0]);
  };
  return keptList(results.findings, keyOf, row);
}
