// The steps of a run and its log. However many there are, only a few dozen are on the page.

const STEPS_AT_FIRST = 30;
const STEPS_AT_A_TIME = 200;
const LIVE_CHARACTERS = 600;

class Steps {
  #most = STEPS_AT_FIRST;
  #trace;
  #kinds;
  #rows;
  #lines;
  #list = make("ol", { class: "steps" });
  #log = make("ol", { class: "log", tabindex: 0, "aria-label": "Log" });
  #logFold = make("details", { toggle: () => this.render() }, make("summary", {}, "Log"), this.#log);
  #more = button("", () => {
    this.#most += STEPS_AT_A_TIME;
    this.render();
  }, { class: "link", hidden: true });

  element = make("section", { class: "stack", hidden: true }, make("h3", {}, "Steps"), this.#more, this.#list, this.#logFold);

  constructor(trace, team) {
    this.#trace = trace;
    this.#kinds = new Map([team, ...team.teams].flatMap((one) => one.nodes.map((node) => [`${one.team}/${node.id}`, node.kind])));
    this.#rows = new Rows(this.#list, (step) => step.step, (step) => this.#row(step));
    this.#lines = new Rows(this.#log, (line) => line.id, (line) => {
      const time = make("time", {}, new Date(line.at).toLocaleTimeString());
      return { element: make("li", { class: line.level }, time, make("span", {}, line.title && make("b", {}, line.title, " "), line.text)) };
    });
  }

  render() {
    const isTelling = (step) => step.state !== "skipped" && !["input", "output"].includes(this.#kindOf(step));
    const all = [...this.#trace.steps.values()].filter(isTelling);
    const some = (test) => all.filter(test).slice(0, STEPS_AT_FIRST);
    // Beside the newest: the team's own, those that went wrong or are at work, and those being read.
    const shown = new Set([
      ...all.slice(-this.#most),
      ...some((step) => !step.step.includes("/")),
      ...some((step) => step.state === "failed"),
      ...some((step) => !step.ended),
      ...some((step) => this.#rows.get(step.step)?.isOpen()),
    ]);
    this.#rows.show(all.filter((step) => shown.has(step)));
    say(this.#more, all.length > shown.size ? `Show earlier steps (${number(all.length - shown.size)} left)` : "");
    this.element.hidden = !this.#trace.steps.size;
    if (this.#logFold.open) this.#renderLog();
  }

  #renderLog() {
    const log = this.#log;
    const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
    this.#lines.show(this.#trace.lines.slice(-MOST_LINES));
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  }

  #kindOf(step) {
    return this.#kinds.get(`${step.team}/${step.node}`);
  }

  // In the key `each@2#6/write`, `write` works on the seventh call of `each` in its second round.
  #placeOf(key) {
    const [, caller, call] = key.match(/^(.*)#(\d+)\/[^/]*$/) ?? [];
    const parent = this.#trace.steps.get(caller);
    const round = key.match(/@(\d+)$/)?.[1] ?? "1";
    const item = parent && this.#kindOf(parent) === "map" && `item ${number(Number(call) + 1)}`;
    return [item, round !== "1" && `round ${round}`].filter(Boolean).join(" · ");
  }

  #row({ step: key, title }) {
    const [state, time] = [make("span"), make("span", { class: "hint" })];
    const [gist, whole] = [make("span", { class: "gist", dir: "auto" }), make("div", { class: "content" })];
    const name = make("span", { class: "name" }, make("b", {}, title), " ", make("span", { class: "hint" }, this.#placeOf(key)));
    const fold = make("details", { toggle: () => update(this.#trace.steps.get(key)) }, make("summary", {}, name, time, state, gist), whole);
    const element = make("li", {}, fold);
    element.style.setProperty("--depth", Math.min(4, key.split("/").length - 1));
    let shownText = null;
    const update = ({ state: now, text, started, ended, retries }) => {
      showState(state, now, retries ? `try ${retries + 1}` : "");
      setText(time, ended && ended - started >= 100 ? duration(ended - started) : "");
      element.dataset.state = now;
      const isCut = now === "running" && text.length > LIVE_CHARACTERS;
      setText(gist, withoutSyntax(isCut ? `…${text.slice(-LIVE_CHARACTERS)}` : text.slice(0, LIVE_CHARACTERS)));
      if (fold.open && shownText !== text) fill(whole, viewOf(valueIn((shownText = text))));
    };
    return { element, update, isOpen: () => fold.open };
  }
}

// A step tells its result as text, which for a record is JSON and may be cut short.
function valueIn(text) {
  try {
    return /^[[{]/.test(text) ? parsed(text) : text;
  } catch {
    return text;
  }
}
