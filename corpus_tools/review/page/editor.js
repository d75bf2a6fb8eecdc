// The box in which a segment's text is typed. What was typed and not saved is kept, also through a reload.

import { byId } from "./dom.js";
import { isMark, spoken, wordsOfTokens } from "./reading.js";
import { remembered } from "./storage.js";

/** Carry what was typed for a text over to a longer one that holds it, as after a merge. Returns null if it does not. */
export function carriedOver(typed, old, text) {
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

  /** A draft is the typed text, with the segment's text and edges as they were then. */
  draftOf(segment) {
    return this.drafts.value[segment.id];
  }

  keep({ id, text, start, end }, typed) {
    this.drafts.change((drafts) => (typed === null || typed === text ? delete drafts[id] : (drafts[id] = { typed, text, start, end })));
  }

  forget(segment) {
    this.keep(segment, null);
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
