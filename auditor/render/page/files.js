// The table of files, worst first.

function filesTable(shown) {
  if (!shown.length) return nothingShown("files");
  const [byPath, { file, ...filters }] = [groupBy(shown, (mutant) => mutant.path), currentFilters()];
  const row = ({ path, score, detection }) => [
    linkTo(addressOf("mutants", "", { ...filters, file: path }), el("code", path)),
    el("strong", score),
    detection,
    el("span.counts", countBadges(byPath.get(path))),
  ];
  const rows = results.files.filter(({ path }) => byPath.has(path)).map(row);
  return [
    el("div.files", table(["File", "Score", "Detection", "Mutants"], rows)),
    el(
      "p.quiet",
      "Worst first. The counts follow the filters, and the scores are of the whole file. ",
      linkTo(addressOf("mutants", "", filters), `List the ${count(shown.length, "mutant")}`),
    ),
  ];
}

function staleAcceptances({ title, lines }) {
  const row = ([fingerprint, text]) => el("p", mutantNamed(fingerprint) ? link("mutants", fingerprint, text) : text);
  return lines.length > 0 && [el("h2", `${title} (${lines.length})`), paged(lines, row)];
}

const filesView = () => [filteredView(filesTable), staleAcceptances(results.stale)];
