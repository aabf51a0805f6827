// Reads the files that a person chooses. The server takes only their names and their text.

const MOST_BYTES = 4 * 2 ** 20;
const DOCUMENT = /\.(pdf|docx?|xlsx?|xlsm|pptx?|od[tsp]|rtf|msg|zip|png|jpe?g|gif|webp|heic|tiff?|mp[34]|m4a|wav)$/i;

function encodingOf(bytes) {
  return { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()] ?? "utf-8";
}

function textIn(name, bytes) {
  const notText = new Refusal("bad_file", `${name} is not a text file. Save it as plain text, and choose that.`);
  if (DOCUMENT.test(name)) throw notText;
  let text;
  try {
    text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    const remedy = "Save it again with the encoding UTF-8, and choose that.";
    throw bytes.includes(0) ? notText : new Refusal("bad_file", `${name} has letters that cannot be read. ${remedy}`);
  }
  if (text.includes("\0")) throw notText;
  return text.replace(/\r\n?/g, "\n");
}

async function readFiles(files) {
  if (files.reduce((sum, file) => sum + file.size, 0) > MOST_BYTES) {
    throw new Refusal("too_large", "That is more than 4 MB, which the server does not take. Choose less.");
  }
  return Promise.all(
    files.map(async (file) => {
      const bytes = await file.arrayBuffer().catch(() => {
        throw new Refusal("bad_file", `${file.name} has changed or gone since it was chosen. Choose it again.`);
      });
      return { name: file.name, text: textIn(file.name, new Uint8Array(bytes)) };
    }),
  );
}
