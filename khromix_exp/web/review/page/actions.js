// What a rater can do. Each change is saved before the page shows it as made.

import { renderAgreement, renderPlots, tell } from "./render.js";
import { call } from "./server.js";
import { loadSound, play, playhead, stop } from "./sound.js";
import { batch, describe, isDone, isSilent, isolated, judgement, lack, listed, state, trial } from "./state.js";

const DISFLUENCIES = ["", "hesitation", "self_correction"];
const GAINS = [1, 5, 25];
const SHORTEST_SPAN_MS = 50;
const LEAD_MS = 300;
// Little enough to show the silence before a word, and most of the word.
const ONSET_PLACE = 0.4;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const after = (values, value) => values[(values.indexOf(value) + 1) % values.length];

function sound() {
  if (!state.sound) throw new Error("This recording cannot be read. You can only reject it, or go to the next.");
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
  const left = state.drafts.get(state.place);
  if (left && place !== state.place) tell(`Trial ${state.place + 1} is not saved, and stays open: ${lack(left)}`, { error: true });
  // Another window may have decided it meanwhile.
  state.trials[place] = await call(`trial/${place}`);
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

function keep({ place, trial, warning }) {
  state.trials[place] = trial;
  if (warning) tell(warning, { error: true });
}

export async function decide(changes) {
  const { decision, version } = trial();
  const wanted = { ...judgement(), ...changes };
  state.moving = null;
  if (wanted.status !== "rejected") sound();
  // A result that was timed without words can store a corrected onset before its word.
  const storable = wanted.rt_ms !== null && batch().typed && !batch().is_session;
  if (lack(wanted) && !storable) return state.drafts.set(state.place, wanted);
  if (!decision || Object.keys(wanted).some((name) => wanted[name] !== decision[name])) {
    try {
      keep(await call(`decide/${state.place}`, { ...wanted, version }));
    } catch (error) {
      state.trials[state.place] = await call(`trial/${state.place}`);
      throw error;
    }
  }
  state.drafts.delete(state.place);
}

const waiting = () => listed().filter((place) => !isDone(place));

export async function accept() {
  if (state.settles && judgement() === trial().automatic) throw new Error("Adopt one of the decisions, or make your own.");
  if (lack(judgement())) throw new Error(`This trial stays open: ${lack(judgement())}`);
  await decide({});
  if (!waiting().length) state.trials = (await call("state")).trials;
  const next = waiting().find((place) => place > state.place) ?? waiting()[0];
  if (next === undefined) return showAgreement("Every listed trial is decided");
  await open(next);
  // Whoever types words must hear every one.
  const { status, response, rt_ms } = judgement();
  if (status === "ok" && !response && rt_ms !== null && batch().wants_words) listen(Math.max(sound().start, rt_ms - LEAD_MS), sound().end);
}

export async function undo() {
  const draft = state.drafts.get(state.place);
  if (state.drafts.delete(state.place)) return tell(`Undid “${describe(draft)}”, which was not yet saved.`);
  const answer = await call("undo", {});
  const now = answer.decision ? `“${describe(answer.decision)}”` : "undecided";
  tell(`Undid “${describe(answer.undone)}” on trial ${answer.place + 1}. It is now ${now}.`);
  keep(answer);
  state.drafts.delete(answer.place);
  await open(answer.place);
}

// Speech that is restored after "no response" or "reject" gets the rater's last marks back.
function speech() {
  const last = isSilent(judgement()) ? (trial().spoken ?? trial().automatic) : judgement();
  return isSilent(last) ? { ...last, status: "ok" } : last;
}

export async function setWord(response) {
  await decide({ ...speech(), status: "ok", response });
  const { words } = batch();
  const word = trial().decision?.response;
  if (word && words.length && !words.includes(word)) tell(`Saved “${isolated(word)}” on trial ${state.place + 1}. It is none of the listed words.`);
}

export const setOtherWord = () => decide({ ...speech(), status: "unrecognized", response: "", disfluency: "" });
export const setSilent = (status) => decide({ status, response: "", disfluency: "", rt_ms: null });

export async function nextDisfluency() {
  if (judgement().status !== "ok") throw new Error("Only an answer can be disfluent. Choose its word first.");
  await decide({ disfluency: after(DISFLUENCIES, judgement().disfluency) });
}

export function placeOnset(ms) {
  const { start, end } = sound();
  const rt_ms = Math.round(100 * clamp(ms, start, end)) / 100;
  const isFirst = judgement().rt_ms === null;
  state.moving = { ...speech(), rt_ms };
  if (isFirst || rt_ms < state.view.from || rt_ms > state.view.to) look();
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
