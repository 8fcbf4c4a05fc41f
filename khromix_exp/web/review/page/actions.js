// What a rater can do. Each change is saved before the page shows it as made.

import { byId, renderAgreement, renderPlots } from "./render.js";
import { call } from "./server.js";
import { loadSound, play, playhead, stop } from "./sound.js";
import { batch, isDone, judgement, lacksOnset, listed, onsetsOnly, state, trial } from "./state.js";

const DISFLUENCIES = ["", "hesitation", "self_correction"];
const GAINS = [1, 5, 25];
const SHORTEST_SPAN_MS = 50;
// Little enough to show the silence before a word, and most of the word.
const ONSET_PLACE = 0.4;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const after = (values, value) => values[(values.indexOf(value) + 1) % values.length];

function sound() {
  if (!state.sound) throw new Error("This recording cannot be read. You can only reject it (R) or pass it (J).");
  return state.sound;
}

export function look(ms = judgement().rt_ms) {
  const { start, end } = sound();
  const span = ms === null ? end - start : Math.min(state.span, end - start);
  const from = clamp(ms - ONSET_PLACE * span, start, end - span);
  state.view = { from, to: from + span };
}

export async function open(place) {
  stop();
  Object.assign(state, { place, sound: null, condition: null, moving: null });
  if (state.reveals) state.condition = await call(`reveal/${place}`, {});
  state.sound = await loadSound(place);
  look();
}

export async function step(by) {
  const places = listed();
  const place = places[places.indexOf(state.place) + by];
  if (place !== undefined) await open(place);
}

function keep({ place, decision, warning }) {
  state.trials[place].decision = decision;
  byId("message").textContent = warning;
}

async function decide(changes) {
  const { decision } = trial();
  const wanted = { ...judgement(), ...changes };
  state.moving = null;
  if (wanted.status !== "rejected") sound();
  if (decision && Object.keys(wanted).every((name) => wanted[name] === decision[name])) return;
  keep(await call(`decide/${state.place}`, wanted));
}

export async function accept() {
  if (lacksOnset(judgement())) throw new Error("Place the onset first, with the arrow keys or a click.");
  await decide({});
  const waiting = listed().filter((place) => !isDone(state.trials[place]));
  const next = waiting.find((place) => place > state.place) ?? waiting[0];
  await (next === undefined ? showAgreement("Every listed trial is decided") : open(next));
}

export async function undo() {
  const undone = await call("undo", {});
  keep(undone);
  await open(undone.place);
}

// Speech that is restored after "no response" or "reject" gets the machine's marks back.
function speech() {
  const silent = ["no_response", "rejected"].includes(judgement().status);
  const { rt_ms, disfluency } = silent ? trial().automatic : judgement();
  return { rt_ms, disfluency };
}

export const setWord = (response) => decide({ ...speech(), status: "ok", response });
export const setOtherWord = () => decide({ ...speech(), status: "unrecognized", response: "", disfluency: "" });
export const setSilent = (status) => decide({ status, response: "", disfluency: "", rt_ms: null });

export async function nextDisfluency() {
  if (judgement().status !== "ok") throw new Error("Only an answer can be disfluent. Choose its word first.");
  await decide({ disfluency: after(DISFLUENCIES, judgement().disfluency) });
}

export function placeOnset(ms) {
  const { start, end } = sound();
  const rt_ms = Math.round(100 * clamp(ms, start, end)) / 100;
  const spoken = ["ok", "unrecognized"].includes(judgement().status);
  const status = onsetsOnly() ? "ok" : spoken ? judgement().status : "unrecognized";
  state.moving = { ...judgement(), status, rt_ms };
  if (rt_ms < state.view.from || rt_ms > state.view.to) look();
}

export function moveOnset(by) {
  const { rt_ms } = speech();
  if (rt_ms !== null) return placeOnset(rt_ms + by);
  // A new mark starts at the loudest sound that could be an answer.
  const { samples, start, rate } = sound();
  const timeOf = (index) => start + (1000 * index) / rate;
  let loudest = samples.length - 1;
  let peak = -1;
  samples.forEach((sample, index) => {
    const timely = timeOf(index) >= 0 && timeOf(index) < (batch().deadline_ms ?? Infinity);
    if (timely && Math.abs(sample) > peak) [loudest, peak] = [index, Math.abs(sample)];
  });
  placeOnset(timeOf(loudest));
  look();
}

export const dropOnset = () => state.moving && decide({});

export function zoom(factor) {
  const { from, to } = state.view;
  state.span = Math.max(SHORTEST_SPAN_MS, Math.min(factor * (to - from), 2 * (sound().end - sound().start)));
  look(judgement().rt_ms ?? from + ONSET_PLACE * (to - from));
}

export function magnify() {
  state.gain = after(GAINS, state.gain);
}

function listen(from, to) {
  play(sound(), from, to);
  (function follow() {
    renderPlots();
    if (playhead() !== null) requestAnimationFrame(follow);
  })();
}

function onset() {
  if (judgement().rt_ms === null) throw new Error("This trial has no onset. An arrow key places one.");
  return judgement().rt_ms;
}

export const playAll = () => (playhead() === null ? listen(sound().start, sound().end) : stop());
export const playFromOnset = () => listen(onset(), sound().end);
export const playToOnset = () => listen(Math.max(sound().start, onset() - 600), onset());

export async function toggleCondition() {
  state.reveals = !state.reveals;
  state.condition = state.reveals ? await call(`reveal/${state.place}`, {}) : null;
}

export function toggleList() {
  state.listsAll = !state.listsAll;
}

export async function showAgreement(title = "Agreement so far") {
  renderAgreement(title, await call("agreement"));
}
