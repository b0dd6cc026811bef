// Building blocks of the page. A user's text only ever becomes a text node.

export const find = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** A confidence is never rounded to certainty. */
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** A prediction's labels, as a list whatever the kind of model. */
export const givenLabels = (prediction) => [prediction.predicted ?? []].flat();

export function bar(name, share, figure, strong) {
  const fill = element("span");
  fill.style.width = `${100 * share}%`;
  return element(
    "li",
    { className: strong ? "strong" : "" },
    element("span", { className: "name", title: name }, name),
    element("span", { className: "track" }, fill),
    element("span", { className: "figure" }, figure),
  );
}

/** The text with its spans marked. Their offsets count code points, which JavaScript's indices do not. */
export function highlighted(text, spans) {
  const characters = Array.from(text);
  const heaviest = spans.reduce((most, span) => Math.max(most, Math.abs(span.weight)), 0);
  const passage = new DocumentFragment();
  let done = 0;
  for (const { start, end, weight } of [...spans].sort((a, b) => a.start - b.start)) {
    const level = Math.round((4 * Math.abs(weight)) / heaviest);
    if (!level) continue;
    const look = { className: `${weight > 0 ? "for" : "against"} level-${level}`, title: weight.toFixed(3) };
    passage.append(characters.slice(done, start).join(""), element("mark", look, characters.slice(start, end).join("")));
    done = end;
  }
  passage.append(characters.slice(done).join(""));
  return passage;
}
