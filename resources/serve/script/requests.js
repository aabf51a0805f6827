// The requests of the run on show.

const REQUESTS_AT_A_TIME = 10;
const MILLIS_BETWEEN_CHECKS = 400;
const MILLIS_FOR_A_REFUSAL = 3000;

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
    const card = (ask) => ask.card ?? new RequestCard(runId, ask, (verb, body) => this.#send(ask, verb, body));
    this.#rows = new Rows(this.#list, (ask) => ask.id, card);
  }

  show(asks) {
    const ids = new Set(asks.map((ask) => ask.id));
    for (const ask of this.#open.filter(({ id }) => !ids.has(id) && !this.#decided.has(id))) {
      const card = this.#rows.get(ask.id);
      if (this.#sending.has(ask.id)) this.#sending.get(ask.id)();
      else if (card?.isInUse) this.#keepOvertaken(ask, card);
    }
    this.#open = asks;
    this.#render();
  }

  // The server answers only once the run has settled again, and a browser has but six connections to it.
  // So once the request is seen to be gone, the wait lasts only as long as a refusal could take.
  async #send(ask, verb, body) {
    const [card, wait] = [this.#rows.get(ask.id), new AbortController()];
    const looking = setInterval(this.#onDecided, MILLIS_BETWEEN_CHECKS);
    this.#sending.set(ask.id, () => {
      clearInterval(looking);
      setTimeout(() => wait.abort(), MILLIS_FOR_A_REFUSAL);
    });
    try {
      await server.ask(`${verb}/${this.#runId}`, { body: written({ id: ask.id, ...body }), signal: wait.signal });
    } catch (error) {
      if (error.code === "nothing_waiting") return this.#keepOvertaken(ask, card);
      if (!wait.signal.aborted) throw error;
    } finally {
      clearInterval(looking);
      this.#sending.delete(ask.id);
      this.#onDecided();
    }
    announce({ approve: "Approved.", reject: "Turned down.", answer: "Sent." }[verb]);
    this.#remove(ask.id);
  }

  #keepOvertaken(ask, card) {
    card.overtaken(() => this.#remove(ask.id));
    this.#overtaken.set(ask.id, { ...ask, card });
    this.#render();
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
