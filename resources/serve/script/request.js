// One request that waits for a person: an approval, a tool's call or a question.

const OVERTAKEN = "This was decided somewhere else first, or its time ran out. Your answer does not count.";

class RequestCard {
  #problem = make("p", { class: "box danger", role: "alert", hidden: true });
  #body = make("div", { class: "stack" });
  #buttons = make("div", { class: "buttons" });
  #ask;
  #send;
  #draft;
  #form;
  #main;
  #submit;

  // `send(verb, body)` takes the decision to the server.
  constructor(runId, ask, send) {
    this.#ask = ask;
    this.#send = send;
    this.#draft = `request/${runId}/${ask.id}`;
    const heading = make("h3", { id: newId(), tabindex: -1 }, icon(ask.fields ? "ask" : "approval"), ask.title);
    const prompt = make("p", { class: "text", dir: "auto" }, revealed(ask.prompt));
    const due = ask.due && make("p", { class: "hint" }, `Answer by ${moment(ask.due)}. After that, the team goes on without you.`);
    this.#main = make("button", { class: "primary" });
    this.element = make("form", { class: "request stack", novalidate: true, "aria-labelledby": heading.id }, heading, prompt, due, this.#body, this.#problem, this.#buttons);
    onSubmit(this.element, this.#main, () => this.#trying(this.#submit));
    this.#show(memory.get(`${this.#draft}!`) ?? "reading");
  }

  // Whether somebody has begun to write in it.
  get isInUse() {
    return this.element.contains(document.activeElement) && document.activeElement.matches("textarea, input, select");
  }

  // Their words stay, to be copied.
  overtaken(dismiss) {
    this.#submit = () => say(this.#problem, OVERTAKEN);
    this.#submit();
    fill(this.#buttons, button("Dismiss", dismiss));
  }

  #show(mode) {
    const { fields, kind, value } = this.#ask;
    const reject = button(fields ? "Decline…" : "Reject…", () => this.#turnTo("rejecting"));
    if (mode === "rejecting") {
      const reason = new Entry("Reason", remembered(`${this.#draft}?`, textBox(2)), { isOptional: true });
      this.#arrange([...this.#content(), reason.element], fields ? "Decline" : "Reject", this.#back("Back"));
      this.#submit = () => this.#decide("reject", { reason: reason.control.value });
    } else if (fields) {
      this.#form ??= new Fields(fields, this.#draft);
      this.#arrange([...this.#content(), this.#form.element], "Send", reject);
      this.#submit = async () => {
        const record = await this.#form.read();
        await this.#decide("answer", { value: record }).catch((error) => Promise.reject(this.#form.placed(error)));
      };
    } else if (mode === "editing") {
      const editor = editorOf("Content", value, this.#ask.tool?.parameters, `${this.#draft}/`);
      this.#arrange([editor.element, this.#source()], "Approve as edited", this.#back("Discard edits"));
      this.#submit = () => {
        const edited = editor.read();
        return this.#decide("approve", written(edited) === written(value) ? {} : { value: edited });
      };
    } else {
      const isEditable = ["approval", "tool"].includes(kind) && !leavesOf(value).some((leaf) => leaf?.isExact === false);
      this.#arrange(this.#content(), "Approve", isEditable && button("Edit…", () => this.#turnTo("editing")), reject);
      this.#submit = () => this.#decide("approve", {});
    }
  }

  #arrange(body, action, ...others) {
    say(this.#problem);
    fill(this.#body, body);
    setText(this.#main, action);
    fill(this.#buttons, this.#main, others);
  }

  #turnTo(mode) {
    memory.set(`${this.#draft}!`, mode);
    this.#show(mode);
    // Never the button that approves, which a second press of the key would set off.
    (this.#body.querySelector("textarea, input, select") ?? this.element.querySelector("h3")).focus();
  }

  #back(text) {
    return button(text, () => {
      if (!this.#ask.fields) memory.forget(this.#draft);
      this.#turnTo("reading");
    });
  }

  #content() {
    const { value, tool } = this.#ask;
    // Arguments that happen to be named like a file's parts are not to be folded away.
    const view = tool && isRecord(value) ? recordView : viewOf;
    const attributes = { class: "content", tabindex: 0, role: "group", "aria-label": "Content" };
    return [value !== null && value !== "" && make("div", attributes, view(value, revealed)), this.#source()];
  }

  #source() {
    const { source } = this.#ask;
    return Boolean(source) && folded("What it was taken from", () => viewOf(source));
  }

  async #decide(verb, body) {
    await this.#send(verb, body);
    memory.forget(this.#draft);
  }

  async #trying(action) {
    say(this.#problem);
    try {
      await action();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      say(this.#problem, error.message);
    }
  }
}
