"use strict";
const byId = (id) => document.getElementById(id);
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
const HEADINGS = {
  completed: "Answer",
  waiting: "Waiting for a person",
  paused: "Paused",
  cancelled: "Stopped",
  failed: "The run failed",
};
const FIELDS = 'This team takes fields. Turn on “Send as JSON”, and write them as {"field": "value"}.';

// Each part is a text and its classes. Whatever a team says is only ever set as text.
function show(heading, parts) {
  byId("heading").textContent = heading;
  byId("parts").replaceChildren(
    ...parts.map(([textContent, className = ""]) =>
      Object.assign(document.createElement("p"), { textContent, className })),
  );
  byId("result").hidden = false;
  byId("result").scrollIntoView({ block: "nearest" });
}

function refuse(message, ...more) {
  show("Nothing was run", [[message, "box danger"], ...more]);
}

function* partsOf(result) {
  if (result.error) yield [result.error.message, "box danger"];
  else if (result.note) yield [result.note, "quiet"];
  else if (result.output === "") yield ["The answer is empty.", "quiet"];
  else if (result.status === "completed") yield [asText(result.output), typeof result.output === "string" ? "" : "code"];
  for (const ask of result.waiting) {
    yield [`${ask.title}: ${ask.prompt}`];
    if (ask.value !== null && ask.value !== "") yield [asText(ask.value), "box"];
  }
  if (result.waiting.length) {
    yield ["Decide on the server's computer, in the Inbox of Supervisor Studio or with this command. The answer appears there.", "quiet"];
    yield [result.waiting[0].fields?.length ? `studio answer ${result.run_id} TEXT` : `studio approve ${result.run_id}`, "box code"];
  }
  if (result.rehearsal) yield ["This is a rehearsal: stand-in answers took the place of a model's.", "box warning small"];
  for (const warning of result.warnings) yield [warning, "box warning small"];
  yield [`Run ${result.run_id}`, "quiet small"];
}

async function run() {
  const token = byId("token").value.trim();
  if (!/^[!-~]+$/.test(token)) return refuse("That is not a token. Paste it again, with nothing around it.");
  let input = byId("input").value;
  if (byId("json").checked) {
    try {
      JSON.parse(input);
    } catch {
      return refuse("The input is not valid JSON. Correct it, or turn off “Send as JSON”.");
    }
  } else {
    input = JSON.stringify(input);
  }
  show("Running…", [["The run goes on even if you close this page.", "quiet"]]);
  let result;
  try {
    const response = await fetch(location.pathname, {
      method: "POST",
      headers: { "Authorization": `Bearer ${token}`, "Content-Type": "application/json" },
      // As it was typed, since JavaScript would round long numbers.
      body: `{"input": ${input}}`,
    });
    result = await response.json();
  } catch {
    return show("No answer", [["The server did not answer. Check that it is running. If the run began, it is in the History there.", "box danger"]]);
  }
  if (result.run_id) show(HEADINGS[result.status] ?? result.status, [...partsOf(result)]);
  else if (result.error?.code === "bad_field") refuse(result.error.message, [FIELDS, "quiet"]);
  else refuse(result.error?.message ?? "The server refused the request.");
}

byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  // Not `disabled`, which would take the keyboard's focus away.
  const button = byId("run");
  if (button.getAttribute("aria-disabled")) return;
  button.setAttribute("aria-disabled", "true");
  try {
    await run();
  } finally {
    button.removeAttribute("aria-disabled");
  }
});

byId("input").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
});
