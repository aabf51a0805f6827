// The requests of the run on show.

const REQUESTS_AT_A_TIME = 10;

class Requests {
  #open = [];
  #decided = new Set();
  #overtaken = new Map();
  #sending = new Map();
  #most = REQUESTS_AT_A_TIME;
  #list = make("div", { class: "stack" });
  #rows;
  #runId;
  #onDecided;
  #more = button("", () => {
    this.#most += REQUESTS_AT_A_TIME;
    this.#render();
  }, { class: "link", hidden: true });

  element = make("div", { class: "stack", hidden: true }, this.#list, this.#more);

  constructor(runId, onDecided) {
    this.#runId = runId;
    this.#onDecided = onDecided;
    const card = (ask) => new RequestCard(runId, ask, (verb, body) => this.#send(verb, body));
    this.#rows = new Rows(this.#list, (ask) => ask.id, card);
  }

  show(asks) {
    const ids = new Set(asks.map((ask) => ask.id));
    for (const ask of this.#open.filter(({ id }) => !ids.has(id) && !this.#decided.has(id))) {
      const card = this.#rows.get(ask.id);
      if (this.#sending.has(ask.id)) {
        this.#sending.get(ask.id).abort();
      } else if (card?.isInUse) {
        this.#overtaken.set(ask.id, ask);
        card.overtaken(() => this.#remove(ask.id));
      }
    }
    this.#open = asks;
    this.#render();
  }

  // The server answers only once the run has settled again, and a browser has but six connections to it.
  // So the wait is given up as soon as the request is seen to be gone.
  async #send(verb, body) {
    const wait = new AbortController();
    this.#sending.set(body.id, wait);
    try {
      const answer = server.ask(`${verb}/${this.#runId}`, { body: written(body), signal: wait.signal });
      this.#onDecided();
      await answer;
    } catch (error) {
      if (!wait.signal.aborted) throw error;
    } finally {
      this.#sending.delete(body.id);
    }
    announce({ approve: "Approved.", reject: "Turned down.", answer: "Sent." }[verb]);
    this.#remove(body.id);
    this.#onDecided();
  }

  #remove(id) {
    this.#decided.add(id);
    this.#overtaken.delete(id);
    this.#render();
  }

  #render() {
    const hadFocus = this.element.contains(document.activeElement);
    const open = this.#open.filter(({ id }) => !this.#decided.has(id) && !this.#overtaken.has(id));
    this.#rows.show([...this.#overtaken.values(), ...open.slice(0, this.#most)]);
    say(this.#more, open.length > this.#most ? `Show more (${number(open.length - this.#most)} left)` : "");
    this.element.hidden = !this.#list.children.length;
    if (hadFocus && !this.element.contains(document.activeElement)) {
      (this.#list.querySelector("h3") ?? byId("run-title")).focus();
    }
  }
}
