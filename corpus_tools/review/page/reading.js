// A segment in words: its facts, its text, the doubt, and the text around it.

import { Changes } from "./changes.js";
import { byId, classes, clock, element, marked } from "./dom.js";

export const isMark = (token) => /^#\w+#$/.test(token);
export const spoken = (text) => text.split(" ").filter((token) => token && !isMark(token));

/** For each token of the text, the index of its timed word, or -1. */
export function wordsOfTokens({ text, words }) {
  let next = 0;
  return text.split(" ").map((token) => (token === words[next]?.text ? next++ : -1));
}

function showFacts({ segment, split }) {
  const fact = (name, value) => value && element("span", {}, element("i", {}, name), value);
  const signed = segment.checked ?? segment.edited;
  byId("facts").replaceChildren(
    ...[
      element("span", { className: `chip ${segment.status}` }, segment.status),
      element("strong", { title: `The segment's id is ${segment.id}` }, segment.recording),
      fact(clock(segment.start, 2), `${(segment.end - segment.start).toFixed(1)} s`),
      fact("speaker", segment.speaker),
      fact("confidence", segment.words.length && !segment.checked && segment.confidence.toFixed(2)),
      fact("SNR", segment.quality && `${segment.quality.snr.toFixed(0)} dB`),
      fact("split", split !== "none" && split),
      fact(segment.checked ? "checked" : "edited", signed && `${signed.by}, ${new Date(signed.at).toLocaleString()}`),
    ].filter(Boolean),
  );
  Object.assign(byId("reason"), { textContent: segment.reason, title: segment.reason, className: segment.status });
}

/** A text with what some changes take out of it and put in. `toggle` is given a change that is clicked. */
function difference({ stretches, current }, toggle) {
  return stretches.flatMap((stretch) => {
    const { old, wanted, isTaken } = stretch;
    if (wanted === null) return [old, " "];
    const className = classes({ change: toggle, current: toggle && stretch === current, taken: isTaken, refused: isTaken === false });
    const sides = [old && element("del", {}, old), old && wanted && " ", wanted && element("ins", {}, wanted)];
    return [element("span", { className, onclick: () => toggle?.(stretch) }, ...sides), " "];
  });
}

function showNotes({ segment, repair, tookInDrafts }, changes, editor, hands) {
  const heard = segment.words
    .filter((word) => word.heard)
    .flatMap((word) => [element("code", {}, `/${word.heard}/`), ` at “${word.text}”  `]);
  const unchanged = segment.suggestion ? ["The text as it is; no better reading was found."] : [];
  const notes = [
    ["Now reads", editor.isOpen && (tookInDrafts || editor.isOutdated(segment)) ? [segment.text || "(no text)"] : []],
    ["Suggestion", changes.all.length ? difference(changes, hands.toggle) : unchanged],
    ["Repair", difference(new Changes(repair))],
    ["As written", segment.written ? [segment.written] : []],
    ["Heard", heard],
  ];
  byId("notes").replaceChildren(
    ...notes.flatMap(([name, parts]) => (parts.length ? [element("dt", {}, name), element("dd", {}, ...parts)] : [])),
  );
}

/** The text as `a` would accept it. Choosing a word plays it, and choosing a mark takes it out. */
function tokensOf(segment, text, selected, match, hands) {
  const [tokens, indices] = [text.split(" "), wordsOfTokens({ text, words: segment.words })];
  return tokens.flatMap((token, place) => {
    const at = text === segment.text ? indices[place] : -1;
    const flags = { unplaced: at < 0 && text === segment.text, selected: at >= 0 && at === selected };
    const before = indices.slice(0, place).filter((index) => index >= 0).length;
    const properties = isMark(token)
      ? { className: "mark", title: "Click to take this mark out", onclick: ({ detail }) => detail < 2 && text === segment.text && hands.clear(token, before) }
      : { className: classes({ ...flags, doubt: at >= 0 && "heard" in segment.words[at] }), onclick: () => at >= 0 && hands.select(at) };
    return [element("span", properties, ...marked(token, match)), " "];
  });
}

export function showReading({ item, selected, changes, editor, list }, hands) {
  const { segment } = item;
  const text = changes.text(false) ?? segment.text;
  showFacts(item);
  showNotes(item, changes, editor, hands);
  const lacking = element("i", { className: "faint" }, `No text. Press ${segment.suggestion ? "s to take the suggestion, or " : ""}e to type what is said.`);
  byId("text").replaceChildren(...(text ? tokensOf(segment, text, selected, list.match, hands) : [lacking]));
  byId("text").hidden = editor.isOpen;
  for (const side of ["before", "after"]) {
    const line = (other) => element("p", { className: other.status, title: other.text, onclick: () => hands.open(other) }, other.text || "(speech without text)");
    byId(side).replaceChildren(...item[side].map(line));
  }
}
