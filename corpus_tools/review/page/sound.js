// Fetching and playing the audio around a segment.

import { call } from "./api.js";

export const RATE = 16000;
const MARGIN = 0.8; // seconds on each side of a segment
const KEPT = 12; // sounds
const FADE = 0.004; // seconds, so that a word cut from a sentence does not click

const cache = new Map();
let context = null;
let playing = null;

async function fetchSound({ recording, start, end }) {
  const from = Math.max(0, start - MARGIN);
  const whole = new Int16Array(await call("audio", { id: "", recording, start: from, end: end + MARGIN }));
  const samples = new Float32Array(Math.max(whole.length, 1));
  let peak = 0.02;
  for (let at = 0; at < whole.length; at++) peak = Math.max(peak, Math.abs((samples[at] = whole[at] / 32768)));
  return { samples, peak, start: from, end: from + samples.length / RATE };
}

export function soundAround(place) {
  const key = JSON.stringify([place.recording, place.start, place.end]);
  if (!cache.has(key)) {
    cache.set(key, fetchSound(place));
    cache.get(key).catch(() => cache.delete(key));
    if (cache.size > KEPT) cache.delete(cache.keys().next().value);
  }
  return cache.get(key);
}

export function stop() {
  playing?.source.stop();
  playing = null;
}

/** At an even level. A browser lets nothing play before the first key or click. */
export function play(sound, start, end) {
  stop();
  const [from, to] = [Math.max(start, sound.start), Math.min(end, sound.end)];
  if (to - from < 2 * FADE || navigator.userActivation?.hasBeenActive === false) return;
  context ??= new AudioContext();
  context.resume();
  const buffer = new AudioBuffer({ length: sound.samples.length, sampleRate: RATE });
  buffer.copyToChannel(sound.samples, 0);
  const [source, level] = [new AudioBufferSourceNode(context, { buffer }), new GainNode(context, { gain: 0 })];
  const [now, gain] = [context.currentTime, Math.min(0.7 / sound.peak, 8)];
  level.gain.setValueAtTime(0, now).linearRampToValueAtTime(gain, now + FADE);
  level.gain.setValueAtTime(gain, now + to - from - FADE).linearRampToValueAtTime(0, now + to - from);
  source.connect(level).connect(context.destination);
  source.start(now, from - sound.start, to - from);
  source.onended = () => playing?.source === source && (playing = null);
  playing = { source, origin: from - now };
}

/** The second of the recording that is sounding, or null. */
export const position = () => playing && playing.origin + context.currentTime;
