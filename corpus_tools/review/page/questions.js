// What the page asks for in a dialogue: speakers, pronunciations and a new audit.

import { call } from "./api.js";
import { ask, counted, say } from "./dom.js";

export function askSpeaker(desk) {
  const question = { title: "Who speaks in this segment?", value: desk.segment.speaker ?? "", choices: "speakers" };
  ask(question, async (name) => {
    await desk.edit({ kind: "speaker", name }, "Changed this segment's speaker.");
    await desk.refresh();
  });
}

export async function rename(desk, speaker, name) {
  await desk.history.send("rename", { speaker, name });
  say(`${speaker} is now ${name}.`);
  await desk.refresh();
}

export function askName(desk) {
  const { speaker } = desk.segment;
  if (!speaker) throw new Error("This segment has no speaker. Press p to give it one.");
  const note = "In the whole corpus. The name of another speaker merges the two.";
  ask({ title: `Rename ${speaker}`, value: speaker, note, choices: "speakers" }, (name) => rename(desk, speaker, name));
}

export function askPronunciations(desk) {
  if (desk.view !== "words" || !desk.entry) throw new Error("Choose a word, and press w first.");
  const { word, variants, phones } = desk.entry;
  const value = variants.filter((variant) => variant.is_current).map((variant) => variant.phones).join(", ");
  const note = `The likeliest first, with commas between. Empty goes back to the rules. Phones: ${phones.join(" ")}`;
  ask({ title: `How is “${word}” said?`, value, note }, async (typed) => {
    const show = ({ name, done, total }) => timer && say(`${name}: ${done} of ${total}…`);
    let timer = setInterval(() => call("progress").then(show, () => {}), 500);
    const stopAsking = () => (timer = clearInterval(timer));
    const result = await desk.history.send("pronounce", { word, variants: typed.split(",") }).finally(stopAsking);
    say(`Saved, and realigned ${counted(result.changed, "segment")}.`);
    await desk.refresh();
  });
}

export function askNewAudit(desk) {
  const note = "Enter gives up the present estimate and draws a new sample. Escape keeps it.";
  ask({ title: "Start a new audit?", value: "yes", note }, (answer) => answer === "yes" && desk.draw(true));
}
