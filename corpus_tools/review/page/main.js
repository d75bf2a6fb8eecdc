// Starting the page, and passing keys and clicks to the desk one at a time.

import { call } from "./api.js";
import { Desk } from "./desk.js";
import { byId, say } from "./dom.js";
import { bindingOf, fillKeyMap, showHints } from "./keys.js";

const TYPING_PAUSE = 200; // milliseconds before a search starts

let desk = null;
let steps = Promise.resolve();
let waiting = 0;

function later(step) {
  document.body.ariaBusy = ++waiting > 0;
  steps = steps
    .then(step)
    .catch((error) => say(error.message, true))
    .finally(() => (document.body.ariaBusy = --waiting > 0));
}

function press(key, event) {
  later(() => {
    const binding = bindingOf(key, desk.mode);
    if (binding && byId("message").className) say("");
    return binding?.run(desk, event);
  });
}

function keyOf(event) {
  if (event.ctrlKey || event.metaKey) return event.key === "z" && desk.mode !== "typing" ? "u" : null;
  return event.altKey ? null : (/^Digit([1-5])$/.exec(event.code)?.[1] ?? event.key);
}

function onKey(event) {
  const field = event.target.closest("aside input, aside select");
  if (byId("keys").open && event.key === "?") return byId("keys").close();
  if (!desk || event.isComposing || document.querySelector("dialog[open]")) return;
  if (field) {
    if (event.key === "Enter" || event.key === "Escape") {
      event.preventDefault();
      field.blur();
    }
    return;
  }
  const key = keyOf(event);
  const binding = bindingOf(key, desk.mode) ?? (waiting && desk.mode !== "typing" && bindingOf(key, "item"));
  if (!binding || (event.target.matches("button:focus-visible") && [" ", "Enter"].includes(key))) return;
  event.preventDefault();
  if (waiting ? !event.repeat && !binding.judges : !event.repeat || binding.repeats) press(key, event);
}

function onClick(event) {
  const button = event.target.closest("[data-key]");
  if (button && event.detail) button.blur();
  if (button) press(button.dataset.key, event);
  if (event.target === byId("keys")) byId("keys").close();
}

function searchAsTyped(box, view) {
  let timer = null;
  const start = () => {
    clearTimeout(timer);
    timer = null;
    later(() => desk.enter(view));
  };
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(start, TYPING_PAUSE);
  });
  box.addEventListener("focusout", () => timer && start());
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
window.addEventListener("beforeunload", (event) => {
  if (waiting || desk?.hasUnsavedText) event.preventDefault();
});
searchAsTyped(byId("filters"), "queue");
searchAsTyped(byId("word-name"), "words");
fillKeyMap();
later(async () => {
  desk = new Desk(await call("overview"), later, () => showHints(desk.mode));
  await desk.enter("queue");
});
