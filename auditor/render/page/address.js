// All that a reader chooses is kept in the address, as #VIEW/SUBJECT?QUERY, so that it can be reloaded and sent.

function readAddress() {
  const [, view, subject, query] = location.hash.match(/^#?([^/?]*)\/?([^?]*)\??(.*)$/s);
  try {
    return { view, subject: decodeURIComponent(subject), query: new URLSearchParams(query) };
  } catch {
    return { view, subject, query: new URLSearchParams(query) }; // a stray %
  }
}

function addressOf(view, subject = "", query = {}) {
  const [path, terms] = [encodeURIComponent(subject), String(new URLSearchParams(query))];
  return `#${view}${path && `/${path}`}${terms && `?${terms}`}`.replaceAll("%2F", "/").replaceAll("%2C", ",");
}

const linkTo = (href, ...text) => set(el("a", text), { href });
const link = (view, subject, ...text) => linkTo(addressOf(view, subject), text);

// Changes the address without drawing the view again. An empty value takes its key out.
function amendAddress(changes, { subject = readAddress().subject, isNewPage = false } = {}) {
  const { view, query } = readAddress();
  for (const [key, values] of Object.entries(changes)) {
    query.delete(key);
    for (const value of [values].flat().filter(Boolean)) query.append(key, value);
  }
  history[isNewPage ? "pushState" : "replaceState"](null, "", addressOf(view, subject, query));
  dispatchEvent(new Event("amended"));
}

const openRows = () => readAddress().query.getAll("open");

// A fold that is in the address while the reader has it open. The page starts at the one that was opened last.
function keptFold(key, heading, contents, open = false) {
  const kept = openRows();
  const row = fold(heading, contents, open || kept.includes(key));
  if (kept.at(-1) === key) row.firstChild.dataset.start = "";
  row.firstChild.addEventListener("click", () =>
    amendAddress({ open: [...openRows().filter((each) => each !== key), !row.open && key] }),
  );
  return row;
}

// A list of such folds, drawn as far as the last open one.
function keptList(items, keyOf, rowOf) {
  const kept = openRows();
  return paged(items, rowOf, items.findLastIndex((item) => kept.includes(keyOf(item))) + 1);
}

const missing = (what, name, ...advice) =>
  set(el("p.missing", `This report has no ${what} `, el("code", name), ". ", advice), { role: "alert" });

// One row alone, where the address names it. Otherwise the whole view.
function oneOrAll(subject, what, found, rowOf, whole) {
  if (found) return el("div.rows", rowOf(found, true));
  return [subject && missing(what, subject), whole()];
}
