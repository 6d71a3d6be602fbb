// The list of mutants, and each file's source with its mutants in place.

const CONTEXT_LINES = 3;
const CHUNK_LINES = 100;
const LINE_REMS = 1.4;
const EAGER_CHUNKS = 10;

const sources = new Map(results.sources);
const mutantsByPath = groupBy(results.mutants, (mutant) => mutant.path);
const isOpen = (mutant) => !["killed", "unviable", "equivalent"].includes(mutant.category);
const hidden = new Set(); // the categories that are filtered out, in both views
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

// Offsets count UTF-8 bytes, so a file is cut as bytes.
const files = new Map();
function fileAt(path) {
  if (!files.has(path)) {
    const bytes = new TextEncoder().encode(sources.get(path));
    const starts = [0];
    bytes.forEach((byte, at) => (byte === 10 || (byte === 13 && bytes[at + 1] !== 10)) && starts.push(at + 1));
    if (starts.at(-1) < bytes.length) starts.push(bytes.length);
    const lineOf = (offset) => {
      let [low, high] = [0, starts.length - 2];
      while (low < high) {
        const middle = (low + high + 1) >> 1;
        [low, high] = starts[middle] <= offset ? [middle, high] : [low, middle - 1];
      }
      return low;
    };
    const text = (from, to) => decoder.decode(bytes.subarray(from, to)).replace(/\r\n?/g, "\n");
    files.set(path, { starts, lineOf, text, lines: starts.length - 1 });
  }
  return files.get(path);
}

const chomp = (text) => text.replace(/\n$/, "");
const sourceLine = (kind, gutter, ...text) => el(`div.line.${kind}`, el("span.number", gutter), el("span.text", text));

function diff(mutant) {
  const { starts, lineOf, text, lines } = fileAt(mutant.path);
  const [first, last] = [lineOf(mutant.offset), lineOf(mutant.end)];
  const [before, after] = [text(starts[first], mutant.offset), chomp(text(mutant.end, starts[last + 1]))];
  const context = (from, to) =>
    Array.from({ length: to - from }, (_, n) =>
      sourceLine("same", from + n + 1, chomp(text(starts[from + n], starts[from + n + 1]))),
    );
  return el(
    "div.source.diff",
    context(Math.max(first - CONTEXT_LINES, 0), first),
    sourceLine("removed", "-", before, el("del", text(mutant.offset, mutant.end)), after),
    sourceLine("added", "+", before, el("ins", mutant.replacement), after),
    context(last + 1, Math.min(last + 1 + CONTEXT_LINES, lines)),
  );
}

function goalTable(goals) {
  const rows = goals.map((goal) => [el("code", `${goal.name} ${goal.part ?? ""}`), goal.question, goal.answer]);
  const key = el(
    "p.quiet",
    "The good answer is unsat, but for no_input and contradiction, where unsat says that the proof is empty.",
  );
  return goals.length > 0 && [el("h3", "Proof goals"), table(["Goal", "Question", "Solver's answer"], rows), key];
}

function coverage({ coveredBy }) {
  if (!coveredBy?.length) return coveredBy ? "no test" : "not recorded";
  const names = () =>
    el(
      "ul",
      coveredBy.map((number) => el("li", results.tests[number])),
    );
  return coveredBy.length <= 5 ? names() : fold(count(coveredBy.length, "test"), names);
}

async function mutantContents(mutant) {
  return [
    doubts(mutant),
    diff(mutant),
    facts([
      ...mutant.reasons,
      ...(mutant.killedBy === null ? [] : [["Killed by", results.tests[mutant.killedBy]]]),
      ["Covered by", coverage(mutant)],
      [
        "Mutant",
        [
          link("mutants", mutant.id, mutant.id),
          `, ${mutant.group}, in `,
          link("source", mutant.id, mutant.function || mutant.path),
        ],
      ],
    ]),
    mutant.test && [
      el("h3", "Generated test"),
      code(mutant.test.text),
      el("p.quiet", `${mutant.test.path}. ${results.pinsBehaviour}`),
    ],
    goalTable(mutant.goals),
    await behind(mutant.id, mutant.steps, true),
  ];
}

function mutantRow(mutant, open = false) {
  const heading = [
    badge(mutant.category),
    el("code.place", mutant.place),
    el("code.grow", el("del", mutant.original), " → ", el("ins", mutant.replacement || "(nothing)")),
    doubtBadge(mutant),
    mutant.uncovered && badge("note", "uncovered"),
    mutant.underContract && badge("note", "only under the contract"),
    el("span.quiet", mutant.function),
  ];
  return fold(heading, () => mutantContents(mutant), open);
}

function categoryFilters(redraw) {
  return [...groupBy(results.mutants, (mutant) => mutant.category)].map(([name, members]) => {
    const box = set(el("input"), { type: "checkbox", checked: !hidden.has(name) });
    box.onchange = () => redraw(box.checked ? hidden.delete(name) : hidden.add(name));
    return el(`label.badge.${name}`, box, `${name} ${members.length.toLocaleString("en")}`);
  });
}

function mutantsView(subject) {
  const named = results.mutants.find((mutant) => mutant.id === subject);
  if (named) return el("div.rows", mutantRow(named, true));
  const list = el("div");
  const draw = () => {
    const wanted = search.value.toLowerCase();
    const found = results.mutants.filter(
      (m) =>
        !hidden.has(m.category) &&
        (!group.value || m.group === group.value) &&
        (!uncovered.checked || m.uncovered) &&
        `${m.place} ${m.function} ${m.id} ${m.original} ${m.replacement}`.toLowerCase().includes(wanted),
    );
    const sections = [...groupBy(found, (mutant) => mutant.category)].map(([name, members]) => {
      const title = `${results.categories[name]} (${members.length.toLocaleString("en")})`;
      const open = isOpen(members[0]) || found.length === members.length || wanted !== "";
      return set(
        fold(el("h2", title), () => paged(members, mutantRow), open),
        { className: "group" },
      );
    });
    status.textContent =
      found.length === results.mutants.length ? "" : `${found.length} of ${results.mutants.length} shown`;
    list.replaceChildren(...sections);
  };
  const search = searchBox("Filter by file, function or code", draw);
  const groups = [...new Set(results.mutants.map((mutant) => mutant.group))].sort().map((name) => [name, name]);
  const group = chooser("Operator", [["", "every operator"], ...groups], draw);
  const uncovered = set(el("input"), { type: "checkbox", onchange: draw });
  const status = set(el("span.quiet"), { role: "status" });
  draw();
  return [
    el("div.filters", search, group, el("label", uncovered, "uncovered only")),
    el("div.filters", categoryFilters(draw), status),
    list,
  ];
}

// Mutants overlap, so each stretch of a line takes the colour of the most pressing one that starts on the line.
function markedLine(file, index, mutants) {
  const [start, end] = [file.starts[index], file.starts[index + 1]];
  const edges = [...new Set([start, end, ...mutants.flatMap((m) => [m.offset, Math.min(m.end, end)])])].sort(
    (a, b) => a - b,
  );
  const stretches = edges.slice(1).map((to, n) => {
    const over = mutants.find((mutant) => mutant.offset <= edges[n] && to <= mutant.end);
    const text = chomp(file.text(edges[n], to));
    return over ? el(`mark.${over.category}`, text) : text;
  });
  if (!mutants.length) return sourceLine("same", index + 1, stretches);
  const counts = [...groupBy(mutants, (m) => m.category)].map(([name, members]) =>
    badge(name, `${members.length} ${name}`),
  );
  const rows = () =>
    el(
      "div.rows",
      mutants.map((mutant) => mutantRow(mutant, mutants.length === 1)),
    );
  return fold(sourceLine("same", index + 1, stretches, el("span.counts", counts)), rows);
}

function listing(path, chosen) {
  const file = fileAt(path);
  const shown = mutantsByPath.get(path).filter((mutant) => !hidden.has(mutant.category) || mutant === chosen);
  const byLine = groupBy(shown, (mutant) => file.lineOf(mutant.offset));
  const target = chosen ? file.lineOf(chosen.offset) : -1;
  const chunks = [];
  for (let from = 0; from < file.lines; from += CHUNK_LINES) {
    const length = Math.min(CHUNK_LINES, file.lines - from);
    const chunk = el("div");
    chunk.style.minHeight = `${length * LINE_REMS}rem`;
    const fill = () =>
      chunk.append(...Array.from({ length }, (_, n) => markedLine(file, from + n, byLine.get(from + n) ?? [])));
    if (from <= target && target < from + length) {
      fill();
      chunk.children[target - from].firstChild.dataset.start = "";
    } else if (chunks.length < EAGER_CHUNKS && shown.length < 2000) {
      fill();
    } else {
      const whenNear = (entries, observer) =>
        entries.some((entry) => entry.isIntersecting) && fill(observer.disconnect());
      new IntersectionObserver(whenNear, { rootMargin: "2000px" }).observe(chunk);
    }
    chunks.push(chunk);
  }
  return el("div.source", chunks);
}

function sourceView(subject) {
  const chosen = results.mutants.find((mutant) => mutant.id === subject);
  const holder = el("div");
  const draw = () => holder.replaceChildren(listing(file.value, chosen?.path === file.value ? chosen : null));
  const options = [...sources.keys()].map((path) => {
    const mutants = mutantsByPath.get(path);
    return [path, `${path} (${mutants.filter(isOpen).length} of ${count(mutants.length, "mutant")} open)`];
  });
  const file = set(chooser("File", options, draw), { value: (chosen ?? results.mutants[0]).path });
  draw();
  return [el("div.filters", file, categoryFilters(draw)), holder];
}
