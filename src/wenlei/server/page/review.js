// Going through the least confident rows, and correcting them from the keyboard.

import { element, find, givenLabels, highlighted, percent } from "./draw.js";
import { ask, attempt, download } from "./service.js";
import { inEachLanguage, say } from "./words.js";

const DIGIT_KEYS = 9;
const SHOWN_CHARACTERS = 20_000;

const search = find("#search");
/** Each checked text's labels. They outlast a change of file, so that no work is lost. */
const corrections = new Map();
let unsaved = false;
let sheet = null;
let rows = [];
let at = 0;
/** The labels that are on for the current row. */
let picked = [];

const same = (a, b) => String(a) === String(b);
const holds = (labels, label) => labels.some((other) => same(other, label));
const listed = (labels) => labels.join(", ") || say("noLabel");

function guess(row) {
  return sheet.multilabel ? givenLabels(row) : row.top.slice(0, 1).map(({ label }) => label);
}

function isChanged(row) {
  const [labels, guessed] = [corrections.get(row.text), guess(row)];
  return Boolean(labels) && (labels.length !== guessed.length || !labels.every((label) => holds(guessed, label)));
}

/** The labels on offer: those that match the search, or else the likeliest and any that were picked. */
function options() {
  const query = search.value.trim();
  const known = [...rows[at].top.map(({ label }) => label), ...sheet.labels, ...[...corrections.values()].flat(), ...picked];
  const labels = [...new Map(known.map((label) => [String(label), label])).values()];
  if (!query) return labels.filter((label, rank) => rank < DIGIT_KEYS || holds(picked, label));
  const matches = labels.filter((label) => String(label).toLowerCase().includes(query.toLowerCase()));
  const exact = matches.filter((label) => same(label, query));
  const others = matches.filter((label) => !same(label, query)).slice(0, DIGIT_KEYS - 1);
  return exact.length ? [...exact, ...others] : [...others, query];
}

function paintOptions() {
  const button = (label, rank) => {
    const confidence = rows[at].top.find((entry) => same(entry.label, label))?.confidence;
    const remark = !holds(sheet.labels, label) ? say("newLabel") : confidence === undefined ? "" : percent(confidence);
    const key = search.value.trim() ? (rank ? "" : "Enter") : rank < DIGIT_KEYS ? String(rank + 1) : "";
    return element(
      "button",
      { type: "button", ariaPressed: holds(picked, label), onclick: () => pick(label) },
      element("kbd", {}, key),
      element("span", {}, String(label)),
      element("small", {}, remark),
    );
  };
  find("#options").replaceChildren(...options().map(button));
}

function paintQueueRow(index) {
  const [row, item] = [rows[index], find("#queue").children[index]];
  const labels = corrections.get(row.text);
  item.className = !labels ? "" : isChanged(row) ? "changed" : "checked";
  item.lastChild.textContent = labels ? `${isChanged(row) ? "✎" : "✓"} ${listed(labels)}` : guess(row).join(", ");
  item.ariaCurrent = index === at ? "true" : null;
}

function paint() {
  find("#review").hidden = !rows.length;
  if (!rows.length) return;
  const row = rows[at];
  const checked = rows.filter(({ text }) => corrections.has(text)).length;
  find("#progress").textContent = say("progress", checked, rows.length, rows.filter(isChanged).length);
  find("#save").textContent = say("save", corrections.size);
  find("#save").disabled = !corrections.size;
  find("#confirm").disabled = !sheet.multilabel && !picked.length;
  const answer = row.top.length ? say("modelSays", listed(guess(row))) : say(row.reason);
  find("#place").textContent = (row.row ? say("row", row.row) : "") + answer;
  find("#keys").textContent = say(sheet.multilabel ? "keysSeveral" : "keysOne");
  rows.forEach((_, index) => paintQueueRow(index));
  paintOptions();
}

function goTo(index) {
  at = Math.max(0, Math.min(index, rows.length - 1));
  const row = rows[at];
  picked = corrections.get(row.text) ?? guess(row);
  search.value = "";
  paint();
  find("#review").focus({ preventScroll: true });
  const [queue, item] = [find("#queue"), find("#queue").children[at]];
  queue.scrollTop = item.offsetTop - (queue.clientHeight - item.clientHeight) / 2;

  const text = row.text.length > SHOWN_CHARACTERS ? `${row.text.slice(0, SHOWN_CHARACTERS)}…` : row.text;
  find("#passage").replaceChildren(text);
  find("#passage").scrollTop = 0;
  attempt(async () => {
    const { spans } = await ask("explain", { text });
    if (rows[at] === row) find("#passage").replaceChildren(highlighted(text, spans));
  });
}

function pick(label) {
  if (!sheet.multilabel) {
    picked = [label];
    return confirm();
  }
  picked = holds(picked, label) ? picked.filter((other) => !same(other, label)) : [...picked, label];
  leaveSearch();
}

function confirm() {
  if (!sheet.multilabel && !picked.length) return;
  corrections.set(rows[at].text, picked);
  unsaved = true;
  goTo(at + 1);
}

/** Take back this row's correction or, if it has none, that of the row before. */
function undo() {
  const index = corrections.has(rows[at].text) ? at : Math.max(at - 1, 0);
  unsaved = corrections.delete(rows[index].text) || unsaved;
  goTo(index);
}

function leaveSearch() {
  search.value = "";
  paintOptions();
  find("#review").focus({ preventScroll: true });
}

const previous = () => goTo(at - 1);
const next = () => goTo(at + 1);
const KEYS = {
  Enter: confirm,
  Backspace: undo,
  ArrowLeft: previous,
  ArrowUp: previous,
  ArrowRight: next,
  ArrowDown: next,
  "/": () => search.focus(),
};
const SEARCH_KEYS = { Enter: () => (search.value.trim() ? pick(options()[0]) : leaveSearch()), Escape: leaveSearch };

function actionFor({ key, code, target }) {
  if (target === search) return SEARCH_KEYS[key];
  if (target.closest("select, dialog") || (key === "Enter" && target.closest("button, a, input"))) return null;
  const label = options()[/^(?:Digit|Numpad)([1-9])$/.exec(code)?.[1] - 1];
  return KEYS[key] ?? (label === undefined ? null : () => pick(label));
}

addEventListener("keydown", (event) => {
  const elsewhere = !rows.length || find("#sheet-view").hidden;
  if (elsewhere || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
  find("#review").scrollIntoView({ block: "nearest" }); // no row is corrected unseen
});

addEventListener("beforeunload", (event) => {
  if (unsaved && corrections.size) event.preventDefault();
});

search.oninput = paintOptions;
for (const [id, action] of Object.entries({ confirm, previous, next, undo })) find(`#${id}`).onclick = action;
find("#save").onclick = () =>
  attempt(async () => {
    await download("corrections", { texts: [...corrections.keys()], labels: [...corrections.values()] }, "corrections.csv");
    unsaved = false;
    find("#review").focus({ preventScroll: true });
  });
inEachLanguage(paint);

/** `found` is what /review gave, or null to put the review away. */
export function startReview(found) {
  sheet = found;
  rows = found?.least_confident ?? [];
  at = 0;
  const item = ({ text }, index) =>
    element("li", { onclick: () => goTo(index) }, element("span", {}, text.slice(0, 60)), element("small"));
  find("#queue").replaceChildren(...rows.map(item));
  if (rows.length) goTo(0);
  else paint();
}
