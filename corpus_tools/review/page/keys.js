// The table of keys, from which the key map and the hints are drawn too.

import { byId, element } from "./dom.js";
import { showMerges } from "./merges.js";
import { askName, askNewAudit, askPronunciations, askSpeaker, rename } from "./questions.js";

const ANY = ["item", "empty"];
const ALWAYS = [...ANY, "typing"];
const LABELS = { " ": "Space", ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
const NOISES = ["#sta# steady noise", "#int# passing noise", "#fil# filled pause", "#spk# speaker's noise", "#music# music"];

function switchTheme(desk) {
  const root = document.documentElement;
  const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = isDark ? "light" : "dark";
  desk.scope.redraw();
}

async function search(desk) {
  if (desk.view !== "words" && desk.view !== "queue") await desk.enter("queue");
  (desk.view === "words" ? byId("word-name") : byId("filters").elements.search).select();
}

async function filter(desk) {
  if (desk.view !== "queue") await desk.enter("queue");
  byId("filters").elements.status.focus();
}

async function wordView(desk) {
  await desk.enter("words", desk.word?.text);
  if (!desk.entry) await search(desk);
}

const nudge = (sign) => (desk, event) => desk.nudge(sign * (event.shiftKey ? 0.01 : 0.05), event.shiftKey);

// A key applies in the modes `when`, by default to an item. One that `repeats` may be held down.
// Its button may work in more modes, `clickedWhen`, since a click types nothing.
// One that `writes` is dropped while the page is busy, and just after one that `judges`, or it would change what nobody has seen.
export const GROUPS = {
  Decide: [
    { keys: ["a", "Enter"], judges: true, writes: true, does: "Accept, and go on", hint: "accept", run: (desk) => desk.accept() },
    { keys: ["x"], judges: true, writes: true, does: "Reject, and go on", hint: "reject", run: (desk) => desk.edit({ kind: "reject" }, "Rejected.", { advance: true }) },
    { keys: ["s"], judges: true, writes: true, does: "Accept with every change that was not refused", hint: "take all", run: (desk) => desk.accept(true) },
    { keys: ["y"], does: "Take the marked change of the suggestion", hint: "take", run: (desk) => desk.decideChange(true) },
    { keys: ["r"], does: "Refuse it", hint: "refuse", run: (desk) => desk.decideChange(false) },
    { keys: ["e"], does: "Edit the text", hint: "edit", run: (desk) => desk.openEditor() },
    { keys: ["E"], does: "Edit the suggestion", run: (desk) => desk.openEditor(true) },
    { keys: ["Enter"], when: ["typing"], judges: true, writes: true, hint: "align and accept", run: (desk) => desk.saveText() },
    { keys: ["Tab"], when: ["typing"], hint: "play or stop", run: (desk) => desk.playOrStop() },
    { keys: ["F8"], when: ["typing"], hint: "play from the cursor", run: (desk) => desk.playFromCursor() },
    { keys: ["F2"], when: ["typing"], hint: "beginning", run: (desk) => desk.hold("start") },
    { keys: ["F4"], when: ["typing"], hint: "end", run: (desk) => desk.hold("end") },
    { keys: ["Escape"], when: ["typing"], hint: "leave it", run: (desk) => desk.closeEditor() },
    { keys: ["u"], when: ANY, does: "Undo (also Ctrl+Z)", hint: "undo", run: (desk) => desk.undo() },
    { keys: ["U"], when: ANY, does: "Redo (also Ctrl+Shift+Z)", run: (desk) => desk.redo() },
  ],
  Listen: [
    { keys: [" "], does: "Play or stop", hint: "play", run: (desk) => desk.playOrStop() },
    { keys: ["d"], does: "Play the chosen word with its neighbours", hint: "doubt", run: (desk) => desk.playAround() },
    { keys: ["ArrowLeft", "h"], repeats: true, does: "Choose and play the word before", run: (desk) => desk.select(desk.selected - 1) },
    { keys: ["ArrowRight", "l"], repeats: true, does: "Choose and play the next word", run: (desk) => desk.select(desk.selected + 1) },
    { keys: ["z"], when: ["item", "holding"], does: "Zoom in or out", hint: "zoom", run: (desk) => desk.zoom() },
  ],
  Shape: [
    { keys: ["b"], does: "Move the beginning: ← →, then Enter", hint: "beginning", run: (desk) => desk.hold("start") },
    { keys: ["n"], does: "Move the end, likewise", hint: "end", run: (desk) => desk.hold("end") },
    { keys: ["c"], does: "Cut in two, likewise", hint: "cut", run: (desk) => desk.hold("cut") },
    { keys: ["ArrowLeft"], when: ["holding"], repeats: true, hint: "earlier", run: nudge(-1) },
    { keys: ["ArrowRight"], when: ["holding"], repeats: true, hint: "later (with Shift, by 10 ms)", run: nudge(1) },
    { keys: [" "], when: ["holding"], hint: "listen", run: (desk) => desk.hold(desk.held.kind, desk.held.time) },
    { keys: ["Enter"], when: ["holding"], hint: "put it here", run: (desk) => desk.commit() },
    { keys: ["Escape"], when: ["holding"], hint: "leave it", run: (desk) => desk.letGo() },
    { keys: ["m"], writes: true, does: "Merge with the next segment", hint: "merge", run: (desk) => desk.edit({ kind: "merge" }, "Merged.") },
    { keys: ["M"], writes: true, does: "Merge with the one before", run: (desk) => desk.edit({ kind: "merge", backward: true }, "Merged.") },
  ],
  "Set or clear a mark before the chosen word; with Shift, after it": NOISES.map((does, at) => ({
    keys: [String(at + 1)],
    clickedWhen: ["item", "typing"],
    writes: true,
    does,
    run: (desk, event) => desk.mark(does.split(" ")[0], Boolean(event.shiftKey)),
  })),
  Speakers: [
    { keys: ["p"], does: "Change this segment's speaker", run: (desk) => askSpeaker(desk) },
    { keys: ["P"], does: "Name the speaker, or merge two", run: (desk) => askName(desk) },
    { keys: ["V"], when: ANY, does: "Speakers who may be one person", run: (desk) => showMerges((pair) => rename(desk, pair.speaker, pair.into)) },
  ],
  "Go to": [
    { keys: ["ArrowDown", "j"], when: ANY, repeats: true, does: "The next segment", run: (desk) => desk.step(1) },
    { keys: ["ArrowUp", "k"], when: ANY, repeats: true, does: "The one before", run: (desk) => desk.step(-1) },
    { keys: ["/"], when: ANY, does: "Search; Enter or Esc leaves the box", run: search },
    { keys: ["f"], when: ANY, does: "The filters; Tab goes through them", run: filter },
    { keys: ["q"], when: ANY, clickedWhen: ALWAYS, does: "The queue", run: (desk) => desk.enter("queue") },
    { keys: ["w"], when: ANY, clickedWhen: ALWAYS, does: "The chosen word's occurrences", run: wordView },
    { keys: ["v"], when: ANY, does: "Edit that word's pronunciations", run: (desk) => askPronunciations(desk) },
    { keys: ["t"], when: ANY, clickedWhen: ALWAYS, does: "The audit", run: (desk) => desk.enter("audit") },
    { keys: ["R"], when: ANY, clickedWhen: ALWAYS, does: "The recogniser's repairs", run: (desk) => desk.enter("repairs") },
    { keys: ["g"], when: ANY, does: "Draw 100 segments for the audit", run: (desk) => desk.view === "audit" && desk.draw(false) },
    { keys: ["G"], when: ANY, does: "Start a new audit", run: (desk) => desk.view === "audit" && askNewAudit(desk) },
    { keys: ["T"], when: ANY, clickedWhen: ALWAYS, does: "The other theme", run: switchTheme },
    { keys: ["?"], when: ANY, clickedWhen: ALWAYS, does: "This map", run: () => byId("keys").showModal() },
  ],
};

const BINDINGS = Object.values(GROUPS).flat();
const inMode = (mode) => BINDINGS.filter(({ when = ["item"] }) => when.includes(mode));
const cap = (key) => element("kbd", {}, LABELS[key] ?? key);

export function bindingOf(key, mode, isClick = false) {
  const fitting = [...inMode(mode), ...BINDINGS.filter(({ clickedWhen }) => isClick && clickedWhen?.includes(mode))];
  return fitting.find((binding) => binding.keys.includes(key));
}

function button(key, text, title = "") {
  const made = element("button", { tabIndex: -1, title }, cap(key), ` ${text}`);
  made.dataset.key = key;
  return made;
}

export function showHints(mode) {
  const hints = (isShaping) => inMode(mode).filter((b) => b.hint && isShaping === (mode === "item" && GROUPS.Shape.includes(b)));
  const buttons = (isShaping) => hints(isShaping).map(({ keys, hint }) => button(keys[0], hint));
  const marks = NOISES.map((does, at) => button(String(at + 1), does.replace(/\S+ /, ""), `Set or clear ${does}`));
  byId("hints").replaceChildren(...buttons(false));
  byId("marks").replaceChildren(...marks, ...buttons(true));
  byId("marks").className = mode;
}

export function fillKeyMap() {
  const line = ({ keys, does }) => element("p", {}, element("span", {}, ...keys.flatMap((key) => [cap(key), " "])), does);
  const section = ([title, own]) => element("section", {}, element("h3", {}, title), ...own.filter((b) => b.does).map(line));
  byId("keys").lastElementChild.replaceChildren(...Object.entries(GROUPS).map(section));
}
