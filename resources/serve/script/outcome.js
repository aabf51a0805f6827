// What came of a run: its answer or its error, and what goes with those.

function outcomeOf(result) {
  const { error, note, output, status, warnings, citations, files } = result;
  const source = (one) =>
    folded(`[${one.number}] ${[one.name, one.place].filter(Boolean).join(", ")}`, () => viewOf(one.text));
  const names = files.map((path) => path.split(/[\\/]/).pop());
  return [
    error && box("danger", error.message),
    note && box("", note),
    status === "paused" && box("warning", "The run was paused on the server's computer, and goes on from there."),
    status === "completed" && !note && answerOf(output),
    citations.length > 0 && make("section", {}, make("h3", {}, "Sources"), citations.slice(0, ITEMS_AT_A_TIME).map(source)),
    files.length > 0 && folded(`It made ${counted(files.length, "file")} on the server's computer`, () => viewOf(names)),
    warnings.map((warning) => box("warning", warning)),
  ].flat();
}

function answerOf(output) {
  const text = asText(output);
  const copy = button("Copy", async () => {
    const words = (await copied(text)) ? "Copied" : "Not copied";
    setText(copy, words);
    announce(words);
    setTimeout(() => setText(copy, "Copy"), 2000);
  }, { class: "small", "aria-label": "Copy the answer" });
  const save = button("Save", () => download(text, typeof output === "string" ? "answer.txt" : "answer.json"), {
    class: "small",
    "aria-label": "Save the answer",
  });
  const heading = make("h3", { id: newId() }, "Answer");
  const view = typeof output === "string" ? markdownView : viewOf;
  const body = text === "" ? make("p", { class: "quiet" }, "The answer is empty.") : view(output);
  const top = make("div", { class: "heading" }, heading, text && [copy, save]);
  return make("section", { class: "stack", "aria-labelledby": heading.id }, top, make("div", { id: "answer" }, body));
}

// Over plain HTTP a page has no `navigator.clipboard`.
async function copied(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => true, () => false);
  const put = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", put);
  const worked = document.execCommand("copy");
  document.removeEventListener("copy", put);
  return worked;
}

function download(text, name) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
