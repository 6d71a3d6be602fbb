// The contracts on unmutated source, the controls, and what a contract says of a mutant.

// A "no" is bad only on unmutated source. Of a mutant or a control, it is what one hopes for.
function goalTable(goals, isToned) {
  const rows = goals.map(([question, answer, tone, part, raw]) => [
    [question, part && el("div.quiet", `Only this part: ${part}`)],
    el(isToned ? `strong.toned.${tone}` : "strong", answer),
    el("code.quiet", raw),
  ]);
  return goals.length > 0 && el("div.goals", table(["Goal", "Answer", "In the solver's terms"], rows));
}

function mutantProof(proof) {
  return [
    el("h3", "The contract"),
    el("p", proof.meaning, " ", link("proofs", proof.function, "See the contract")),
    el("p.quiet", `With the mutant: ${proof.text}`),
    goalTable(proof.goals, false),
  ];
}

async function proofContents(proof) {
  const { path, line, assumptions } = proof;
  const place = linkTo(addressOf("source", "", { file: path, line }), "See it in source");
  return [
    doubts(proof),
    proof.meaning && el("p", proof.meaning),
    proof.contract && [el("h3", "Contract"), code(proof.contract)],
    sources.has(path) && el("p", place, " ", el("code.quiet", `${path}:${line}`)),
    assumptions && [
      el("h3", "Assumptions, which nothing has proved"),
      assumptions.length ? bullets(assumptions) : el("p", "None."),
    ],
    proof.goals.length > 0 && el("h3", "Goals"),
    goalTable(proof.goals, Boolean(path)),
    await behind(proof.name, proof.steps),
  ];
}

function proofRow(proof, open = false) {
  const heading = [
    badge(proof.tone, proof.label),
    el("code.place", proof.name),
    el("span.grow", proof.text),
    doubtBadge(proof),
  ];
  return keptFold(proof.name, heading, () => proofContents(proof), open);
}

function proofsView(subject) {
  const section = (title, rows) => rows.length > 0 && [el("h2", title), keptList(rows, ({ name }) => name, proofRow)];
  const named = [...results.proofs, ...results.controls].find(({ name }) => name === subject);
  return oneOrAll(subject, "proof of", named, proofRow, () => [
    section("Contracts on unmutated source", results.proofs),
    section("Controls: broken on purpose", results.controls),
  ]);
}
