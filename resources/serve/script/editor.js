// Boxes to correct what is about to be approved. What is not touched goes on exactly as it came.

const MOST_BOXES = 300;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

// An editor has an `element`, and `read()` gives the value. `schema` is that of a tool's arguments, if it is one.
function editorOf(title, value, schema, draft) {
  if (leavesOf(value).length > MOST_BOXES) return jsonEditor(title, value, draft);
  return isRecord(value) && (schema || !isFile(value)) ? recordEditor("", value, schema, draft) : partEditor(title, value, schema, draft);
}

function partEditor(title, value, schema, draft) {
  if (isFile(value)) return { element: viewOf(value, revealed), read: () => value };
  const isEmpty = !hasParts(value) || !Object.keys(value).length;
  if (isEmpty && (hasParts(value) || ["object", "array"].includes(schema?.type))) return jsonEditor(title, value, draft);
  if (Array.isArray(value)) return listEditor(title, value, schema, draft);
  return hasParts(value) ? recordEditor(title, value, schema, draft) : plainEditor(title, value, schema, draft);
}

const group = (title, parts) =>
  title ? make("fieldset", { class: "stack" }, make("legend", {}, title), parts) : make("div", { class: "stack" }, parts);

// A tool's arguments that the agent left out get a box too, and stay out while that is empty.
function recordEditor(title, record, schema, draft) {
  const described = new Map(Object.entries(schema?.properties ?? {}));
  const given = new Map(Object.entries(record));
  const parts = [...new Set([...given.keys(), ...described.keys()])].map((name) => [
    name,
    partEditor(labelOf(revealed(name)), given.get(name), described.get(name), `${draft}/${encodeURIComponent(name)}`),
  ]);
  const read = () => Object.fromEntries(parts.map(([name, part]) => [name, part.read()]).filter(([, value]) => value !== undefined));
  return { element: group(title, parts.map(([, part]) => part.element)), read };
}

function listEditor(title, items, schema, draft) {
  const parts = items.map((item, at) => {
    // An empty cell has the type of its column.
    const part = partEditor(`Item ${at + 1}`, item, schema?.items ?? schemaOfColumns(items), `${draft}/${at}`);
    const isOut = remembered(`${draft}/${at}!`, make("input", { type: "checkbox" }));
    const choice = make("label", { class: "choice" }, isOut, `Leave out item ${at + 1}`);
    return { ...part, isOut, element: make("div", { class: "item" }, part.element, choice) };
  });
  const read = () => parts.filter((part) => !part.isOut.checked).map((part) => part.read());
  return { element: group(title, parts.map((part) => part.element)), read };
}

function schemaOfColumns(items) {
  const cells = items.filter(isRecord).flatMap(Object.entries).filter(([, cell]) => cell !== null && !hasParts(cell));
  return { properties: Object.fromEntries(cells.map(([name, cell]) => [name, { type: typeOf(cell) }])) };
}

const typeOf = (value) => (value instanceof Digits ? "number" : typeof value);

function plainEditor(title, value, schema, draft) {
  const isGiven = value !== null && value !== undefined;
  const type = isGiven ? typeOf(value) : ({ integer: "number" }[schema?.type] ?? schema?.type);
  const shown = isGiven ? revealed(String(value)) : "";
  const choices = Array.isArray(schema?.enum) && schema.enum.every((one) => typeof one === "string") && schema.enum;
  let control = type === "number" ? make("input", { type: "text", autocomplete: "off" }) : textBox();
  if (type === "boolean") control = chooser(isGiven ? YES_OR_NO : [["", "None"], ...YES_OR_NO]);
  else if (choices) control = chooser([...new Set([shown, ...choices.map(revealed)])].map((one) => [one, one || "None"]));
  control.value = shown;
  const hint = typeof schema?.description === "string" ? schema.description : "";
  const entry = new Entry(title, remembered(draft, control), { hint, isOptional: value === undefined });
  const read = () => {
    if (control.value === shown) return value;
    if (type === "boolean") return control.value === "true";
    if (type !== "number") return restored(control.value);
    const digits = control.value.trim();
    if (digits && !NUMBER.test(digits)) throw entry.refuse("Enter a number, such as 1200 or 3.5.");
    return digits ? new Digits(digits) : null;
  };
  return { element: entry.element, read };
}

function jsonEditor(title, value, draft) {
  const shown = value === undefined ? "" : revealed(written(value));
  const control = Object.assign(textBox(3), { value: shown, spellcheck: false });
  control.classList.add("code");
  const entry = new Entry(title, remembered(draft, control), { hint: "As JSON.", isOptional: value === undefined });
  const read = () => {
    try {
      return control.value === shown ? value : parsed(restored(control.value));
    } catch {
      throw entry.refuse("The edit breaks the structure. Keep the brackets, quotes and commas as they were.");
    }
  };
  return { element: entry.element, read };
}
