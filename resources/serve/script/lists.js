// The recent runs, and the runs that wait for a person, whoever started them.

const RUNS_AT_A_TIME = 10;
const MOST_RUNS = 100;

class Lists {
  runs = [];
  asks = [];
  #most = RUNS_AT_A_TIME;
  #recent = new Rows(byId("runs"), (run) => run.run_id, (run) => this.#runRow(run));
  #waiting = new Rows(byId("waiting"), ([ask]) => ask.run_id, ([ask]) => this.#waitingRow(ask));
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    // If that run is on show already, the address does not change.
    byId("first-waiting").addEventListener("click", () => byId("run-title")?.focus());
    byId("older").addEventListener("click", () => {
      this.#most += RUNS_AT_A_TIME;
      onChange();
    });
  }

  async refresh() {
    const [runs, asks] = await Promise.all([server.ask(`history?limit=${this.#most}`), server.ask("approvals")]);
    this.runs = runs;
    this.asks = asks;
    this.#recent.show(this.runs);
    byId("no-runs").hidden = this.runs.length > 0;
    byId("older").hidden = this.runs.length < this.#most || this.#most >= MOST_RUNS;
    const byRun = new Map(asks.map((ask) => [ask.run_id, []]));
    for (const ask of asks) byRun.get(ask.run_id).push(ask);
    this.#waiting.show([...byRun.values()].slice(0, MOST_RUNS));
    byId("waiting-card").hidden = !asks.length;
    say(byId("first-waiting"), asks.length ? `${number(asks.length)} waiting` : "");
    byId("first-waiting").href = `#run=${asks[0]?.run_id}`;
  }

  markShown(runId) {
    for (const link of document.querySelectorAll(".listed a")) {
      link.setAttribute("aria-current", String(link.hash === `#run=${runId}`));
    }
  }

  #runRow({ run_id: id, question, started }) {
    const state = make("span");
    const words = questionIn(question).trim() || "No input";
    const complain = (message) => say(byId("runs-problem"), message);
    const actions = new RunActions(id, this.#onChange, complain, `the run “${words.slice(0, 40)}”`);
    const details = make("span", { class: "details" }, state, make("span", { class: "hint" }, moment(started)));
    const link = make("a", { href: `#run=${id}` }, make("span", { class: "line", dir: "auto" }, words), details);
    const update = ({ status }) => {
      showState(state, status);
      actions.show(status);
    };
    return { element: make("li", {}, link, actions.element), update };
  }

  #waitingRow({ run_id: id }) {
    const [first, second] = [make("span", { class: "line", dir: "auto" }), make("span", { class: "line hint", dir: "auto" })];
    const update = ([ask, ...more]) => {
      const question = this.runs.find((run) => run.run_id === id)?.question ?? "";
      setText(first, `${ask.title}: ${revealed(ask.prompt.slice(0, 200))}`);
      setText(second, [more.length && `And ${number(more.length)} more`, questionIn(question)].filter(Boolean).join(" · "));
    };
    return { element: make("li", {}, make("a", { href: `#run=${id}` }, first, second)), update };
  }
}
