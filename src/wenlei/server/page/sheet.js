// The view for a spreadsheet. The file stays in the browser, and is sent again for each thing that is asked of it.

import { bar, element, find } from "./draw.js";
import { startReview } from "./review.js";
import { Refusal, ask, attempt, download } from "./service.js";
import { inEachLanguage, say } from "./words.js";

const SHOWN_LABELS = 12;

/** The file, what was chosen for it, and either what was `found` in it or a `question` about it. */
let upload = null;
let jobs = 0;

function address(path, { file, chosen }, more = {}) {
  return `${path}?${new URLSearchParams({ name: file.name, ...chosen, ...more })}`;
}

async function withFile(file, work) {
  jobs += 1;
  paint();
  await attempt(async () => {
    await file.slice(0, 1).arrayBuffer(); // fails if the file has changed on disk since it was chosen
    await work();
  });
  jobs -= 1;
  paint();
}

async function open(file, chosen = {}) {
  const own = (upload = { file, chosen });
  startReview(null);
  await withFile(file, async () => {
    try {
      own.found = await ask(address("review", own), file);
    } catch (error) {
      if (!(error instanceof Refusal && error.problem.choices)) throw error;
      own.question = error.problem;
    }
  });
  if (upload === own && own.found) startReview(own.found);
}

const choose = (option, value) => open(upload.file, { ...upload.chosen, [option]: value });

function paintQuestion({ option, choices }) {
  find("#choice h2").textContent = say(`choose_${option}`);
  find("#choice .actions").replaceChildren(
    ...choices.map((choice) => element("button", { type: "button", onclick: () => choose(option, choice) }, choice)),
  );
}

function paintResult({ documents, unanswered, counts, columns, text_columns, notes }) {
  find("#result-title").textContent = say("labelled", documents);
  const used = text_columns.join(" + ");
  find("#column").replaceChildren(
    ...[...new Set([...columns, used])].map((name) => new Option(name, name, false, name === used)),
  );
  const rows = counts.slice(0, SHOWN_LABELS).map((count) => [String(count.label), count.documents, true]);
  const rest = counts.slice(SHOWN_LABELS);
  if (rest.length) rows.push([say("others", rest.length), rest.reduce((sum, count) => sum + count.documents, 0), false]);
  if (unanswered) rows.push([say("unanswered"), unanswered, false]);
  const most = Math.max(...rows.map(([, count]) => count));
  find("#counts").replaceChildren(
    ...rows.map(([name, count, strong]) => bar(name, count / most, count.toLocaleString("en"), strong)),
  );
  find("#notes").replaceChildren(...notes.map((note) => element("li", {}, note)));
}

function paint() {
  find("#drop-title").textContent = upload ? say("another", upload.file.name) : say("drop");
  find("#drop").classList.toggle("filled", Boolean(upload));
  find("#working").hidden = !jobs;
  find("#choice").hidden = !upload?.question;
  find("#result").hidden = !upload?.found;
  for (const button of document.querySelectorAll("[data-format]")) button.disabled = jobs > 0;
  if (upload?.question) paintQuestion(upload.question);
  if (upload?.found) paintResult(upload.found);
}

for (const button of document.querySelectorAll("[data-format]")) {
  button.onclick = () => {
    const [own, { format }] = [upload, button.dataset];
    const name = `${own.file.name.replace(/\.[^.]*$/, "")}-${say("labelledName")}.${format}`;
    withFile(own.file, () => download(address("label", own, { format }), own.file, name));
  };
}

find("#column").onchange = (event) => choose("text", event.target.value);
find("#file").onchange = ({ target }) => {
  if (target.files.length) open(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
};

// A file may be dropped anywhere; otherwise a near miss would make the browser leave the page.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    location.hash = "#sheet";
    find("#drop").classList.toggle("over", type === "dragover");
    if (type === "drop" && event.dataTransfer.files.length) open(event.dataTransfer.files[0]);
  });
}

inEachLanguage(paint);
