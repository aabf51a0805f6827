// Reads and writes JSON without changing its numbers. JavaScript would round a long one, and make 12 of 12.0.

class Digits {
  constructor(text, isExact = true) {
    Object.assign(this, { text, isExact });
  }

  toString() {
    return this.text;
  }
}

function parsed(text) {
  return JSON.parse(text, (_, value, context) => {
    if (typeof value !== "number") return value;
    // An older browser does not tell how a number was written.
    if (!context) return Math.abs(value) > Number.MAX_SAFE_INTEGER ? new Digits(String(value), false) : value;
    return context.source === String(value) ? value : new Digits(context.source);
  });
}

function written(value, indent = "") {
  if (value instanceof Digits) return value.text;
  if (!hasParts(value)) return JSON.stringify(value);
  const inner = `${indent}  `;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const lines = Object.entries(value).map(
    ([name, part]) => `\n${inner}${open === "{" ? `${JSON.stringify(name)}: ` : ""}${written(part, inner)}`,
  );
  return open + lines.join(",") + (lines.length ? `\n${indent}` : "") + close;
}

const hasParts = (value) => typeof value === "object" && value !== null && !(value instanceof Digits);
const isRecord = (value) => hasParts(value) && !Array.isArray(value);
const isFile = (value) => isRecord(value) && ["name", "path", "text"].every((key) => typeof value[key] === "string");
const asText = (value) => (typeof value === "string" ? value : written(value));
const leavesOf = (value) => (hasParts(value) && !isFile(value) ? Object.values(value).flatMap(leavesOf) : [value]);
