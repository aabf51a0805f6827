// Sets the Markdown that models write. It makes no link and loads no picture, since a model chose the address.

const LONGEST_MARKDOWN = 100_000;
const DEEPEST_MARKDOWN = 8;
const FENCE = /^\s*```[^`]*$/;
const HEADING = /^(#{1,6}) +(\S.*)/s;
const RULE = /^(-{3,}|\*{3,})\s*$/;
const QUOTE = /^> ?/;
const ITEM = /^( *)(?:[-*]|(\d{1,9})\.) +(?=\S)/;
const UNDER_A_HEAD = /^(?=.*\|)(?=.*-)[ |:-]+$/;
// Stars count only at the edges of words, so that 2*3*4 stays a sum.
const MARKED = /(`[^`\n]+`|(?<![\w*])\*\*[^*\s][^*\n]*(?<!\s)\*\*(?![\w*])|(?<![\w*])\*[\p{L}\d][^*\n]*(?<!\s)\*(?![\w*]))/u;

function markdownView(text) {
  return text.length > LONGEST_MARKDOWN ? viewOf(text) : make("div", { class: "prose" }, blocksOf(text.split(/\r?\n/), 0));
}

function blocksOf(lines, depth) {
  const blocks = [];
  let at = 0;
  const takeWhile = (belongs) => {
    const from = at;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(from, at);
  };
  const isTable = () => lines[at].includes("|") && UNDER_A_HEAD.test(lines[at + 1] ?? "");
  const isPlain = (line) => line.trim() && !isTable() && ![FENCE, HEADING, RULE, QUOTE, ITEM].some((kind) => kind.test(line));
  if (depth > DEEPEST_MARKDOWN) return [paragraphOf(lines)];
  while (at < lines.length) {
    const line = lines[at];
    if (!line.trim()) {
      at++;
    } else if (FENCE.test(line)) {
      at++;
      blocks.push(make("pre", {}, takeWhile((next) => !FENCE.test(next)).join("\n")));
      at++;
    } else if (HEADING.test(line)) {
      const [, marks, title] = lines[at++].match(HEADING);
      blocks.push(make(marks.length < 3 ? "h4" : "h5", { dir: "auto" }, marked(title)));
    } else if (RULE.test(line)) {
      at++;
      blocks.push(make("hr"));
    } else if (QUOTE.test(line)) {
      const quoted = takeWhile((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, ""));
      blocks.push(make("blockquote", {}, blocksOf(quoted, depth + 1)));
    } else if (ITEM.test(line)) {
      const [mark, indent, value] = lines[at++].match(ITEM);
      const inner = takeWhile((next) => next.startsWith(`${indent} `)).map((next) => next.replace(RegExp(`^ {0,${mark.length}}`), ""));
      const tag = value ? "ol" : "ul";
      if (blocks.at(-1)?.localName !== tag) blocks.push(make(tag, { dir: "auto" }));
      blocks.at(-1).append(make("li", { value }, blocksOf([line.slice(mark.length), ...inner], depth + 1)));
    } else if (isTable()) {
      blocks.push(tableOf(takeWhile((next) => next.includes("|"))));
    } else {
      blocks.push(paragraphOf(takeWhile(isPlain)));
    }
  }
  return blocks;
}

const paragraphOf = (lines) => make("p", { class: "text", dir: "auto" }, marked(lines.join("\n")));

function tableOf([head, , ...rows]) {
  const cells = (line) => line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);
  const row = (line, tag) => make("tr", {}, cells(line).map((cell) => make(tag, {}, marked(cell.trim().replaceAll("\\|", "|")))));
  const table = make("table", {}, make("thead", {}, row(head, "th")), make("tbody", {}, rows.map((line) => row(line, "td"))));
  return make("div", { class: "wide", tabindex: 0, role: "group", "aria-label": "Table" }, table);
}

function marked(text) {
  return text.split(MARKED).map((part, at) => {
    if (at % 2 === 0) return part;
    if (part.startsWith("`")) return make("code", {}, part.slice(1, -1));
    return part.startsWith("**") ? make("b", {}, marked(part.slice(2, -2))) : make("i", {}, marked(part.slice(1, -1)));
  });
}
