// The dialogue of speakers who may be one person: listen to both, and merge them.
import { call } from "./api.js";
import { byId, element } from "./dom.js";
import { play, soundAround, stop } from "./sound.js";

/** `merge` makes one speaker of a pair. */
export async function showMerges(merge) {
  const dialog = byId("merges");
  const fault = dialog.querySelector(".fault");
  const button = (text, act) => element("button", { onclick: () => act().catch((error) => (fault.textContent = error.message)) }, text);
  const voice = (segment) => {
    const listen = button(`▶ ${segment.speaker}`, async () => play(await soundAround(segment), segment.start, segment.end));
    return element("td", {}, listen, element("small", { className: "faint" }, segment.recording));
  };
  const row = (pair) => {
    const join = button("Merge", () => merge(pair).then(() => showMerges(merge)));
    return element("tr", {}, ...pair.samples.map(voice), element("td", {}, `${Math.round(100 * pair.probability)}%`), element("td", {}, join));
  };
  const pairs = await call("merges");
  fault.textContent = "";
  dialog.querySelector("p").textContent = pairs.length
    ? "Listen to both. Merge gives the first one's speech to the second, and u takes that back."
    : "No two speakers sound alike.";
  dialog.querySelector("table").replaceChildren(...pairs.map(row));
  dialog.onclose = stop;
  dialog.close();
  dialog.showModal();
}
