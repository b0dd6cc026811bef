import { find, percent } from "./draw.js";
import { ask, attempt } from "./service.js";
import { inEachLanguage, say, switchLanguage } from "./words.js";
import "./text.js";
import "./sheet.js";

function showView() {
  const view = location.hash === "#sheet" ? "sheet" : "text";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== `${view}-view`;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${view}` ? "page" : null;
  find(view === "text" ? "#entry" : "#review").focus({ preventScroll: true });
}

addEventListener("hashchange", showView);
showView();
find("#language").onclick = switchLanguage;

attempt(async () => {
  const { labels, documents, estimate, multilabel } = await ask("model");
  inEachLanguage(() => {
    const accuracy = estimate && !multilabel ? say("accuracy", percent(estimate.accuracy)) : "";
    find("#about").textContent = say("about", labels.length, documents) + accuracy;
  });
});
