// Talks to the server that served the page. Addresses are relative, so a proxy may put it under any path.

class Refusal extends Error {
  constructor(code, message, seconds = 0) {
    super(message);
    Object.assign(this, { code, seconds });
  }

  // The same request may well succeed in a moment.
  get isPassing() {
    return this.seconds > 0 || ["unreachable", "stopping", "interrupted", "unauthorized"].includes(this.code);
  }
}

const UNREACHABLE = "The server does not answer. Check that it is running, and try again.";
const LONGEST_SILENCE = 60_000;
const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

const server = {
  onLocked() {},
  onReach() {},

  async open(path, { body, headers = {}, signal } = {}) {
    const token = memory.get("token");
    if (!token) throw new Refusal("unauthorized", "Enter the token first.");
    const sent = body === undefined ? {} : { "Content-Type": "application/json" };
    let response;
    try {
      response = await fetch(`./workflow/${path}`, {
        method: body === undefined ? "GET" : "POST",
        headers: { Authorization: `Bearer ${token}`, ...sent, ...headers },
        body,
        signal,
      });
    } catch (error) {
      throw signal?.aborted ? error : this.lost();
    }
    if (response.ok) {
      this.onReach(true);
      return response;
    }
    // Without our own kind of refusal, it is a proxy that answers in the server's place.
    const error = await response.json().then((result) => result?.error, () => null);
    if (!error?.code) throw this.lost();
    this.onReach(true);
    if (response.status === 401 && token === memory.get("token")) this.onLocked();
    throw new Refusal(error.code, error.message, Number(response.headers.get("Retry-After")));
  },

  lost() {
    this.onReach(false);
    return new Refusal("unreachable", UNREACHABLE);
  },

  async ask(path, options) {
    const response = await this.open(path, options);
    try {
      return parsed(await response.text());
    } catch (error) {
      throw options?.signal?.aborted ? error : this.lost();
    }
  },

  // Not an EventSource, which cannot send the token. It returns when the stream ends or breaks.
  async listen(runId, after, signal, onEvent) {
    const headers = after ? { "Last-Event-ID": String(after) } : {};
    const response = await this.open(`events/${runId}`, { headers, signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (;;) {
      // A connection can die without a word, as when a laptop sleeps.
      const watchdog = setTimeout(() => reader.cancel(), LONGEST_SILENCE);
      const { value, done } = await reader.read().catch(() => ({ done: true }));
      clearTimeout(watchdog);
      if (done || signal.aborted) return;
      const lines = value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop();
      for (const data of lines.filter((line) => line.startsWith("data:")).map((line) => line.slice(5))) {
        const event = JSON.parse(data);
        onEvent(event.type === "result" ? parsed(data) : event);
      }
    }
  },
};

// `crypto.randomUUID` is missing from pages that come over plain HTTP.
const randomKey = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
