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
const figure = new Intl.NumberFormat("en").format;
const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const badge = (tone, text = tone) => el(`span.badge.${tone}`, text);
const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
const bullets = (lines) =>
  el(
    "ul",
    lines.map((line) => el("li", line)),
  );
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

const filling = new Set(); // the contents that are being made

// A row whose contents are made when it is first opened.
function fold(heading, contents, open = false) {
  const row = el("details", el("summary", heading));
  const fill = async () => row.append(el("div.inside", await contents()));
  if (open) {
    const filled = fill().finally(() => filling.delete(filled));
    filling.add(filled);
  } else row.addEventListener("toggle", fill, { once: true });
  return set(row, { open });
}

function paged(items, rowOf, atLeast = 0) {
  const rows = el("div.rows");
  const more = el("button.more");
  const grow = (number) => {
    const added = items.slice(rows.childElementCount, rows.childElementCount + number).map((item) => rowOf(item));
    rows.append(...added);
    more.hidden = rows.childElementCount === items.length;
    more.textContent = `Show more (${figure(items.length - rows.childElementCount)} left)`;
    return added[0];
  };
  more.onclick = () => grow(PAGE_ROWS).querySelector("summary")?.focus();
  grow(Math.max(PAGE_ROWS, atLeast));
  return el("div", rows, more);
}

function searchBox(label, value, oninput) {
  const hints = { placeholder: `${label} (press /)`, ariaLabel: label, autocapitalize: "off", spellcheck: false };
  return set(el("input"), { type: "search", value: value ?? "", oninput }, hints);
}

// `any` is the text of the option whose value is empty.
function chooser(label, values, any, chosen, onchange) {
  const options = values.map((value) => set(el("option", value || any), { value, selected: value === chosen }));
  return set(el("select", options), { ariaLabel: label, onchange });
}

const checkbox = (checked, onchange) => set(el("input"), { type: "checkbox", checked, onchange });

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
