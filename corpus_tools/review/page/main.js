// Starting the page, and passing keys and clicks to the desk one at a time.

import { call } from "./api.js";
import { Desk } from "./desk.js";
import { byId, say } from "./dom.js";
import { bindingOf, fillKeyMap, showHints } from "./keys.js";

const TYPING_PAUSE = 200; // milliseconds before a search starts
const SECOND_CLICK = 500; // milliseconds after a click's work is done, in which another is taken for a slip

let desk = null;
let steps = Promise.resolve();
let waiting = 0;
let deafUntil = 0;

function later(step) {
  document.body.ariaBusy = ++waiting > 0;
  steps = steps
    .then(step)
    .catch((error) => say(error.message, true))
    .finally(() => (document.body.ariaBusy = --waiting > 0));
}

function press(key, event) {
  later(() => {
    const binding = bindingOf(key, desk.mode, event.type === "click");
    if (binding && byId("message").className) say("");
    return binding?.run(desk, event);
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
  const key = keyOf(event);
  const binding = bindingOf(key, desk.mode) ?? (waiting && !desk.editor.isOpen && bindingOf(key, "item"));
  if (!binding || (event.target.matches("button:focus-visible") && [" ", "Enter"].includes(key))) return;
  event.preventDefault();
  if (waiting ? !event.repeat && !binding.judges : !event.repeat || binding.repeats) press(key, event);
}

/** A button changes what lies under the pointer, so the second half of a double click would act on something unseen. */
function onClick(event) {
  if (event.target === byId("keys")) byId("keys").close();
  const button = event.target.closest("[data-key]");
  if (!button || !desk) return;
  if (event.detail) button.blur();
  const isGuarded = event.detail && button.closest("footer") && !bindingOf(button.dataset.key, desk.mode)?.repeats;
  if (isGuarded && (event.detail > 1 || performance.now() < deafUntil)) return;
  if (isGuarded) deafUntil = Infinity;
  press(button.dataset.key, event);
  if (isGuarded) later(() => (deafUntil = performance.now() + SECOND_CLICK));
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
