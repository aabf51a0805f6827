// What outlasts a reload: the token and what has been typed. It stays in this tab, and goes with it.

const memory = {
  // A browser may forbid storage, or have it full. Then a reload forgets, and nothing else changes.
  spare: new Map(),

  get(key) {
    try {
      return this.spare.get(key) ?? sessionStorage.getItem(key);
    } catch {
      return null;
    }
  },

  set(key, text) {
    this.spare.set(key, text);
    this.attempt(() => sessionStorage.setItem(key, text));
  },

  forget(start = "") {
    for (const key of this.spare.keys()) if (key.startsWith(start)) this.spare.delete(key);
    this.attempt(() => {
      for (const key of Object.keys(sessionStorage)) if (key.startsWith(start)) sessionStorage.removeItem(key);
    });
  },

  attempt(change) {
    try {
      change();
    } catch {
      // See above.
    }
  },
};

function remembered(key, control) {
  const property = control.type === "checkbox" ? "checked" : "value";
  const kept = memory.get(key);
  if (kept !== null) control[property] = JSON.parse(kept);
  control.addEventListener("input", () => memory.set(key, JSON.stringify(control[property])));
  return control;
}
