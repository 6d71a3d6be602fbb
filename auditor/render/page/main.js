// The remaining views, the tabs and the keys.

function findingsView() {
  const row = (finding) => {
    const contents = async () => {
      const raw = await evidence();
      const event = raw.events[finding.event];
      return event ? el("div.rows", eventRow(raw, event, true)) : el("p.quiet", "There is no event to show.");
    };
    return fold([badge("failed", finding.code), el("span.grow", finding.message)], contents);
  };
  return paged(results.findings, row);
}

function checksView() {
  const failures = results.checks.filter((check) => check.outcome !== "passed");
  const row = (check) =>
    fold(
      [badge(check.outcome), el("span.grow", check.name), doubtBadge(check)],
      async () => [doubts(check), facts(check.facts), await behind(check.name, check.steps)],
      check === failures[0] || results.checks.length === 1,
    );
  return paged([...failures, ...results.checks.filter((check) => check.outcome === "passed")], row);
}

function proofsView() {
  const row = (proof) =>
    fold(
      [
        el("code.place", proof.name),
        el(`span.grow.toned.${proof.tone}`, proof.text),
        doubtBadge(proof),
        el("code.quiet", proof.place),
      ],
      async () => [doubts(proof), goalTable(proof.goals), await behind(proof.name, proof.steps)],
    );
  const controls = results.controls.length > 0 && [
    el("h2", "Controls: broken on purpose"),
    paged(results.controls, row),
  ];
  return [el("h2", "Contracts on unmutated source"), paged(results.proofs, row), controls];
}

function auditView() {
  const list = (lines) =>
    el(
      "ul",
      lines.map((line) => el("li", line)),
    );
  const tools = results.tools.map((tool) => [tool.name, tool.version, tool.standing, el("code", tool.sha256)]);
  const omission = (each) => {
    const text = `${each.count} ${each.what}: ${each.reason}`;
    return each.names ? fold(text, () => list(each.names)) : el("p", text);
  };
  return [
    !results.sections.length && el("p", "The audit vouches for nothing in this ledger: see its findings."),
    results.sections.map((section) => [el("h2", section.title), list(section.lines)]),
    results.leftOut.length > 0 && [el("h2", "Left out"), el("div.rows", results.leftOut.map(omission))],
    results.identity.length > 0 && [
      el("h2", "Run"),
      facts(results.identity.map(([label, value]) => [label, el("code", value)])),
    ],
    tools.length > 0 && [el("h2", "Tools"), table(["Tool", "Version", "Standing", "SHA-256"], tools)],
  ];
}

const views = [
  ["findings", "Findings", findingsView, results.findings.length],
  ["checks", "Checks", checksView, results.checks.length],
  ["mutants", "Mutants", mutantsView, results.mutants.length],
  ["source", "Source", sourceView, sources.size],
  ["proofs", "Proofs", proofsView, results.proofs.length + results.controls.length],
  ["events", "Events", eventsView],
  ["audit", "Audit", auditView],
].filter(([, , , size]) => size !== 0);

const [nav, main] = [document.querySelector("nav"), document.querySelector("main")];
nav.append(
  ...views.map(([name, title, , size]) =>
    link(name, "", title, size && el("span.quiet", ` ${size.toLocaleString("en")}`)),
  ),
);

async function route() {
  const address = location.hash;
  const [name, subject = ""] = address.slice(1).split("/");
  const chosen = Math.max(
    views.findIndex((view) => view[0] === name),
    0,
  );
  const contents = el("div", await views[chosen][2](subject));
  if (address !== location.hash) return;
  [...nav.children].forEach((tab, n) => (tab.ariaCurrent = n === chosen ? "page" : null));
  main.replaceChildren(contents);
  if (subject) (main.querySelector("[data-start]") ?? main.querySelector("summary"))?.focus();
}

function drawBar() {
  const items = results.mutants.length
    ? results.mutants.filter((mutant) => mutant.category !== "unviable")
    : results.checks;
  const parts = [...groupBy(items, (item) => item.category ?? item.outcome)];
  parts.sort(([a], [b]) => ["killed", "passed"].includes(b) - ["killed", "passed"].includes(a));
  for (const [name, members] of parts) {
    const part = set(el(`i.${name}`), { title: `${members.length} ${name}` });
    part.style.flexGrow = members.length;
    document.getElementById("bar").append(part);
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input[type=search], select")) return;
  if (event.key === "/" && main.querySelector("input[type=search]")) {
    event.preventDefault();
    main.querySelector("input[type=search]").focus();
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...main.querySelectorAll("summary")].filter((row) => row.checkVisibility());
    rows[Math.max(rows.indexOf(document.activeElement) + (event.key === "j" ? 1 : -1), 0)]?.focus();
  }
}

addEventListener("hashchange", route);
addEventListener("keydown", onKey);
drawBar();
await route();
