// The state of the page, and all that a person can do on it.

import { call, Conflict, Misfit } from "./api.js";
import { Changes } from "./changes.js";
import { byId, say } from "./dom.js";
import { Editor } from "./editor.js";
import { History } from "./history.js";
import { List } from "./list.js";
import { chosenFilters, showAudit, showEntry, showOverview, showRepairs, showView } from "./panels.js";
import { showReading } from "./reading.js";
import { Scope } from "./scope.js";
import { play, position, soundAround, stop } from "./sound.js";

const BESIDE_EDGE = 0.7; // seconds that are played on the segment's side of an edge
const LEAD_IN = 0.3; // seconds that are played before the word at the cursor
const FEW_WORDS = 3; // that can be typed again at no great loss
const AUDIT_SIZE = 100;
const EMPTY = {
  queue: "No segment fits these filters. Choose “Any status” to look through the whole corpus.",
  repairs: "The recogniser has repaired nothing in this corpus.",
  words: "Type a word, or choose one in a segment and press w.",
  audit: "Nothing to check. Press g to draw a sample.",
};

export class Desk {
  /** `later` runs a step after those that are under way. `changed` is told when the keys that apply may differ. */
  constructor(overview, later, changed) {
    Object.assign(this, { later, changed, item: null, held: null, selected: 0, entry: null });
    Object.assign(this, { editor: new Editor(), history: new History(), changes: new Changes([]), choices: new Map() });
    this.hands = {
      select: (at) => this.select(at),
      play: (timed) => this.play(timed.start, timed.end),
      playFrom: (time) => (this.held ? this.hold(this.held.kind, time) : this.play(time, Infinity)),
      open: (place) => later(() => this.visit(place)),
      drop: (kind, time) => later(() => this.commit({ kind, time })),
      clear: (mark, before) => later(() => this.edit({ kind: "mark", mark, before_word: before }, `Took out ${mark}.`)),
      toggle: (change) => {
        change.isTaken = !change.isTaken;
        this.render();
      },
    };
    this.list = new List(overview.causes, this.hands.open);
    this.scope = new Scope(this.hands);
    showOverview(overview);
  }

  get segment() {
    return this.item.segment;
  }

  get word() {
    return this.item?.segment.words[this.selected];
  }

  get mode() {
    return this.held ? "holding" : this.editor.isOpen ? "typing" : this.item ? "item" : "empty";
  }

  render() {
    byId("item").hidden = !this.item;
    Object.assign(byId("empty"), { hidden: Boolean(this.item), textContent: EMPTY[this.view] });
    byId("item").dataset.id = this.item?.segment.id ?? "";
    if (this.item) {
      showReading(this, this.hands);
      this.scope.show(this);
    }
    this.changed();
  }

  /** Load a view's list. `word` is put in the Words box; what is typed there is left as it is. */
  async enter(view, word) {
    if (word) byId("word-name").value = word;
    if (view === "words") {
      const text = byId("word-name").value.trim();
      showEntry((this.entry = text ? await call("word", { word: text }) : null));
    }
    if (view === "repairs") showRepairs(await call("repairs"));
    const filters = { queue: chosenFilters(), words: { word: this.entry?.word ?? " " } }[view] ?? { [view]: true };
    const left = this.view === "queue" ? (this.place = this.item?.segment) : this.place;
    const wanted = view === "words" ? this.item?.segment : this.view !== view && view === "queue" && left;
    await this.list.load(filters);
    showView((this.view = view));
    if (this.editor.isOpen) this.list.mark(this.segment.id);
    else await this.visit(this.list.find(wanted?.id) ?? this.list.rows[0]);
  }

  /** Show a segment as it is now, and play it: in the word view, only the word. Text that was typed for it comes back. */
  async open(place, { silently = false, selected, keepsEditor = false } = {}) {
    stop();
    if (!keepsEditor) this.editor.close();
    [this.held, this.item] = [null, null];
    try {
      if (!place) return;
      const { id, recording, start, end } = place;
      soundAround(place).catch(() => {});
      const item = await call("item", { id, recording, start, end });
      this.sound = await soundAround(item.segment);
      [this.item, this.changes] = [item, new Changes(item.changes, this.choices.get(item.segment.id))];
      this.choices.set(item.segment.id, this.changes);
      const { words } = this.segment;
      const doubt = Math.min(...words.map((word) => ("heard" in word ? word.confidence : 2)));
      const isWanted = (word) => (this.view === "words" ? word.text === this.entry?.word : "heard" in word && word.confidence === doubt);
      this.selected = Math.min(selected ?? Math.max(0, words.findIndex(isWanted)), words.length - 1);
      this.list.mark(this.segment.id);
      if (keepsEditor) this.editor.followEdges(this.segment);
      else this.item.tookInDrafts = this.editor.resume(this.segment);
    } finally {
      if (!this.item) this.editor.close();
      this.render();
    }
    const part = (this.view === "words" && this.word) || this.segment;
    if (!silently) this.play(part.start, part.end);
    const next = this.list.nextOpen();
    if (next) soundAround(next).catch(() => {});
  }

  visit(place) {
    say("");
    return this.open(place);
  }

  async step(by) {
    if (!this.list.beside(by)) await this.list.extend();
    if (this.list.beside(by)) await this.visit(this.list.beside(by));
  }

  play(start, end) {
    play(this.sound, start, end);
    this.scope.followPlayback();
  }

  playOrStop() {
    if (position() === null) this.play(this.segment.start, this.segment.end);
    else stop();
  }

  /** The chosen word, with one on each side. */
  playAround() {
    const near = this.segment.words.slice(Math.max(0, this.selected - 1), this.selected + 2);
    const isFirst = this.selected < 1;
    const isLast = this.selected >= this.segment.words.length - 1;
    this.play(isFirst ? this.segment.start : near[0].start, isLast ? this.segment.end : near.at(-1).end);
  }

  select(at) {
    if (!this.segment.words[at]) return;
    this.selected = at;
    this.render();
    this.play(this.word.start, this.word.end);
  }

  zoom() {
    this.scope.isClose = !this.scope.isClose;
    this.render();
  }

  /** Save an edit. After a conflict the segment is shown as it now is, and typed text is kept. */
  async edit(edit, done, { advance = false } = {}) {
    const { segment, version } = this.item;
    const isTyped = this.editor.isOpen && edit.kind === "accept";
    const send = (asked) => this.history.send("edit", { id: segment.id, version, edit: asked }, isTyped ? edit.text : null);
    const change = await send(edit).catch(async (error) => {
      const question = `${error.message}\n\n${edit.kind === "merge" ? "Merge them" : "Accept it"} all the same?`;
      if (error instanceof Misfit && confirm(question)) return send({ ...edit, confirmed: true });
      if (error instanceof Conflict) await this.open(segment, { silently: true });
      throw error;
    });
    const isVerdict = ["accept", "reject"].includes(edit.kind);
    const keepsEditor = this.editor.isOpen && !isVerdict;
    if (isVerdict) this.editor.forget(segment);
    change.rows[0].judged ||= isVerdict;
    await this.takeIn(change, this.view === "queue" || this.view === "words");
    const next = advance && this.list.nextOpen();
    say(advance && !next ? `${done} That was the last one here.` : done);
    const playsAgain = edit.text !== undefined || edit.kind === "merge";
    await this.open(next || change.rows[0], next ? {} : { silently: !playsAgain, selected: this.selected, keepsEditor });
  }

  /** Show a change in the list and in the counts above it. */
  async takeIn(change, withNew) {
    this.list.update(change, withNew);
    showAudit(change.audit);
    if (this.view === "repairs") showRepairs(await call("repairs"));
  }

  /** Accept the text with the changes that were taken, and if `withRest` with those that are still open. */
  accept(withRest = false) {
    if (withRest && !this.segment.suggestion) throw new Error("This segment has no suggestion. Press e to correct it.");
    const text = this.changes.text(withRest);
    const edit = text === null ? { kind: "accept" } : { kind: "accept", text, exact: true };
    return this.edit(edit, text === null ? "Accepted." : "Accepted, with the suggested words.", { advance: true });
  }

  decideChange(isTaken) {
    this.changes.decide(isTaken);
    this.render();
  }

  openEditor(withRest = false) {
    this.editor.open(this.segment, this.changes.text(withRest) ?? this.segment.text, this.selected);
    this.render();
  }

  /** Escape leaves the text behind, and undo does not bring it back, so a long one is asked about. */
  closeEditor() {
    if (this.editor.newWords > FEW_WORDS && !confirm("Give up the text that you typed?")) return;
    this.editor.forget(this.segment);
    this.editor.close();
    this.render();
  }

  saveText() {
    const question = `This segment has changed since you began to type, and now reads:\n\n${this.segment.text}\n\nIs your text just what is said in it now?`;
    if (this.editor.isOutdated(this.segment) && !confirm(question)) return;
    say("Aligning…");
    return this.edit({ kind: "accept", text: this.editor.text, exact: true }, "Aligned and accepted.");
  }

  /** Play from about where the cursor is in the typed text. */
  playFromCursor() {
    const [{ word, share }, { start, end, words }] = [this.editor.place, this.segment];
    this.play(Math.max(start, (words[word]?.start ?? start + share * (end - start)) - LEAD_IN), end);
  }

  /** Where the segment can be cut between two words. */
  get gaps() {
    return this.segment.words.slice(1).map((word, at) => (this.segment.words[at].end + word.start) / 2);
  }

  hold(kind, wanted) {
    const { start, end } = this.segment;
    const usual = kind === "cut" ? (this.gaps[Math.max(0, this.selected - 1)] ?? (start + end) / 2) : this.segment[kind];
    const time = Math.min(Math.max(wanted ?? usual, this.sound.start), this.sound.end);
    this.held = { kind, time };
    this.render();
    this.play(...(kind === "end" ? [time - BESIDE_EDGE, time] : [time, time + BESIDE_EDGE]));
  }

  /** A cut goes from word to word, unless the step is fine. */
  nudge(seconds, isFine) {
    const { kind, time } = this.held;
    const gap = seconds > 0 ? this.gaps.find((at) => at > time + 0.001) : this.gaps.findLast((at) => at < time - 0.001);
    this.hold(kind, kind === "cut" && !isFine && gap ? gap : time + seconds);
  }

  letGo() {
    this.held = null;
    this.render();
  }

  commit({ kind, time } = this.held) {
    const [{ start, end }, rounded] = [this.segment, Math.round(time * 1000) / 1000];
    this.letGo();
    if (kind === "cut") return this.edit({ kind: "split", time: rounded }, "Split.");
    return this.edit({ kind: "move", start, end, [kind]: rounded }, `Moved the ${kind}.`);
  }

  mark(mark, isAfter) {
    if (this.editor.isOpen) return this.editor.insert(mark);
    return this.edit({ kind: "mark", mark, before_word: this.selected + isAfter }, `Changed ${mark}.`);
  }

  /** A text that was typed goes back into the editor. */
  async undo() {
    const change = await this.history.undo();
    for (const row of change.rows) row.judged = false;
    await this.takeIn(change, this.view === "queue");
    say(`Undid “${change.what}”. ${change.typed ? "Your text is back in the editor, and Enter saves it again." : "U redoes it."}`);
    await this.refresh(change.rows[0]);
    if (change.typed) this.editor.open(this.segment, change.typed);
    this.render();
  }

  async redo() {
    const change = await this.history.redo();
    for (const row of change.rows ?? []) this.editor.forget(row);
    if (change.rows) await this.takeIn({ ...change, rows: change.rows.map((row) => ({ ...row, judged: true })) }, this.view === "queue");
    say("Redone.");
    await this.refresh(change.rows?.[0]);
  }

  /** After a change that may have reached beyond one segment. */
  async refresh(place = this.item?.segment) {
    showOverview(await call("overview"));
    if (this.view === "words" && this.entry) showEntry((this.entry = await call("word", { word: this.entry.word })));
    await this.open(place, { silently: true });
  }

  async draw(afresh) {
    await call("draw", { size: AUDIT_SIZE, afresh });
    showOverview(await call("overview"));
    await this.enter("audit");
  }
}
