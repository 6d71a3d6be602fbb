// The pieces that every view is built from. Text enters the page through `el` alone, and only as text nodes.

const PAGE_ROWS = 100;
const INVISIBLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

function visible(text) {
  const spelled = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return String(text).replaceAll("\r\n", "\n").replace(INVISIBLE, spelled);
}

// `shape` is a tag with classes, as in "span.badge.killed". Children may be nested in arrays, or absent.
function el(shape, ...children) {
  const [tag, ...classes] = shape.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child instanceof Node ? child : visible(child));
  }
  return node;
}

const set = Object.assign;
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const badge = (tone, text = tone) => el(`span.badge.${tone}`, text);
const link = (view, subject, ...text) => set(el("a", text), { href: `#${view}/${encodeURIComponent(subject)}` });
const code = (text) => set(el("pre", text), { tabIndex: 0 });
const facts = (pairs) =>
  el(
    "dl",
    pairs.map(([label, value]) => [el("dt", label), el("dd", value)]),
  );
const doubtBadge = ({ marks, rewritten }) =>
  marks.length > 0 && badge("marked", rewritten ? "on rewritten source" : "in doubt");
const doubts = ({ marks }) => marks.map(([label, text]) => el("p.marked.toned", `${label}: ${text}`));

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

async function unpack(id) {
  const packed = Uint8Array.from(atob(document.getElementById(id).textContent), (byte) => byte.charCodeAt(0));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// A row whose contents are made when it is first opened.
function fold(heading, contents, open = false) {
  const row = el("details", el("summary", heading));
  const fill = async () => row.append(el("div.inside", await contents()));
  if (open) fill();
  else row.addEventListener("toggle", fill, { once: true });
  return set(row, { open });
}

function paged(items, rowOf) {
  const rows = el("div.rows");
  const more = el("button.more");
  const grow = () => {
    const added = items.slice(rows.childElementCount, rows.childElementCount + PAGE_ROWS).map((item) => rowOf(item));
    rows.append(...added);
    more.hidden = rows.childElementCount === items.length;
    more.textContent = `Show more (${(items.length - rows.childElementCount).toLocaleString("en")} left)`;
    return added[0];
  };
  more.onclick = () => grow().querySelector("summary")?.focus();
  grow();
  return el("div", rows, more);
}

function searchBox(label, onInput) {
  return set(el("input"), { type: "search", placeholder: `${label} (press /)`, ariaLabel: label, oninput: onInput });
}

function chooser(label, options, onChange) {
  const choices = options.map(([value, text]) => set(el("option", text), { value }));
  return set(el("select", choices), { ariaLabel: label, onchange: onChange });
}

function table(headings, rows) {
  const row = (tag, cells) =>
    el(
      "tr",
      cells.map((cell) => el(tag, cell)),
    );
  return el(
    "div.wide",
    el(
      "table",
      el("thead", row("th", headings)),
      el(
        "tbody",
        rows.map((each) => row("td", each)),
      ),
    ),
  );
}

const results = await unpack("packed-results");
