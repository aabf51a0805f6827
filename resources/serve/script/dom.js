// Makes elements. Whatever a team or a server says is only ever set as text.

const byId = (id) => document.getElementById(id);
const SVG = byId("icons").namespaceURI;
const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(isShown));
  return element;
}

const make = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);
const unseen = (text) => make("span", { class: "unseen" }, text);
const box = (tone, ...children) => make("p", { class: `box ${tone}` }, ...children);
const fill = (element, ...children) => element.replaceChildren(...children.flat().filter(isShown));

function icon(name) {
  const known = byId(`icon-${name}`) ? name : "extension";
  return draw("svg", { class: "icon", "aria-hidden": "true" }, draw("use", { href: `#icon-${known}` }));
}

// What takes a button's place must not get the second half of a double click.
function button(text, action, attributes = {}) {
  const click = (event) => event.detail < 2 && whileBusy(event.currentTarget, action);
  return make("button", { type: "button", click, ...attributes }, text);
}

// Not `disabled`, which would take the keyboard's focus away.
async function whileBusy(control, action) {
  if (control.hasAttribute("aria-disabled")) return;
  control.setAttribute("aria-disabled", "true");
  try {
    await action();
  } finally {
    control.removeAttribute("aria-disabled");
  }
}

function setText(element, text) {
  // Setting it again would drop what the reader has selected.
  if (element.textContent !== text) element.textContent = text;
}

function say(notice, text = "") {
  setText(notice, text);
  notice.hidden = !text;
}

const announce = (text) => byId("news").replaceChildren(text);

let lastId = 0;
const newId = () => `part-${++lastId}`;

// Shows a list of items. An element that stays is not touched, so it keeps its focus and its edits.
class Rows {
  #rows = new Map();

  // `create(item)` gives an object with an `element`, and perhaps an `update(item)`.
  constructor(parent, keyOf, create) {
    Object.assign(this, { parent, keyOf, create });
  }

  show(items) {
    const before = this.#rows;
    this.#rows = new Map(items.map((item) => [this.keyOf(item), before.get(this.keyOf(item)) ?? this.create(item)]));
    for (const [key, row] of before) if (!this.#rows.has(key)) row.element.remove();
    let next = this.parent.firstChild;
    for (const item of items) {
      const row = this.#rows.get(this.keyOf(item));
      row.update?.(item);
      if (row.element === next) next = next.nextSibling;
      else this.parent.insertBefore(row.element, next);
    }
  }

  get(key) {
    return this.#rows.get(key);
  }
}

// However often it is called, the work is done at most ten times a second.
function throttled(work) {
  let timer = null;
  return () => {
    timer ??= setTimeout(() => {
      timer = null;
      work();
    }, 100);
  };
}
