// What the events of one run have told so far.

const LONGEST_TEXT = 100_000;
const MOST_LINES = 500;

class Trace {
  steps = new Map();
  lines = [];
  lastLine = 0;
  #tallies = new Map();
  #taken = new Set();

  take(event) {
    if (event.type === "step") {
      this.#takeStep(event);
    } else if (event.type === "log" && event.id > this.lastLine) {
      this.lastLine = event.id;
      if (this.lines.push(event) > 2 * MOST_LINES) this.lines = this.lines.slice(-MOST_LINES);
    } else if (event.type === "text" && !event.thought) {
      const step = this.steps.get(event.step);
      if (step?.state === "running" && step.text.length < LONGEST_TEXT) step.text += event.text;
    }
  }

  #takeStep(step) {
    this.steps.set(step.step, step);
    const node = `${step.team}/${step.node}`;
    if (!this.#tallies.has(node)) this.#tallies.set(node, { calls: new Map(), counts: {} });
    // Of the rounds of a loop, the latest counts.
    const { calls, counts } = this.#tallies.get(node);
    const call = step.step.replace(/@\d+/g, "");
    if (calls.has(call)) counts[calls.get(call)] -= 1;
    calls.set(call, step.state);
    counts[step.state] = (counts[step.state] ?? 0) + 1;
    for (const edge of step.edges) this.#taken.add(`${node}/${edge}`);
  }

  // Sums up a node's steps, of which a map may run thousands. Null if the run has not reached it.
  activity(team, node) {
    const tally = this.#tallies.get(`${team}/${node}`);
    const state = tally && Object.keys(STATES).find((one) => tally.counts[one]);
    if (!state) return null;
    const others = ["done", "failed"].filter((one) => one !== state && tally.counts[one]);
    const times = tally.counts[state] > 1 && state !== "skipped" ? [`${number(tally.counts[state])}×`] : [];
    return { state, detail: [...times, ...others.map((one) => `${number(tally.counts[one])} ${one}`)].join(" · ") };
  }

  wasTaken(team, edge, position) {
    return this.#taken.has(`${team}/${edge.to}/${position}`);
  }
}
