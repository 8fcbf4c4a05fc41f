// What the page knows, and what follows from it.

export const state = {
  rater: "",
  batches: [],
  trials: [],
  place: null,
  sound: null,
  view: { from: 0, to: 1 },
  span: 800,
  gain: 1,
  listsAll: false,
  reveals: false,
  condition: null,
  // An onset that is still moving under a held key.
  moving: null,
};

export const trial = () => state.trials[state.place];
export const batch = () => state.batches[trial().batch];
export const onsetsOnly = () => !batch().is_session && !batch().words.length;
export const judgement = () => state.moving ?? trial().decision ?? trial().automatic;
export const lacksOnset = ({ status, rt_ms }) => status === "ok" && rt_ms === null;
export const isDone = ({ decision }) => decision !== null && !lacksOnset(decision);

export function listed() {
  const wanted = (one) => state.listsAll || one.group !== "other" || one.decision || one === trial();
  return [...state.trials.keys()].filter((place) => wanted(state.trials[place]));
}
