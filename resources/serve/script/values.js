// Shows a value to somebody who does not read JSON: records as named lines, and lists of them as tables.

const ITEMS_AT_FIRST = 50;
const ITEMS_AT_A_TIME = 500;
const MOST_COLUMNS = 12;

// `spelt` is applied to every text.
function viewOf(value, spelt = (text) => text) {
  const view = (part) => viewOf(part, spelt);
  const text = (words, tone = "") => make("div", { class: `text ${tone}`, dir: "auto" }, words);
  if (typeof value === "boolean") return text(value ? "Yes" : "No");
  if (value === null || value === "" || (hasParts(value) && !Object.keys(value).length)) return text("—", "quiet");
  if (!hasParts(value)) return text(spelt(String(value)));
  if (isFile(value)) {
    const { name, text: content, ...more } = value;
    return folded(spelt(name), () => [view(content), recordView(more, spelt)]);
  }
  if (isRecord(value)) return recordView(value, spelt);
  const columns = columnsOf(value);
  if (!columns) {
    const list = make("ol", { class: "items" });
    return inPortions(list, list, value, (item) => make("li", {}, view(item)));
  }
  const body = make("tbody");
  const head = make("tr", {}, columns.map((name) => make("th", { scope: "col" }, labelOf(spelt(name)))));
  const table = make("table", {}, make("thead", {}, head), body);
  const cell = (item, name) => make("td", {}, Object.hasOwn(item, name) && view(item[name]));
  const scroller = make("div", { class: "wide", tabindex: 0, role: "group", "aria-label": "Table" }, table);
  return inPortions(scroller, body, value, (item) => make("tr", {}, columns.map((name) => cell(item, name))));
}

function recordView(record, spelt) {
  const list = make("dl", { class: "record" });
  const line = ([name, part]) => make("div", {}, make("dt", {}, labelOf(spelt(name))), make("dd", {}, viewOf(part, spelt)));
  return inPortions(list, list, Object.entries(record), line);
}

// Null for a list that would not read well as a table.
function columnsOf(items) {
  if (!items.every((item) => isRecord(item) && !isFile(item) && !Object.values(item).some(hasParts))) return null;
  const names = [...new Set(items.flatMap(Object.keys))];
  return names.length && names.length <= MOST_COLUMNS ? names : null;
}

function inPortions(whole, holder, items, elementOf) {
  const add = (count) => {
    holder.append(...items.slice(holder.children.length, holder.children.length + count).map(elementOf));
    const left = items.length - holder.children.length;
    say(more, left ? `Show more (${number(left)} left)` : "");
  };
  const more = button("", () => add(ITEMS_AT_A_TIME), { class: "link" });
  add(ITEMS_AT_FIRST);
  return more.hidden ? whole : make("div", {}, whole, more);
}

// The content is made when it is first opened.
function folded(title, content) {
  const fold = make("details", {}, make("summary", {}, title));
  fold.addEventListener("toggle", () => fold.append(make("div", { class: "stack" }, content())), { once: true });
  return fold;
}
