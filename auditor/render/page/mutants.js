// The list of mutants, and all that is known of one.

const missingMutant = (name) =>
  missing("mutant", name, "An id changes with any edit of its file, and a fingerprint only with the code around it.");
const editOf = (mutant) =>
  el("code.grow", el("del", mutant.original), " → ", el("ins", mutant.replacement || "(nothing)"));

function coverage({ coveredBy }) {
  if (!coveredBy?.length) return coveredBy ? "no test" : "not recorded";
  const names = () => bullets(coveredBy.map((number) => results.tests[number]));
  return coveredBy.length <= 5 ? names() : fold(count(coveredBy.length, "test"), names);
}

// A page that is not served securely has no clipboard, and a browser may refuse it. The selection is the way round.
async function copy(text, shown) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    getSelection().selectAllChildren(shown);
    const exactly = (event) => event.preventDefault(event.clipboardData.setData("text/plain", text));
    shown.addEventListener("copy", exactly, { once: true });
    return document.execCommand("copy");
  }
}

function generatedTest({ text, name, folder, adopt }) {
  const [shown, said] = [code(text), set(el("span.quiet"), { ariaLive: "polite" })];
  const onclick = async () =>
    (said.textContent = (await copy(text, shown)) ? "Copied." : "The browser refused. The test is selected: copy it.");
  return [
    el("h3", "Generated test"),
    shown,
    el("div.filters", set(el("button", "Copy the test"), { onclick }), said),
    el(
      "p.destination",
      ["Save it as ", el("code", name), " in "],
      folder ? ["the folder ", el("code", `${folder}/`)] : "the top folder of the source",
      ", which is the mutant's package.",
      adopt && [" Or run ", el("code", adopt), "."],
    ),
    el("p.quiet", results.pinsBehaviour),
  ];
}

async function mutantContents(mutant) {
  const name = (text) => link("mutants", text, el("code", text));
  return [
    doubts(mutant),
    diff(mutant),
    el("p", link("source", mutant.id, "See it in source"), " ", el("code.quiet", mutant.place)),
    facts([
      ...mutant.reasons,
      ...(mutant.killedBy === null ? [] : [["Killed by", results.tests[mutant.killedBy]]]),
      ["Covered by", coverage(mutant)],
      ["Mutant", [name(mutant.id), `, ${mutant.group}`, mutant.function && `, in ${mutant.function}`]],
      ["Fingerprint", name(mutant.fingerprint)],
    ]),
    mutant.test && generatedTest(mutant.test),
    mutant.proof && mutantProof(mutant.proof),
    await behind(mutant.id, mutant.steps, mutant),
  ];
}

function mutantRow(mutant, open = false) {
  const heading = [
    badge(mutant.category),
    el("code.place", mutant.place),
    editOf(mutant),
    doubtBadge(mutant),
    mutant.uncovered && badge("note", "uncovered"),
    mutant.triage === "equivalent_under_declared_contract" && badge("note", "only under the contract"),
    el("span.quiet", mutant.function),
  ];
  return keptFold(mutant.id, heading, () => mutantContents(mutant), open);
}

function mutantGroups(shown) {
  const [groups, kept] = [groupBy(shown, (mutant) => mutant.category), openRows()];
  const gone = kept.filter((key) => !(key in results.categories || mutantNamed(key)));
  const group = ([name, members]) => {
    const title = el("h2", `${results.categories[name]} (${figure(members.length)})`);
    const isWanted = groups.size === 1 || currentFilters().q || members.some(({ id }) => kept.includes(id));
    const rows = () => keptList(members, ({ id }) => id, mutantRow);
    return set(keptFold(name, title, rows, needsAttention(members[0]) || Boolean(isWanted)), { className: "group" });
  };
  return [gone.map(missingMutant), shown.length ? [...groups].map(group) : nothingShown("mutants")];
}

function mutantsView(subject) {
  const named = mutantNamed(subject);
  if (named) return el("div.rows", mutantRow(named, true));
  return [subject && missingMutant(subject), filteredView(mutantGroups, ["", ...[...mutantsByPath.keys()].sort()])];
}
