// The state of the page, and all that a person can do on it.

import { call, Conflict, Misfit } from "./api.js";
import { ask, byId, counted, say } from "./dom.js";
import { List } from "./list.js";
import { chosenFilters, showAudit, showEntry, showOverview, showView } from "./panels.js";
import { showReading, wordsOfTokens } from "./reading.js";
import { Scope } from "./scope.js";
import { play, position, soundAround, stop } from "./sound.js";

const BESIDE_EDGE = 0.7; // seconds that are played on the segment's side of an edge
const AUDIT_SIZE = 100;
const EMPTY = {
  queue: "Nothing here. Change the filters to see other segments.",
  words: "Type a word, or choose one in a segment and press w.",
  audit: "Nothing to check. Press g to draw a sample.",
};

export class Desk {
  /** `later` runs a step after those that are under way. `changed` is told when the keys that apply may differ. */
  constructor(overview, later, changed) {
    Object.assign(this, { later, changed, item: null, held: null, selected: 0, entry: null, actions: [] });
    this.hands = {
      select: (at) => this.select(at),
      play: (timed) => this.play(timed.start, timed.end),
      playFrom: (time) => (this.held ? this.hold(this.held.kind, time) : this.play(time, Infinity)),
      open: (place) => (!this.hasUnsavedText || confirm("Leave the text that you typed?")) && later(() => this.visit(place)),
      drop: (kind, time) => later(() => this.commit({ kind, time })),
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
    return !byId("editor").hidden ? "typing" : this.held ? "holding" : this.item ? "item" : "empty";
  }

  get hasUnsavedText() {
    return this.mode === "typing" && byId("editor").value !== this.segment.text;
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

  async enter(view, word) {
    if (view === "words") {
      const text = (word ?? byId("word-name").value).trim();
      this.entry = text ? await call("word", { word: text }) : null;
      byId("word-name").value = this.entry?.word ?? "";
      showEntry(this.entry);
    }
    const filters = { queue: chosenFilters(), words: { word: this.entry?.word ?? " " }, audit: { audit: true } }[view];
    const left = this.view === "queue" ? (this.place = this.item?.segment) : this.place;
    const wanted = view === "words" ? this.item?.segment : this.view !== view && view === "queue" && left;
    await this.list.load(filters);
    showView((this.view = view));
    await this.visit(this.list.find(wanted?.id) ?? this.list.rows[0]);
  }

  /** Show a segment as it is now, and play it: in the word view, only the word. */
  async open(place, { silently = false, selected } = {}) {
    stop();
    this.closeEditor();
    [this.held, this.item] = [null, null];
    try {
      if (!place) return;
      const { id, recording, start, end } = place;
      soundAround(place).catch(() => {});
      const item = await call("item", { id, recording, start, end });
      this.sound = await soundAround(item.segment);
      this.item = item;
      const { words } = this.segment;
      const doubt = Math.min(...words.map((word) => ("heard" in word ? word.confidence : 2)));
      const isWanted = (word) => (this.view === "words" ? word.text === this.entry?.word : "heard" in word && word.confidence === doubt);
      this.selected = Math.min(selected ?? Math.max(0, words.findIndex(isWanted)), words.length - 1);
      this.list.mark(id);
    } finally {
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
    const auditing = this.view === "audit";
    const send = (asked) => call("edit", { id: segment.id, version, edit: asked, auditing });
    const change = await send(edit).catch(async (error) => {
      if (error instanceof Misfit && confirm(`${error.message}\n\nAccept it all the same?`)) {
        return send({ ...edit, confirmed: true });
      }
      const typed = this.mode === "typing" && byId("editor").value;
      if (error instanceof Conflict) {
        await this.open(segment, { silently: true });
        if (typed) this.openEditor(typed);
      }
      throw error;
    });
    this.actions.push(change.action);
    change.rows[0].judged ||= ["accept", "reject"].includes(edit.kind);
    this.list.update(change, !auditing);
    showAudit(change.audit);
    const next = advance && this.list.nextOpen();
    say(advance && !next ? `${done} That was the last one here.` : done);
    const isReshaped = edit.text !== undefined || edit.kind === "merge";
    await this.open(next || change.rows[0], next ? {} : { silently: !isReshaped, selected: this.selected });
  }

  takeSuggestion() {
    const text = this.segment.suggestion;
    if (!text) throw new Error("This segment has no suggestion. Press e to correct it.");
    return this.edit({ kind: "accept", text }, "Took the suggestion.", { advance: true });
  }

  /** With the chosen word selected, so that typing replaces it. */
  openEditor(text = this.segment.text) {
    const editor = Object.assign(byId("editor"), { value: text, hidden: false });
    byId("text").hidden = true;
    editor.focus();
    if (this.word && text === this.segment.text) {
      const [tokens, indices] = [text.split(" "), wordsOfTokens(this.segment)];
      const unplaced = tokens.findIndex((token, at) => indices[at] < 0 && !token.startsWith("#"));
      const place = unplaced >= 0 && "heard" in this.word ? unplaced : indices.indexOf(this.selected);
      const end = tokens.slice(0, place + 1).join(" ").length;
      editor.setSelectionRange(end - tokens[place].length, end);
    }
    this.changed();
  }

  closeEditor() {
    byId("editor").blur();
    byId("editor").hidden = true;
    byId("text").hidden = false;
    this.changed();
  }

  saveText() {
    say("Aligning…");
    const edit = { kind: "accept", text: byId("editor").value.replace(/\s+/g, " ").trim(), exact: true };
    return this.edit(edit, "Aligned and accepted.");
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
    return this.edit({ kind: "mark", mark, before_word: this.selected + isAfter }, `Changed ${mark}.`);
  }

  async undo() {
    const change = await call("undo", { action: this.actions.at(-1) ?? null });
    this.actions.pop();
    for (const row of change.rows) row.judged = false;
    this.list.update(change, this.view === "queue");
    say(`Undid “${change.what}”.`);
    await this.refresh(change.rows[0]);
  }

  /** After a change that may have reached beyond one segment. */
  async refresh(place = this.item?.segment) {
    showOverview(await call("overview"));
    if (this.view === "words" && this.entry) showEntry((this.entry = await call("word", { word: this.entry.word })));
    await this.open(place, { silently: true });
  }

  askSpeaker() {
    const question = { title: "Who speaks in this segment?", value: this.segment.speaker ?? "", choices: "speakers" };
    ask(question, async (name) => {
      await this.edit({ kind: "speaker", name }, "Changed this segment's speaker.");
      showOverview(await call("overview"));
    });
  }

  askName() {
    const { speaker } = this.segment;
    if (!speaker) throw new Error("This segment has no speaker. Press p to give it one.");
    const note = "In the whole corpus. The name of another speaker merges the two.";
    ask({ title: `Rename ${speaker}`, value: speaker, note, choices: "speakers" }, (name) => this.rename(speaker, name));
  }

  async rename(speaker, name) {
    this.actions.push((await call("rename", { speaker, name })).action);
    say(`${speaker} is now ${name}.`);
    await this.refresh();
  }

  askPronunciations() {
    if (this.view !== "words" || !this.entry) throw new Error("Choose a word, and press w first.");
    const { word, variants, phones } = this.entry;
    const value = variants.filter((variant) => variant.is_current).map((variant) => variant.phones).join(", ");
    const note = `The likeliest first, with commas between. Empty goes back to the rules. Phones: ${phones.join(" ")}`;
    ask({ title: `How is “${word}” said?`, value, note }, async (typed) => {
      const show = ({ name, done, total }) => timer && say(`${name}: ${done} of ${total}…`);
      let timer = setInterval(() => call("progress").then(show, () => {}), 500);
      const stopAsking = () => (timer = clearInterval(timer));
      const result = await call("pronounce", { word, variants: typed.split(",") }).finally(stopAsking);
      this.actions.push(result.action);
      say(`Saved, and realigned ${counted(result.changed, "segment")}.`);
      await this.refresh();
    });
  }

  async draw(afresh) {
    await call("draw", { size: AUDIT_SIZE, afresh });
    showOverview(await call("overview"));
    await this.enter("audit");
  }

  askNewAudit() {
    const note = "Enter gives up the present estimate and draws a new sample. Escape keeps it.";
    ask({ title: "Start a new audit?", value: "yes", note }, (answer) => answer === "yes" && this.draw(true));
  }
}
