// The form that starts a run.

class StartForm {
  #source;
  #attempt = {};

  constructor(onStarted) {
    onSubmit(byId("start"), byId("go"), async () => {
      say(byId("start-problem"));
      try {
        onStarted(await this.#start());
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        say(byId("start-problem"), this.#source.placed(error).message);
      }
    });
  }

  show(fields) {
    // The files that were chosen would be lost with the form.
    if (this.shape === written(fields)) return;
    this.shape = written(fields);
    this.#source = fields.length ? new Fields(fields, "start") : freeInput();
    fill(byId("fields"), this.#source.element);
  }

  async #start() {
    const body = written({ input: await this.#source.read() });
    // If the answer is lost on the way, pressing Run again finds the same run and starts no second one.
    if (this.#attempt.body !== body) this.#attempt = { body, key: randomKey() };
    const { run_id: id } = await server.ask("start", { body, headers: { "Idempotency-Key": this.#attempt.key } });
    this.#attempt = {};
    return id;
  }
}

// For a team without fields.
function freeInput() {
  const entry = new Entry("Your request", remembered("start", textBox(5)));
  const isJson = remembered("start as JSON", make("input", { type: "checkbox" }));
  entry.control.placeholder = "What should the team work on?";
  const read = () => {
    if (!isJson.checked) return entry.control.value;
    try {
      JSON.parse(entry.control.value);
    } catch {
      throw entry.refuse("This is not valid JSON. Correct it, or turn off “Send as JSON”.");
    }
    // As it was typed, so that no browser rounds its numbers.
    return new Digits(entry.control.value);
  };
  const element = make("div", { class: "stack" }, entry.element, make("label", { class: "choice" }, isJson, "Send as JSON"));
  return { element, read, placed: (error) => error };
}
