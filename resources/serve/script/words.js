// Puts states, amounts and names into words.

// A word, an icon and a tone for each, so that colour never says it alone. The first takes precedence.
const STATES = {
  waiting: ["Waiting for a person", "waiting", "warning"],
  running: ["Working", "run", "accent"],
  paused: ["Paused", "breakpoint", "warning"],
  done: ["Done", "done", "good"],
  failed: ["Failed", "close", "danger"],
  cancelled: ["Cancelled", "stop", "quiet"],
  skipped: ["Skipped", "skipped", "quiet"],
  completed: ["Completed", "done", "good"],
  interrupted: ["Interrupted", "warning", "warning"],
};
const ENDED = ["completed", "failed", "cancelled"];

const looksOf = (state) => STATES[state] ?? [state, "unknown", "quiet"];
const number = (count) => count.toLocaleString("en");
const counted = (count, thing) => `${number(count)} ${thing}${count === 1 ? "" : "s"}`;
const labelOf = (name) => name.slice(0, 1).toUpperCase() + name.slice(1).replaceAll("_", " ");

function showState(element, state, detail = "") {
  const [word, picture, tone] = looksOf(state);
  const text = [word, detail].filter(Boolean).join(" · ");
  if (element.textContent === text) return;
  element.className = `state ${tone}`;
  fill(element, icon(picture), make("span", {}, text));
}

function duration(millis) {
  const seconds = Math.round(millis / 1000);
  if (millis < 59_950) return `${(millis / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

function moment(time) {
  const at = new Date(time);
  const isToday = at.toDateString() === new Date().toDateString();
  return at.toLocaleString([], isToday ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" });
}

// For a glance: the names and values in JSON, which may be only a part of it, and nothing that turns a line around.
function withoutSyntax(whole) {
  const text = whole.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
  if (!/^\s*(```json|\{\s*("|$)|\[\s*[{"])/.test(text)) return text;
  return text.replaceAll("\\n", " ").replaceAll('":', ": ").replaceAll(',"', ", ").replace(/```json|[{}[\]"]/g, "");
}

// From the start of a run's input. After a file's name come its path and its text, which fill the rest.
function questionIn(start) {
  const words = withoutSyntax(start.replace(/,"\w+":null|"\w+":null,/g, ""));
  return words.replace(/\bname: (.{1,255}?), path: .*/s, "$1 …");
}

// As in the window, whoever approves a text sees the characters that show as nothing or turn it around.
const MARK = /«U\+(10[0-9A-F]{4}|[0-9A-F]{4,5})»/g;
const UNSEEN = new RegExp(`(?=${MARK.source})«|(?![\\t\\n ])[\\p{C}\\p{Z}\\p{Default_Ignorable_Code_Point}\\u2800\\ufffc]`, "gu");
const revealed = (text) =>
  text.replace(UNSEEN, (found) => `«U+${found.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}»`);
const restored = (text) => text.replace(MARK, (_, digits) => String.fromCodePoint(parseInt(digits, 16)));
