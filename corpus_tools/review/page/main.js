// Starting the page, and passing keys and clicks to the desk one at a time.

import { call } from "./api.js";
import { Desk } from "./desk.js";
import { byId, say } from "./dom.js";
import { bindingOf, fillKeyMap, showHints } from "./keys.js";

const TYPING_PAUSE = 200; // milliseconds before a search starts
const SETTLING = 400; // milliseconds after a verdict is stored, in which a key or click that writes is taken for a slip

let desk = null;
let steps = Promise.resolve();
let waiting = 0;
let settling = null; // a timer
let wasTyping = false; // the verdict came from the editor, so further letters are still meant as text

function showBusy() {
  document.body.dataset.waiting = waiting;
  document.body.ariaBusy = waiting > 0 || Boolean(settling);
}

function later(step) {
  waiting++;
  showBusy();
  steps = steps
    .then(step)
    .catch((error) => say(error.message, true))
    .finally(() => {
      waiting--;
      showBusy();
    });
}

function settle() {
  clearTimeout(settling);
  settling = setTimeout(() => {
    [settling, wasTyping] = [null, false];
    showBusy();
  }, SETTLING);
}

function press(key, event) {
  later(async () => {
    const binding = bindingOf(key, desk.mode, event.type === "click");
    if (binding && byId("message").className) say("");
    const isTyping = desk.editor.isOpen;
    await binding?.run(desk, event);
    if (!binding?.judges && !(binding?.writes && event.type === "click")) return;
    wasTyping = isTyping && !desk.editor.isOpen;
    settle();
  });
}

function keyOf(event) {
  if (event.ctrlKey || event.metaKey) {
    const letter = desk.editor.isOpen ? "" : event.key.toLowerCase();
    return letter === "y" || (letter === "z" && event.shiftKey) ? "U" : letter === "z" ? "u" : null;
  }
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
      if (desk.editor.isOpen) byId("editor").focus();
    }
    return;
  }
  if (wasTyping && event.key.length === 1) {
    event.preventDefault();
    return settle();
  }
  const key = keyOf(event);
  const binding = bindingOf(key, desk.mode) ?? (waiting && !desk.editor.isOpen && bindingOf(key, "item"));
  if (!binding || (event.target.matches("button:focus-visible") && [" ", "Enter"].includes(key))) return;
  event.preventDefault();
  if (binding.writes && (waiting || settling)) return;
  if (!event.repeat || (binding.repeats && !waiting)) press(key, event);
}

/** A button changes what lies under the pointer, so the second half of a double click would act on something unseen. */
function onClick(event) {
  if (event.target === byId("keys")) byId("keys").close();
  const button = event.target.closest("[data-key]");
  if (!button || !desk) return;
  if (event.detail) button.blur();
  const binding = bindingOf(button.dataset.key, desk.mode, true);
  const isEarly = (waiting || settling) && button.closest("footer") && (binding?.writes || wasTyping);
  if (!isEarly && (event.detail < 2 || binding?.repeats)) press(button.dataset.key, event);
}

/** Listening and moving edges belong to typing, so those clicks leave the cursor in the editor. */
function onMouseDown(event) {
  if (desk?.editor.isOpen && event.target.closest("#scope, footer, #text")) event.preventDefault();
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
document.addEventListener("mousedown", onMouseDown);
window.addEventListener("beforeunload", (event) => {
  if (waiting || desk?.editor.hasDrafts) event.preventDefault();
});
searchAsTyped(byId("filters"), "queue");
searchAsTyped(byId("word-name"), "words");
fillKeyMap();
later(async () => {
  desk = new Desk(await call("overview"), later, () => showHints(desk.mode));
  await desk.enter("queue");
});
