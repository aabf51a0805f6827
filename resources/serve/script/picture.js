// The team as it stands on the canvas, with the state of each node. To a screen reader it is a list.

const MARGIN = { side: 30, top: 44, bottom: 26 };
const SMALLEST_READABLE = 0.65;
const TALLEST = 380;

class Picture {
  #frame = byId("picture");
  #stage = byId("stage");
  #drawings = [];
  #drawing;
  #trace = new Trace();
  #marks = [];
  #size = [1, 1];
  #isFitted = false;
  #followed = null;

  constructor() {
    byId("which-team").addEventListener("change", (event) => this.#draw(this.#drawings[event.target.selectedIndex]));
    byId("fit").addEventListener("click", () => {
      this.#isFitted = !this.#isFitted;
      this.#scale();
    });
    byId("fold").addEventListener("click", () => {
      memory.set("picture", this.#frame.hidden ? "shown" : "hidden");
      this.#scale();
    });
    // Its parent, whose width the picture itself does not change.
    new ResizeObserver(() => requestAnimationFrame(() => this.#scale())).observe(this.#frame.parentElement);
  }

  show(team) {
    this.#drawings = [team, ...team.teams];
    fill(byId("which-team"), this.#drawings.map(({ title }) => make("option", {}, title)));
    this.#draw(team);
  }

  mark(trace = this.#trace) {
    this.#trace = trace;
    for (const mark of this.#marks) mark(trace, this.#drawing.team);
    this.#follow();
  }

  #draw(drawing) {
    this.#drawing = drawing;
    this.#marks = [];
    const cards = drawing.nodes.map(cardOf).sort((one, other) => one.x - other.x || one.y - other.y);
    const byNode = new Map(cards.map((card) => [card.node.id, card]));
    const lanes = [];
    const wires = drawing.edges.map((edge, at) =>
      this.#wire(edge, at, wireOf(byNode.get(edge.from), edge.port, byNode.get(edge.to), cards, lanes)),
    );
    const tethers = drawing.attachments.map(({ from, port, to }) =>
      draw("path", { class: `tether ${port}`, d: tetherOf(byNode.get(from), byNode.get(to)) }),
    );
    const heights = [...cards.flatMap((card) => [card.y, card.bottom]), ...lanes.map((lane) => lane.y)];
    const [left, top] = [Math.min(...cards.map((card) => card.x)) - MARGIN.side, Math.min(...heights) - MARGIN.top];
    this.#size = [Math.max(...cards.map((card) => card.right)) + MARGIN.side - left, Math.max(...heights) + MARGIN.bottom - top];
    const [width, height] = this.#size;
    const sheet = draw("svg", { width, height, viewBox: `${left} ${top} ${width} ${height}`, "aria-hidden": "true" }, tethers, wires);
    const list = make("ol", {}, cards.map((card) => this.#card(card, left, top, byNode)));
    fill(this.#stage, sheet, list);
    this.#scale();
    this.#reveal(list.querySelector('[data-kind="input"]'));
    this.mark();
  }

  #wire(edge, position, { path, end: [x, y], middle }) {
    const words = edge.max_rounds ? `max ${counted(edge.max_rounds, "round")}` : edge.conditional && "if";
    const width = words && 14 + 6.2 * words.length;
    const caption = words && [
      draw("rect", { x: middle[0] - width / 2, y: middle[1] - 9, width, height: 18, rx: 9 }),
      draw("text", { x: middle[0], y: middle[1] + 4 }, words),
    ];
    const line = draw("path", { class: edge.max_rounds ? "line loop" : "line", d: path });
    const wire = draw("g", { class: "wire" }, line, draw("path", { class: "head", d: `M${x - 1} ${y - 4.5}l8 4.5l-8 4.5z` }), caption);
    this.#marks.push((trace, team) => wire.classList.toggle("taken", trace.wasTaken(team, edge, position)));
    return wire;
  }

  #card({ node, ports, x, y, height }, left, top, byNode) {
    const called = this.#drawings.find(({ team }) => team === node.runs);
    const titles = (links) => links.filter(({ from }) => from === node.id).map(({ to }) => byNode.get(to).node.title).join(", ");
    const [next, members] = [titles(this.#drawing.edges), titles(this.#drawing.attachments)];
    const state = make("div", { class: "state" });
    const card = make(
      "li",
      { class: "node", "data-kind": node.kind, title: node.title },
      make("div", { class: "face" }, make("span", { class: "tile" }, icon(node.kind)), make("b", {}, node.title),
        make("small", {}, called ? `Runs ${called.title}` : node.kind_title)),
      state,
      node.extensions.map((title) => make("div", { class: "chip" }, make("span", {}, title))),
      ports.map((port) => make("div", { class: "port", "aria-hidden": "true" }, port)),
      next && unseen(`Leads to ${next}.`),
      members && unseen(`Calls on ${members}.`),
    );
    Object.assign(card.style, { left: `${x - left}px`, top: `${y - top}px`, height: `${height}px` });
    this.#marks.push((trace, team) => {
      const activity = trace.activity(team, node.id);
      card.dataset.state = activity?.state ?? "";
      if (activity) showState(state, activity.state, activity.detail);
      else fill(state);
    });
    return card;
  }

  // Where all of it would be too small to read, it scrolls instead, until the reader asks for the whole.
  #scale() {
    const isFolded = (this.#frame.hidden = memory.get("picture") === "hidden");
    setText(byId("fold"), isFolded ? "Show" : "Hide");
    byId("fold").setAttribute("aria-label", `${isFolded ? "Show" : "Hide"} the picture`);
    byId("which-team").hidden = isFolded || this.#drawings.length < 2;
    const [width, height] = this.#size;
    const whole = Math.min(1, this.#frame.offsetWidth / width, TALLEST / height);
    const scale = this.#isFitted ? whole : Math.max(whole, SMALLEST_READABLE);
    byId("fit").hidden = isFolded || whole >= SMALLEST_READABLE;
    setText(byId("fit"), this.#isFitted ? "Larger" : "Fit");
    this.#stage.style.transform = `scale(${scale})`;
    Object.assign(this.#stage.parentElement.style, { width: `${Math.floor(width * scale)}px`, height: `${Math.floor(height * scale)}px` });
    if (this.#followed?.isConnected) this.#reveal(this.#followed);
  }

  // Brings the work into view when it moves on. In between, the reader may scroll freely.
  #follow() {
    const card = ["waiting", "running", "failed"].map((state) => this.#stage.querySelector(`[data-state="${state}"]`)).find(Boolean);
    if (!card || card === this.#followed) return;
    this.#followed = card;
    this.#reveal(card);
  }

  #reveal(card) {
    const [place, view] = [card.getBoundingClientRect(), this.#frame.getBoundingClientRect()];
    const beyond = (start, end) =>
      place[start] < view[start] || place[end] > view[end] ? (place[start] + place[end] - view[start] - view[end]) / 2 : 0;
    this.#frame.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
  }
}
