// A form for the fields of a team's Input, or of a question. The server reads what was typed.

const FIELD_HINTS = { list: "One on each line.", file: "A text file.", folder: "One or more text files." };

// A control under its title, with its hint and a place for what is wrong with it.
class Entry {
  #problem = make("p", { class: "problem", id: newId(), role: "alert", hidden: true });

  constructor(title, control, { hint = "", isOptional = false } = {}) {
    const help = hint && make("p", { class: "hint", id: newId() }, hint);
    const optional = isOptional && make("span", { class: "optional" }, " (optional)");
    this.control = filled(control, { id: newId(), "aria-describedby": [help.id, this.#problem.id].join(" ").trim() }, []);
    this.element = make("div", { class: "entry" }, make("label", { for: control.id }, title, optional), help, control, this.#problem);
    control.addEventListener("input", () => this.complain(""));
  }

  complain(message) {
    say(this.#problem, message);
    this.control.setAttribute("aria-invalid", String(Boolean(message)));
  }

  // Whoever catches it need not show it.
  refuse(message) {
    this.complain(message);
    this.control.focus();
    return new Refusal("shown", "");
  }
}

const textBox = (rows = 1) => make("textarea", { rows, dir: "auto", class: `rows-${rows}` });
const chooser = (options) => make("select", {}, options.map(([value, text]) => Object.assign(make("option", {}, text), { value })));
const YES_OR_NO = [["true", "Yes"], ["false", "No"]];

function controlFor(field) {
  const none = ["", field.required ? "Choose…" : "None"];
  switch (field.type) {
    case "number":
      // A box of the type `number` would drop what it does not understand, such as 1.234,5.
      return make("input", { type: "text", autocomplete: "off" });
    case "date":
      return make("input", { type: "date" });
    case "choice":
      return chooser([none, ...field.choices.filter(Boolean).map((choice) => [choice, choice])]);
    case "yes_no":
      return chooser([none, ...YES_OR_NO]);
    case "file":
    case "folder":
      return make("input", { type: "file", multiple: field.type === "folder" });
    default:
      return textBox(field.type === "list" ? 3 : 1);
  }
}

class Fields {
  #entries;

  // What is typed is remembered under keys that begin with `draft`.
  constructor(fields, draft) {
    this.#entries = fields.map((field) => {
      const control = filled(controlFor(field), { "aria-required": field.required && "true" }, []);
      const hint = [field.description, FIELD_HINTS[field.type]].filter(Boolean).join(" · ");
      if (control.type !== "file") remembered(`${draft}/${field.name}`, control);
      return [field, new Entry(labelOf(field.name), control, { hint, isOptional: !field.required })];
    });
    this.element = make("div", { class: "stack" }, this.#entries.map(([, entry]) => entry.element));
  }

  async read() {
    const record = [];
    for (const [field, entry] of this.#entries) {
      const { control } = entry;
      let value = control.value.trim() ? control.value : null;
      if (control.validity.badInput) throw entry.refuse("Complete the date.");
      if (value === null && field.required) throw entry.refuse("This is needed.");
      if (value !== null && control.type === "file") {
        const files = await readFiles([...control.files]).catch((error) => Promise.reject(entry.refuse(error.message)));
        value = field.type === "file" ? files[0] : files;
        if (value.text?.trim() === "") throw entry.refuse(`${value.name} is empty. Choose another file.`);
      }
      record.push([field.name, value]);
    }
    return Object.fromEntries(record);
  }

  // Shows the server's complaint at the field that it names. Any other is given back.
  placed(error) {
    const named = this.#entries.find(([field]) => error.message.includes(`field '${field.name}'`));
    return named ? named[1].refuse(error.message.replace(/ The fields are: [\w, ]+\.$/, "")) : error;
  }
}

// Ctrl+Enter sends a form from any of its boxes.
function onSubmit(form, submitter, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(submitter, action);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
}
