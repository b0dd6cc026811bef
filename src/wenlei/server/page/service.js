// Calls to the service: the token, failures and downloads.

import { element, find } from "./draw.js";
import { inEachLanguage, say } from "./words.js";

export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

let asking = null;

/** One dialog serves every call that is waiting for the token. */
function askForToken(wasWrong) {
  asking ??= new Promise((resolve) => {
    find("#wrong-token").hidden = !wasWrong;
    find("#token").value = "";
    find("#lock").onclose = () => {
      sessionStorage.setItem("token", find("#lock form").checkValidity() ? find("#token").value.trim() : "");
      asking = null;
      resolve();
    };
    find("#lock").showModal();
  });
  return asking;
}

/** `body` is a file, or a value to send as JSON. */
async function call(path, body) {
  const isFile = body instanceof Blob;
  const request = body ? { method: "POST", body: isFile ? body : JSON.stringify(body) } : {};
  for (;;) {
    const token = sessionStorage.getItem("token");
    const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
    if (token) headers.Authorization = `Bearer ${token}`;
    const response = await fetch(path, { ...request, headers });
    if (response.ok) return response;
    if (response.status !== 401) throw new Refusal(await response.json().catch(() => ({ detail: response.statusText })));
    await askForToken(Boolean(token));
  }
}

/** A label can be an integer too long for JavaScript's numbers; the service matches labels by their digits. */
function keepDigits(key, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) && context ? context.source : value;
}

export async function ask(path, body) {
  return JSON.parse(await (await call(path, body)).text(), keepDigits);
}

export async function download(path, body, name) {
  const href = URL.createObjectURL(await (await call(path, body)).blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let failure = null;

function paintFailure() {
  find("#problem").hidden = !failure;
  if (!failure) return;
  const refused = failure instanceof Refusal;
  find("#problem strong").textContent = say(refused ? "refused" : failure instanceof DOMException ? "unreadable" : "unreachable");
  find("#problem span").textContent = refused ? failure.message : "";
}
inEachLanguage(paintFailure);

/** Run `work`, and show its failure if it has one. */
export async function attempt(work) {
  try {
    await work();
    failure = null;
  } catch (error) {
    failure = error;
  }
  paintFailure();
  if (failure) find("#problem").scrollIntoView({ block: "nearest" });
}
