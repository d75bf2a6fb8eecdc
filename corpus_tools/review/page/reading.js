// A segment in words: its facts, its text, the doubt, and the text around it.

import { byId, classes, clock, element } from "./dom.js";

const isMark = (token) => /^#\w+#$/.test(token);
const spoken = (text) => text.split(" ").filter((token) => token && !isMark(token));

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
      element("strong", { title: segment.id }, segment.recording),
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

/** The suggestion, with what it takes out and puts in. */
function difference(text, suggestion) {
  const [old, wanted] = [spoken(text), spoken(suggestion)];
  if (old.join() === wanted.join()) return ["The text as it is; no better reading was found."];
  const shared = Array.from({ length: old.length + 1 }, () => Array(wanted.length + 1).fill(0)); // words in both ends
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = wanted.length - 1; j >= 0; j--) {
      shared[i][j] = old[i] === wanted[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const parts = [];
  for (let [i, j] = [0, 0]; i < old.length || j < wanted.length; parts.push(" ")) {
    if (old[i] === wanted[j]) parts.push(old[(j++, i++)]);
    else if (j === wanted.length || shared[i + 1]?.[j] >= shared[i][j + 1]) parts.push(element("del", {}, old[i++]));
    else parts.push(element("ins", {}, wanted[j++]));
  }
  return parts;
}

function showNotes(segment) {
  const heard = segment.words
    .filter((word) => word.heard)
    .flatMap((word) => [element("code", {}, `/${word.heard}/`), ` at “${word.text}”  `]);
  const notes = [
    ["Heard", heard],
    ["Suggestion", segment.suggestion ? [...difference(segment.text, segment.suggestion), " ", element("kbd", {}, "s")] : []],
    ["As written", segment.written ? [segment.written] : []],
  ];
  byId("notes").replaceChildren(
    ...notes.flatMap(([name, parts]) => (parts.length ? [element("dt", {}, name), element("dd", {}, ...parts)] : [])),
  );
}

export function showReading({ item, selected }, hands) {
  const { segment } = item;
  showFacts(item);
  showNotes(segment);
  const indices = wordsOfTokens(segment);
  const tokens = segment.text.split(" ").flatMap((token, place) => {
    const at = indices[place];
    const flags = { mark: isMark(token), unplaced: at < 0 && !isMark(token), selected: at >= 0 && at === selected };
    const className = classes({ ...flags, doubt: at >= 0 && "heard" in segment.words[at] });
    return [element("span", { className, onclick: () => at >= 0 && hands.select(at) }, token), " "];
  });
  const lacking = element("i", { className: "faint" }, `No text. Press ${segment.suggestion ? "s to take the suggestion, or " : ""}e to type what is said.`);
  byId("text").replaceChildren(...(segment.text ? tokens : [lacking]));
  for (const side of ["before", "after"]) {
    const line = (other) => element("p", { className: other.status, title: other.text, onclick: () => hands.open(other) }, other.text || "(speech without text)");
    byId(side).replaceChildren(...item[side].map(line));
  }
}
