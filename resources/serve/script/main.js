// Asks for the token, joins the parts up and keeps them fresh. The address names the run on show.

const MILLIS_BETWEEN_LOOKS = 3000;
const MILLIS_WHILE_HIDDEN = 30_000;
const MILLIS_FOR_A_TEAM = 10_000;
const LEAST_MILLIS_BETWEEN_LOOKS = 300;
const PRODUCT = document.title;

class App {
  #picture = new Picture();
  #lists = new Lists(() => this.#lookSoon());
  #form = new StartForm((id) => (location.hash = `run=${id}`));
  #team = null;
  #teamFreshUntil = 0;
  #run = null;
  #isDue = false;
  #wake = () => {};

  constructor() {
    server.onLocked = () => this.#lock("The server does not take this token. Ask for the current one, or for a new link.");
    server.onReach = (isReached) => {
      say(byId("offline"), isReached ? "" : "The server does not answer. This page keeps trying, and goes on by itself.");
      // It may come back with a project that was edited meanwhile.
      if (!isReached) this.#teamFreshUntil = 0;
    };
    onSubmit(byId("unlock"), byId("open"), () => this.#unlock(byId("token").value.trim()));
    byId("sign-out").addEventListener("click", () => {
      memory.forget();
      location.replace(location.pathname);
    });
    addEventListener("hashchange", () => this.#readAddress({ takeFocus: true }));
    document.addEventListener("visibilitychange", () => this.#lookSoon());
    if (!memory.get("token")) this.#lock("");
    this.#readAddress({ takeFocus: false });
    this.#keepLooking();
  }

  // A browser sends the fragment to no server. The token is taken out, so that the address is safe to show.
  #readAddress({ takeFocus }) {
    const [, token] = location.hash.match(/[#&]token=([^&]*)/) ?? [];
    if (token !== undefined) {
      history.replaceState(null, "", location.pathname + (this.#wantedRun() ? `#run=${this.#wantedRun()}` : ""));
      this.#unlock(token.replace(/%([0-7][0-9a-f])/gi, (_, code) => String.fromCharCode(parseInt(code, 16))));
    } else if (this.#team) {
      this.#showRun();
      if (takeFocus) byId("run-title")?.focus();
    }
  }

  #wantedRun() {
    return location.hash.match(/[#&]run=([\w-]+)/)?.[1];
  }

  #unlock(token) {
    if (!/^[!-~]+$/.test(token)) return this.#lock("That is not a token. Paste it again, with nothing around it.");
    say(byId("token-problem"));
    memory.set("token", token);
    this.#teamFreshUntil = 0;
    this.#lookSoon();
  }

  // All else stays as it is behind the form, so nothing typed is lost when a server comes back with a new token.
  #lock(why) {
    memory.forget("token");
    say(byId("token-problem"), why);
    this.#showLocked(true);
    byId("token").select();
    byId("token").focus();
  }

  #showLocked(isLocked) {
    byId("unlock").hidden = !isLocked;
    byId("app").hidden = byId("sign-out").hidden = isLocked;
  }

  #lookSoon() {
    this.#isDue = true;
    this.#wake();
  }

  async #keepLooking() {
    for (;;) {
      this.#isDue = false;
      let rest = LEAST_MILLIS_BETWEEN_LOOKS;
      try {
        if (memory.get("token")) await this.#look();
        say(byId("trouble"));
      } catch (error) {
        say(byId("trouble"), error.isPassing ? "" : error.message);
        rest = Math.max(rest, 1000 * (error.seconds ?? 0));
      }
      await pause(rest);
      if (this.#isDue) continue;
      await new Promise((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, document.hidden ? MILLIS_WHILE_HIDDEN : MILLIS_BETWEEN_LOOKS);
      });
    }
  }

  async #look() {
    // A quick restart may fall between two looks.
    if (Date.now() >= this.#teamFreshUntil) {
      this.#showTeam(await server.ask("team"));
      this.#teamFreshUntil = Date.now() + MILLIS_FOR_A_TEAM;
    }
    await this.#lists.refresh();
    this.#tellRun();
    const { length } = this.#lists.asks;
    document.title = `${length ? `(${length}) ` : ""}${this.#team.name || PRODUCT}`;
  }

  #showTeam(team) {
    const wasAtTheLock = byId("unlock").contains(document.activeElement);
    this.#showLocked(false);
    byId("token").value = "";
    if (!this.#team || written(team) !== written(this.#team)) {
      this.#team = team;
      setText(byId("name"), team.name || "Ask the team");
      say(byId("description"), team.description);
      byId("rehearsal").hidden = !team.rehearsal;
      this.#form.show(team.fields);
      this.#picture.show(team);
    }
    this.#showRun();
    if (wasAtTheLock) byId("name").focus();
  }

  #showRun() {
    const id = this.#wantedRun();
    if (id === this.#run?.id) return;
    this.#run?.leave();
    this.#run = id ? new RunView(id, this.#team, this.#picture, () => this.#lookSoon()) : null;
    byId("run").hidden = !id;
    byId("no-run").hidden = Boolean(id);
    if (!id) this.#picture.mark(new Trace());
    this.#tellRun();
    this.#lookSoon();
  }

  #tellRun() {
    const { runs, asks } = this.#lists;
    const isOnShow = (one) => one.run_id === this.#run.id;
    this.#run?.hear(runs.find(isOnShow), asks.filter(isOnShow));
    this.#lists.markShown(this.#run?.id);
  }
}

new App();
