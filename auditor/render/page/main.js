// The checks, the audit, the tabs and the keys.

function checksView(subject) {
  const failures = results.checks.filter((check) => check.outcome !== "passed");
  const row = (check, open = check === failures[0] || results.checks.length === 1) =>
    keptFold(
      check.name,
      [badge(check.outcome), el("span.grow", check.name), doubtBadge(check)],
      async () => [doubts(check), facts(check.facts), await behind(check.name, check.steps)],
      open,
    );
  const all = [...failures, ...results.checks.filter((check) => check.outcome === "passed")];
  const named = all.find((check) => check.name === subject);
  return oneOrAll(subject, "check", named, row, () => keptList(all, ({ name }) => name, row));
}

function auditView() {
  const tools = results.tools.map((tool) => [tool.name, tool.version, tool.standing, el("code", tool.sha256)]);
  const omission = (each) => {
    const text = `${each.count} ${each.what}: ${each.reason}`;
    return each.names ? fold(text, () => bullets(each.names)) : el("p", text);
  };
  return [
    !results.sections.length && el("p", "The audit vouches for nothing in this ledger: see its findings."),
    results.sections.map((section) => [el("h2", section.title), bullets(section.lines)]),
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
  ["files", "Files", filesView, results.files.length],
  ["mutants", "Mutants", mutantsView, results.mutants.length],
  ["source", "Source", sourceView, sources.size],
  ["proofs", "Proofs", proofsView, results.proofs.length + results.controls.length],
  ["events", "Events", eventsView],
  ["audit", "Audit", auditView],
].filter(([, , , size]) => size !== 0);

const [nav, main] = [document.querySelector("nav"), document.querySelector("main")];
nav.append(
  ...views.map(([name, title, , size]) => link(name, "", title, size && el("span.quiet", ` ${figure(size)}`))),
);

// The filters go along from one tab of mutants to another.
function updateTabs() {
  const filtered = ["files", "mutants", "source"];
  const { file, ...filters } = filtered.includes(readAddress().view) ? currentFilters() : {};
  views.forEach(([name], n) => {
    const inFile = name !== "files" && mutantsByPath.has(file) && { file };
    nav.children[n].href = addressOf(name, "", filtered.includes(name) ? { ...filters, ...inFile } : {});
  });
}

let visits = 0;
async function route() {
  const visit = ++visits;
  const { view, subject } = readAddress();
  const known = views.findIndex(([name]) => name === view);
  const [name, , draw] = views[Math.max(known, 0)];
  if (known < 0) history.replaceState(history.state, "", addressOf(name, "", view ? {} : readAddress().query));
  const notice = view && known < 0 && missing("part", subject ? `${view}/${subject}` : view);
  const contents = el("div", notice, await draw(known < 0 ? "" : subject));
  while (filling.size) await Promise.all(filling);
  if (visit !== visits) return;
  [...nav.children].forEach((tab, n) => (tab.ariaCurrent = views[n][0] === name ? "page" : null));
  updateTabs();
  main.replaceChildren(contents);
  takePosition(Boolean(subject));
}

// Where the reader left this page, or else at what its address names, or else at its top.
function takePosition(hasSubject) {
  const [notice, starts] = [main.querySelector(".missing"), [...main.querySelectorAll("[data-start]")]];
  const start = !notice && (starts.at(-1) ?? (hasSubject && main.querySelector("summary")));
  if (start) start.focus({ preventScroll: true });
  if (history.state) scrollTo(0, history.state.scrollY);
  else scrollTo(0, Math.min(scrollY, document.querySelector("header").offsetHeight));
  const goal = !history.state && (notice ?? start);
  if (goal && goal.getBoundingClientRect().top > innerHeight / 2) goal.scrollIntoView();
}

function drawBar() {
  const items = results.mutants.length
    ? results.mutants.filter((mutant) => mutant.category !== "unviable")
    : results.checks;
  const parts = [...groupBy(items, (item) => item.category ?? item.outcome)];
  parts.sort(([a], [b]) => (b === "killed") - (a === "killed") || (a === "passed") - (b === "passed"));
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
    const rows = [...main.querySelectorAll("summary, .files td a")].filter((row) => row.checkVisibility());
    rows[Math.max(rows.indexOf(document.activeElement) + (event.key === "j" ? 1 : -1), 0)]?.focus();
  }
}

history.scrollRestoration = "manual"; // the browser's own comes before the view is drawn
addEventListener("click", (event) => event.target.closest("a") && history.replaceState({ scrollY }, ""));
addEventListener("amended", updateTabs);
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
drawBar();
await route();
