// A segment along its time: the picture, the tiers under it, and its edges.

import { byId, classes, element } from "./dom.js";
import { draw } from "./picture.js";
import { position } from "./sound.js";

const CLOSE = 3; // seconds that a close view shows

export class Scope {
  /** `hands` says what a click on a word or on the picture does, and a drag of an edge. */
  constructor(hands) {
    this.hands = hands;
    this.isClose = false;
    this.playhead = element("div", { className: "playhead", hidden: true });
    byId("picture").onclick = (event) => hands.playFrom(this.timeAt(event));
    new ResizeObserver(() => this.redraw()).observe(byId("picture"));
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
  }

  timeAt(event) {
    const box = byId("picture").getBoundingClientRect();
    return this.from + Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1) * (this.to - this.from);
  }

  placed(made, start, end) {
    const percent = (seconds) => `${(100 * seconds) / (this.to - this.from)}%`;
    made.style.left = percent(start - this.from);
    if (end !== undefined) made.style.width = percent(Math.max(0, end - start));
    return made;
  }

  redraw() {
    if (this.sound) draw(byId("picture"), this.sound, this.from, this.to);
  }

  followPlayback() {
    cancelAnimationFrame(this.frame);
    const time = position();
    this.playhead.hidden = time === null;
    if (time === null) return;
    this.placed(this.playhead, time);
    this.frame = requestAnimationFrame(() => this.followPlayback());
  }

  /** `held` is an edge or a cut that is being placed. */
  show({ item, sound, selected, held }) {
    const word = item.segment.words[selected];
    const centre = held?.time ?? (word ? (word.start + word.end) / 2 : item.segment.start);
    const from = this.isClose ? Math.max(sound.start, Math.min(centre - CLOSE / 2, sound.end - CLOSE)) : sound.start;
    const to = this.isClose ? Math.min(from + CLOSE, sound.end) : sound.end;
    if (sound !== this.sound || from !== this.from || to !== this.to) {
      Object.assign(this, { sound, from, to });
      this.redraw();
    }
    this.showTiers(item, selected);
    this.showOverlay(item.segment, held);
  }

  showTiers({ segment, before, after }, selected) {
    const cell = (timed, text, properties) =>
      this.placed(element("span", { title: text, ...properties }, text), timed.start, timed.end);
    const others = [...before, ...after].flatMap((other) => other.words);
    const words = segment.words.map((word, at) =>
      cell(word, word.text, {
        className: classes({ doubt: "heard" in word, selected: at === selected }),
        onclick: () => this.hands.select(at),
      }),
    );
    const around = others.map((word) => cell(word, word.text, { className: "other", onclick: () => this.hands.play(word) }));
    const events = segment.events.map((event) => {
      const before = segment.words.filter((word) => word.start + word.end < event.start + event.end).length;
      return cell(event, event.tag, { title: "Click to take this mark out", onclick: ({ detail }) => detail < 2 && this.hands.clear(event.tag, before) });
    });
    byId("tiers").replaceChildren(
      element("div", { className: "tier words" }, ...around, ...words),
      element("div", { className: "tier phones" }, ...segment.words.flatMap((word) => word.phones.map((p) => cell(p, p.symbol)))),
      element("div", { className: "tier events" }, ...events),
    );
  }

  showOverlay(segment, held) {
    const times = { start: segment.start, end: segment.end, ...(held && { [held.kind]: held.time }) };
    const band = (className, start, end) => this.placed(element("div", { className }), start, end);
    byId("overlay").replaceChildren(
      band("outside", this.from, times.start),
      band("outside", times.end, this.to),
      ...segment.words.filter((word) => "heard" in word).map((word) => band("doubt", word.start, word.end)),
      ...Object.entries(times).map(([kind, time]) => this.handle(kind, time, kind === held?.kind)),
      this.playhead,
    );
  }

  handle(kind, time, held) {
    const made = this.placed(element("div", { className: classes({ edge: true, held }) }), time);
    made.onpointerdown = (down) => {
      made.setPointerCapture(down.pointerId);
      made.onpointermove = (move) => this.placed(made, this.timeAt(move));
      made.onpointerup = (up) => Math.abs(up.clientX - down.clientX) > 2 && this.hands.drop(kind, this.timeAt(up));
    };
    return made;
  }
}
