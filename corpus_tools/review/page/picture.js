// The ruler, waveform and spectrogram.

import { clock } from "./dom.js";
import { RATE } from "./sound.js";

const SIZE = 256; // of the transform
const WINDOW = 112; // 7 ms: a wide band, which shows formants
const RANGE = 55; // dB
const RULER = 18; // pixels
const WAVE_SHARE = 0.32;

const taper = Float32Array.from({ length: WINDOW }, (_, at) => Math.sin((Math.PI * (at + 0.5)) / WINDOW) ** 2);
const turns = [Math.cos, Math.sin].map((f) => Float32Array.from({ length: SIZE }, (_, at) => f((-2 * Math.PI * at) / SIZE)));
const reversed = Uint8Array.from({ length: SIZE }, (_, at) => parseInt([...at.toString(2).padStart(8, "0")].reverse().join(""), 2));
const [real, imaginary] = [new Float32Array(SIZE), new Float32Array(SIZE)];

/** The spectrum of the pre-emphasised samples from `first`, left in `real` and `imaginary`. */
function transform(samples, first) {
  real.fill(0);
  imaginary.fill(0);
  for (let at = 0; at < WINDOW; at++) {
    real[reversed[at]] = taper[at] * ((samples[first + at] ?? 0) - 0.95 * (samples[first + at - 1] ?? 0));
  }
  const [cosines, sines] = turns;
  for (let half = 1; half < SIZE; half *= 2) {
    for (let step = 0; step < half; step++) {
      const cosine = cosines[(step * SIZE) / (2 * half)];
      const sine = sines[(step * SIZE) / (2 * half)];
      for (let low = step, high = step + half; low < SIZE; low += 2 * half, high += 2 * half) {
        const x = real[high] * cosine - imaginary[high] * sine;
        const y = real[high] * sine + imaginary[high] * cosine;
        real[high] = real[low] - x;
        imaginary[high] = imaginary[low] - y;
        real[low] += x;
        imaginary[low] += y;
      }
    }
  }
}

/** Black, with the level as its opacity. */
function spectrogram(samples, columns) {
  const bins = SIZE / 2;
  const levels = new Float32Array(columns * bins);
  let top = -20;
  for (let column = 0; column < columns; column++) {
    transform(samples, Math.round(((column + 0.5) * samples.length) / columns - WINDOW / 2));
    for (let bin = 0; bin < bins; bin++) {
      const level = 10 * Math.log10(real[bin] * real[bin] + imaginary[bin] * imaginary[bin] + 1e-12);
      levels[(bins - 1 - bin) * columns + column] = level;
      if (level > top) top = level;
    }
  }
  const image = new ImageData(columns, bins);
  for (let at = 0; at < levels.length; at++) {
    const share = Math.max(0, 1 + (levels[at] - top) / RANGE);
    image.data[4 * at + 3] = 300 * share * Math.sqrt(share);
  }
  const canvas = new OffscreenCanvas(columns, bins);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function colour(canvas, name) {
  canvas.style.color = `var(--${name})`;
  return getComputedStyle(canvas).color;
}

function drawWave(pen, samples, peak, width, height) {
  pen.beginPath();
  for (let x = 0; x < width; x++) {
    let [low, high] = [0, 0];
    const last = Math.min(samples.length, ((x + 1) * samples.length) / width);
    for (let at = Math.floor((x * samples.length) / width); at < last; at++) {
      if (samples[at] < low) low = samples[at];
      if (samples[at] > high) high = samples[at];
    }
    pen.rect(x, RULER + (height / 2) * (1 - (0.92 * high) / peak), 1, Math.max(0.7, (0.46 * height * (high - low)) / peak));
  }
  pen.fill();
}

export function draw(canvas, sound, from, to) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  if (!width) return;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const [pen, wave] = [canvas.getContext("2d"), Math.round(WAVE_SHARE * height)];
  const samples = sound.samples.subarray(...[from, to].map((time) => Math.round((time - sound.start) * RATE)));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.drawImage(spectrogram(samples, Math.min(width, 1400)), 0, RULER + wave, width, height - RULER - wave);
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = colour(canvas, "ink");
  pen.fillRect(0, 0, width, height);
  pen.globalCompositeOperation = "source-over";
  pen.fillStyle = colour(canvas, "accent");
  drawWave(pen, samples, sound.peak, width, wave);
  pen.fillStyle = colour(canvas, "line");
  for (const y of [RULER, RULER + wave]) pen.fillRect(0, y, width, 1);
  pen.fillStyle = colour(canvas, "faint");
  pen.font = `10px ${getComputedStyle(canvas).fontFamily}`;
  const step = [0.1, 0.2, 0.5, 1, 2, 5, 10].find((seconds) => (seconds * width) / (to - from) > 80) ?? 60;
  for (let time = Math.ceil(from / step) * step; time < to; time += step) {
    const x = Math.round(((time - from) * width) / (to - from));
    pen.fillRect(x, RULER - 6, 1, 6);
    pen.fillText(clock(time, step < 1 ? 1 : 0), x + 4, RULER - 6);
  }
  for (const kilohertz of [2, 4, 6]) pen.fillText(`${kilohertz} kHz`, 4, height - (kilohertz / 8) * (height - RULER - wave) + 3);
}
