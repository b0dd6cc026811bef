// The view for one text: its labels, confidence and evidence, as it is typed.

import { bar, element, find, givenLabels, highlighted, percent } from "./draw.js";
import { ask, attempt } from "./service.js";
import { inEachLanguage, say } from "./words.js";

const RANKED = 5;
const PAUSE = 150; // milliseconds without a key

const entry = find("#entry");
let shown = null;
let timer;

function paint() {
  find("#waiting").hidden = Boolean(shown);
  find("#answer").hidden = !shown;
  if (!shown) return;
  const { text, prediction, explanation } = shown;
  const given = givenLabels(prediction).map(String);
  const confidences = [prediction.confidence].flat();
  const verdicts = given.map((label, at) =>
    element("span", {}, element("strong", {}, label), " ", element("small", {}, say("sure", percent(confidences[at])))),
  );
  find("#verdict").replaceChildren(...(given.length ? verdicts : [say(prediction.reason ?? "noLabel")]));
  find("#ranking").replaceChildren(
    ...prediction.top.map(({ label, confidence }) =>
      bar(String(label), confidence, percent(confidence), given.includes(String(label))),
    ),
  );
  find("#why").hidden = explanation.label === null;
  find("#why-title").textContent = say("why", explanation.label);
  find("#evidence").replaceChildren(highlighted(text, explanation.spans));
  find("#reasons").replaceChildren(...explanation.reasons.map((line) => element("li", {}, line)));
}

async function refresh() {
  const text = entry.value;
  let found = null;
  try {
    if (!text.trim()) return;
    const [{ predictions }, explanation] = await Promise.all([
      ask("predict", { texts: [text], top: RANKED }),
      ask("explain", { text }),
    ]);
    found = { text, prediction: predictions[0], explanation };
  } finally {
    if (text === entry.value) {
      shown = found;
      paint();
    }
  }
}

function refreshSoon(event) {
  clearTimeout(timer);
  if (!event.isComposing) timer = setTimeout(() => attempt(refresh), PAUSE); // pinyin is not yet the text
}

entry.addEventListener("input", refreshSoon);
entry.addEventListener("compositionend", refreshSoon);
inEachLanguage(paint);
