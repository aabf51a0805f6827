// Follows the run on show, through breaks of the connection and restarts of the server.

const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 3000;

class RunView {
  status = "";
  #trace = new Trace();
  #leaving = new AbortController();
  #wake = () => {};
  #isStirred = false;
  #result = null;
  #state = make("span", { id: "run-state" });
  #question = make("p", { class: "question", dir: "auto" });
  #problem = make("p", { class: "box danger", role: "alert", hidden: true });
  #outcome = make("div", { class: "stack" });
  #footer = make("p", { class: "hint" });
  #actions;
  #requests;
  #steps;
  #render;
  #onChange;

  // `onChange` is called when the lists of runs and requests may be out of date.
  constructor(id, team, picture, onChange) {
    this.id = id;
    this.#onChange = onChange;
    this.#steps = new Steps(this.#trace, team);
    this.#actions = new RunActions(id, onChange, (message) => say(this.#problem, message));
    this.#requests = new Requests(id, () => {
      this.#stir();
      onChange();
    });
    this.#render = throttled(() => {
      if (this.#leaving.signal.aborted) return;
      this.#steps.render();
      picture.mark(this.#trace);
    });
    const title = make("h2", { id: "run-title", tabindex: -1 }, this.#state);
    const heading = make("div", { class: "heading" }, title, this.#actions.element);
    fill(byId("run"), make("div", {}, heading, this.#question), this.#problem, this.#requests.element, this.#outcome, this.#steps.element, this.#footer);
    setText(this.#state, "Opening the run…");
    picture.mark(this.#trace);
    this.#follow();
  }

  leave() {
    this.#leaving.abort();
    this.#stir();
  }

  // From the lists, by which a run that stands still is seen to move. `listed` is missing for an old run.
  hear(listed, asks) {
    if (listed) setText(this.#question, questionIn(listed.question));
    this.#requests.show(asks);
    const ids = (some) => some.map(({ id }) => id).sort().join();
    const result = this.#result;
    const hasMoved = (listed?.status ?? "waiting") !== this.status;
    if (result && (hasMoved || ids(asks) !== ids(result.waiting))) this.#stir();
  }

  #stir() {
    this.#isStirred = true;
    this.#wake();
  }

  async #follow() {
    const { signal } = this.#leaving;
    let wait = FIRST_PAUSE;
    while (!signal.aborted && !ENDED.includes(this.status)) {
      const before = this.#trace.lastLine;
      this.#result = null;
      this.#isStirred = false;
      try {
        await server.listen(this.id, before, signal, (event) => this.#take(event));
      } catch (error) {
        if (signal.aborted) return;
        if (!error.isPassing) return this.#giveUp(error);
        await pause(error.seconds * 1000);
      }
      if (this.#result && !this.#isStirred) await new Promise((resolve) => (this.#wake = resolve));
      wait = this.#result || this.#trace.lastLine > before ? FIRST_PAUSE : Math.min(2 * wait, LONGEST_PAUSE);
      await pause(wait);
    }
  }

  #giveUp(error) {
    setText(this.#state, "This run cannot be shown");
    const isGone = error.code === "unknown_run";
    say(this.#problem, isGone ? "This team has no such run. It may have been deleted." : error.message);
  }

  #take(event) {
    if (event.type === "result") return this.#settle(event);
    const isNews = event.type === "log" && event.id > this.#trace.lastLine;
    this.#trace.take(event);
    if (isNews && this.status !== "running") this.#show("running");
    if (event.state === "waiting") this.#onChange();
    this.#render();
  }

  #settle(result) {
    this.#result = result;
    // The process that worked on it has ended, and no other has taken it up.
    const isLeft = result.error?.code === "interrupted";
    const status = isLeft ? "interrupted" : result.status;
    if (status === this.status) return;
    this.#show(status, isLeft ? box("warning", "This run was cut short. Resume goes on from where it stopped.") : outcomeOf(result));
    const tokens = result.usage ? result.usage.input_tokens + result.usage.output_tokens : 0;
    const parts = [`Run ${this.id}`, tokens && counted(tokens, "token"), result.rehearsal && "A rehearsal, with stand-in answers"];
    setText(this.#footer, parts.filter(Boolean).join(" · "));
    announce(`${looksOf(status)[0]}. ${isLeft ? "" : (result.error?.message ?? "")}`);
    this.#onChange();
  }

  #show(status, outcome = []) {
    this.status = status;
    showState(this.#state, status);
    this.#actions.show(status);
    fill(this.#outcome, outcome);
  }
}

// Cancel for a run that has not ended, Retry for one that ended without an answer, and Resume.
class RunActions {
  constructor(id, onChange, complain, whose = "this run") {
    const act = async () => {
      const { verb } = this;
      try {
        complain("");
        const answer = await server.ask(`${verb}/${id}`, { body: "{}" });
        if (verb === "retry") location.hash = `run=${answer.run_id}`;
        else announce("The run is being cancelled.");
      } catch (error) {
        complain(error.message);
      }
      onChange();
    };
    this.whose = whose;
    this.element = button("", act, { class: "small", hidden: true });
  }

  show(status) {
    const word = { completed: "", failed: "Retry", cancelled: "Retry", interrupted: "Resume" }[status] ?? "Cancel";
    this.verb = word === "Cancel" ? "cancel" : "retry";
    say(this.element, word);
    this.element.setAttribute("aria-label", `${word} ${this.whose}`);
  }
}
