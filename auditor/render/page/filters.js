// The filters that the files, the mutants and the source share.

const FILTER_KEYS = ["q", "file", "operator", "uncovered", "hide"];
const SHORTEST_LABEL = 4;

const mutantsByPath = groupBy(results.mutants, (mutant) => mutant.path);
const categories = [...groupBy(results.mutants, (mutant) => mutant.category).keys()];
const operators = [...new Set(results.mutants.map((mutant) => mutant.group))].sort();
const mutantNamed = (name) => results.mutants.find((each) => each.id === name || each.fingerprint === name);
const needsAttention = ({ category }) =>
  !["killed", "unviable", "equivalent", "accepted", "elsewhere"].includes(category);

function currentFilters() {
  const { query } = readAddress();
  return Object.fromEntries(FILTER_KEYS.filter((key) => query.get(key)).map((key) => [key, query.get(key)]));
}

// A word may be anywhere in the place or the code. It must start a label or an id, or 12 would match at random.
function hasWord(mutant, word) {
  const { id, fingerprint, outcome, category, triage, group } = mutant;
  mutant.text ??= `${mutant.place}: ${mutant.function} ${mutant.original} ${mutant.replacement}`.toLowerCase();
  mutant.labels ??= [id, id.slice(2), fingerprint, fingerprint.slice(2), outcome, category, triage, group]
    .concat(outcome === "survived" ? ["survivors"] : [], mutant.uncovered ? ["uncovered"] : [])
    .map((label) => ` ${label}`)
    .join("");
  return mutant.text.includes(word) || (word.length >= SHORTEST_LABEL && mutant.labels.includes(` ${word}`));
}

function select({ q = "", file, operator, uncovered, hide = "" }) {
  const [words, hidden] = [wordsOf(q).filter((word) => word !== "->" && word !== "→"), new Set(hide.split(","))];
  const matching = results.mutants.filter(
    (mutant) =>
      (!operator || mutant.group === operator) &&
      (!uncovered || mutant.uncovered) &&
      words.every((word) => hasWord(mutant, word)),
  );
  const isInFile = (mutant) => !file || mutant.path === file;
  const visibleAnywhere = matching.filter((mutant) => !hidden.has(mutant.category));
  return {
    shown: visibleAnywhere.filter(isInFile),
    byCategory: groupBy(matching.filter(isInFile), (mutant) => mutant.category), // hidden ones too
    byPath: groupBy(visibleAnywhere, (mutant) => mutant.path), // in other files too
  };
}

// The filters above whatever `draw` makes of the mutants that pass them.
// `paths` are the files to choose from, with "" for all. Where the address names none, `firstPath` is chosen.
function filteredView(draw, paths = [""], firstPath = "") {
  const start = currentFilters();
  const isKnown = paths.includes(start.file);
  const [holder, status] = [el("div"), set(el("span.quiet"), { role: "status" })];
  const change = (changes, how) => {
    amendAddress({ ...changes, open: "", line: "" }, how);
    refresh();
  };
  const search = searchBox("Filter by file, function, code or outcome", start.q, () =>
    change({ q: search.value.trim() }),
  );
  const file = chooser("File", paths, "every file", isKnown ? start.file : firstPath, () =>
    change({ file: file.value }, { subject: "", isNewPage: true }),
  );
  const operator = chooser("Operator", ["", ...operators], "every operator", start.operator, () =>
    change({ operator: operator.value }),
  );
  const uncovered = checkbox(Boolean(start.uncovered), () => change({ uncovered: uncovered.checked && "1" }));
  const hide = () => change({ hide: categories.filter((_, n) => !boxes[n].checked).join(",") });
  const boxes = categories.map((name) => checkbox(!start.hide?.split(",").includes(name), hide));
  const counts = categories.map(() => el("span"));

  function refresh() {
    const { shown, byCategory, byPath } = select({ ...currentFilters(), file: file.value, operator: operator.value });
    categories.forEach((name, n) => (counts[n].textContent = `${name} ${figure(byCategory.get(name)?.length ?? 0)}`));
    for (const option of [...file.options].filter((each) => each.value)) {
      option.textContent = visible(`${option.value} (${count(byPath.get(option.value)?.length ?? 0, "mutant")})`);
    }
    const isAll = shown.length === results.mutants.length;
    status.textContent = isAll ? "" : `${figure(shown.length)} of ${figure(results.mutants.length)} shown`;
    holder.replaceChildren(el("div", draw(shown, file.value)));
  }

  refresh();
  const chips = categories.map((name, n) =>
    set(el(`label.badge.${name}`, boxes[n], counts[n]), { title: results.categories[name] }),
  );
  return [
    start.file && !isKnown && paths.length > 1 && missing("file", start.file),
    start.operator && !operators.includes(start.operator) && missing("mutant of the operator", start.operator),
    el("div.filters", search, paths.some(Boolean) && file, operator, el("label", uncovered, "uncovered only")),
    el("div.filters", chips, status),
    holder,
  ];
}

const nothingShown = (view) => el("p", "No mutant passes these filters. ", link(view, "", "Clear them"));
const countBadges = (mutants) =>
  [...groupBy(mutants, (mutant) => mutant.category)].map(([name, members]) =>
    badge(name, `${figure(members.length)} ${name}`),
  );
