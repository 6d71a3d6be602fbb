// Each file's source: the lines around one edit, and the whole with its mutants in place.

const CONTEXT_LINES = 3;
const CHUNK_LINES = 100;
const LINE_REMS = 1.4;
const EAGER_CHUNKS = 10;

const sources = new Map(results.sources);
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

// Mutants overlap, so each stretch of a line takes the colour of the chosen or the most pressing one that starts there.
function markedLine(file, index, mutants, chosen) {
  const [start, end] = [file.starts[index], file.starts[index + 1]];
  const edges = [...new Set([start, end, ...mutants.flatMap((m) => [m.offset, Math.min(m.end, end)])])].sort(
    (a, b) => a - b,
  );
  const stretches = edges.slice(1).map((to, n) => {
    const over = mutants.filter((mutant) => mutant.offset <= edges[n] && to <= mutant.end);
    const text = chomp(file.text(edges[n], to));
    if (over.includes(chosen)) return el(`mark.chosen.${chosen.category}`, text);
    return over.length ? el(`mark.${over[0].category}`, text) : text;
  });
  if (!mutants.length) return sourceLine("same", index + 1, stretches);
  const row = (mutant) => {
    const drawn = mutantRow(mutant, mutants.length === 1 && mutant !== chosen);
    drawn.classList.toggle("chosen", mutant === chosen);
    return drawn;
  };
  const heading = sourceLine("same", index + 1, stretches, el("span.counts", countBadges(mutants)));
  return keptFold(`L${index + 1}`, heading, () => el("div.rows", mutants.map(row)), mutants.includes(chosen));
}

// `target` is the index of the line to mark, or -1.
function listing(file, shown, chosen, target) {
  const byLine = groupBy(shown, (mutant) => file.lineOf(mutant.offset));
  const wanted = [target, ...openRows().map((key) => key.slice(1) - 1)];
  const chunks = [];
  for (let from = 0; from < file.lines; from += CHUNK_LINES) {
    const length = Math.min(CHUNK_LINES, file.lines - from);
    const chunk = el("div");
    chunk.style.minHeight = `${length * LINE_REMS}rem`;
    const fill = () =>
      chunk.append(...Array.from({ length }, (_, n) => markedLine(file, from + n, byLine.get(from + n) ?? [], chosen)));
    const holds = (index) => from <= index && index < from + length;
    if (wanted.some(holds) || (chunks.length < EAGER_CHUNKS && shown.length < 2000)) {
      fill();
    } else {
      const whenNear = (entries, observer) =>
        entries.some((entry) => entry.isIntersecting) && fill(observer.disconnect());
      new IntersectionObserver(whenNear, { rootMargin: "2000px" }).observe(chunk);
    }
    if (holds(target)) markAsTarget(chunk.children[target - from]);
    chunks.push(chunk);
  }
  return el("div.source", chunks);
}

function markAsTarget(line) {
  const heading = line.querySelector("summary") ?? set(line, { tabIndex: -1 });
  heading.classList.add("target");
  heading.dataset.start = "";
}

function fileInFull(shown, path) {
  const [file, { subject, query }] = [fileAt(path), readAddress()];
  const named = mutantNamed(subject);
  const chosen = named?.path === path ? named : null;
  const line = query.get("line");
  const hasLine = /^[1-9]\d*$/.test(line) && line <= file.lines;
  const target = chosen ? file.lineOf(chosen.offset) : hasLine ? line - 1 : -1;
  return [
    line && !hasLine && missing("line", `${path}:${line}`),
    el("h2.file", el("code", chosen?.place ?? path), chosen && [" ", editOf(chosen)]),
    listing(file, chosen && !shown.includes(chosen) ? [...shown, chosen] : shown, chosen, target),
  ];
}

function sourceView(subject) {
  const chosen = mutantNamed(subject);
  const first = chosen?.path ?? results.files[0]?.path ?? results.sources[0][0];
  return [subject && !chosen && missingMutant(subject), filteredView(fileInFull, [...sources.keys()], first)];
}
