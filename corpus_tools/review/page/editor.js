// The box in which a segment's text is typed. What was typed and not saved is kept, also through a reload.

import { byId } from "./dom.js";
import { isMark, spoken, wordsOfTokens } from "./reading.js";
import { remembered } from "./storage.js";

/** Carry what was typed for a text over to a longer one that holds it, as after a merge. Returns null if it does not. */
function carriedOver(typed, old, text) {
  const [part, tokens] = [spoken(old), text.split(" ")];
  const places = tokens.flatMap((token, at) => (isMark(token) ? [] : [at]));
  const first = places.findIndex((_, from) => part.every((word, at) => tokens[places[from + at]] === word));
  if (!part.length || first < 0) return null;
  const before = tokens.slice(0, places[first]).filter((token) => first || !old.includes(token));
  return [...before, typed, ...tokens.slice(places[first + part.length - 1] + 1)].join(" ");
}

export class Editor {
  constructor() {
    Object.assign(this, { box: byId("editor"), segment: null, drafts: remembered("drafts", {}) });
    this.box.oninput = () => this.keep(this.segment, this.box.value);
  }

  get isOpen() {
    return !this.box.hidden;
  }

  get text() {
    return this.box.value.replace(/\s+/g, " ").trim();
  }

  get hasDrafts() {
    return Object.keys(this.drafts.value).length > 0;
  }

  /** A draft is the typed text, with the segment's text and edges as they were when the typing began. */
  keep({ id, recording, text, start, end }, typed) {
    const draft = { recording, text, start, end, ...this.drafts.value[id], typed };
    this.drafts.change((drafts) => (typed === draft.text ? delete drafts[id] : (drafts[id] = draft)));
  }

  forget({ id }) {
    this.drafts.change((drafts) => delete drafts[id]);
  }

  /** Whether the words or edges of a segment have changed since its draft was begun. */
  isOutdated(segment) {
    const draft = this.drafts.value[segment.id];
    const isSame = () => spoken(draft.text).join() === spoken(segment.text).join() && draft.start === segment.start && draft.end === segment.end;
    return Boolean(draft) && !isSame();
  }

  /** Go on typing for a segment whose edges were moved in this tab. Words that it lost or gained must still be confirmed. */
  followEdges(segment) {
    const draft = this.drafts.value[segment.id];
    this.segment = segment;
    if (draft) this.drafts.change(() => Object.assign(draft, { start: segment.start, end: segment.end }));
    else this.open(segment, segment.text);
  }

  /** Open what was typed for a segment, or for the parts that a merge has made it of. Returns whether it took in parts. */
  resume(segment) {
    const isPart = ({ recording, start, end }) =>
      recording === segment.recording && segment.origin !== "import" && segment.start <= start && end <= segment.end;
    const found = Object.entries(this.drafts.value).filter(([id, draft]) => id === segment.id || isPart(draft));
    if (!found.length) return false;
    const isUntouched = found.length === 1 && found[0][0] === segment.id && !this.isOutdated(segment);
    const carried = isUntouched ? null : found.reduce((text, [, draft]) => text && carriedOver(draft.typed, draft.text, text), segment.text);
    this.drafts.change((drafts) => {
      for (const [id] of found) delete drafts[id];
      if (!carried) drafts[segment.id] = found[0][1];
    });
    this.open(segment, carried || found.map(([, draft]) => draft.typed).join(" "));
    return Boolean(carried);
  }

  /** `word` is the index of the word to select, so that typing replaces it. */
  open(segment, text, word) {
    this.segment = segment;
    Object.assign(this.box, { value: text, hidden: false });
    this.keep(segment, text);
    if (!document.activeElement.closest("aside input, aside select")) this.box.focus();
    const tokens = text.split(" ");
    const indices = wordsOfTokens({ text, words: segment.words });
    const unplaced = tokens.findIndex((token, at) => indices[at] < 0 && !isMark(token));
    const place = unplaced >= 0 && "heard" in (segment.words[word] ?? {}) ? unplaced : indices.indexOf(word);
    if (place < 0 || !text) return;
    const end = tokens.slice(0, place + 1).join(" ").length;
    this.box.setSelectionRange(end - tokens[place].length, end);
  }

  close() {
    this.box.blur();
    this.box.hidden = true;
  }

  /** How many of the typed words the segment's text lacks. */
  get newWords() {
    const known = new Set(spoken(this.segment.text));
    return spoken(this.text).filter((word) => !known.has(word)).length;
  }

  /** Put a mark in after the word at the cursor. */
  insert(mark) {
    const { value, selectionEnd } = this.box;
    const at = selectionEnd && selectionEnd + value.slice(selectionEnd).search(/\s|$/);
    this.box.setRangeText(at ? ` ${mark}` : `${mark} `, at, at, "end");
    this.keep(this.segment, this.box.value);
  }

  /** How far through the text the cursor is, in words and as a share of them. */
  get place() {
    const before = spoken(this.box.value.slice(0, this.box.selectionStart).replace(/\S*$/, "")).length;
    return { word: before, share: before / Math.max(1, spoken(this.text).length) };
  }
}
