// Joins keys and clicks to actions.

import * as act from "./actions.js";
import { find, legend } from "./keys.js";
import { byId, make, render, renderPlots } from "./render.js";
import { call } from "./server.js";
import { isDone, listed, state, trial } from "./state.js";

let queue = Promise.resolve();
let waiting = 0;
let failures = 0;
let legendOf = null;

// Actions run one at a time, so that fast typing lands on the trials that it was meant for.
// A failure drops those typed after it, which would otherwise land on the wrong one.
function run(action, { quiet = false } = {}) {
  const known = failures;
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue.then(async () => {
    try {
      if (failures === known) {
        if (!quiet) byId("message").textContent = "";
        await action();
      }
    } catch (error) {
      failures += 1;
      byId("message").textContent = error.message;
    }
    if (trial()) {
      renderLegend();
      render();
    }
    waiting -= 1;
    document.body.ariaBusy = `${waiting > 0}`;
  });
}

function press(name, event) {
  if (find(name)?.instant) return find(name).run();
  run(async () => {
    const binding = find(name);
    if (!binding?.repeats) await act.dropOnset();
    await binding?.run(event);
  });
}

const release = () => run(act.dropOnset, { quiet: true });

function renderLegend() {
  if (legendOf === trial().batch) return;
  legendOf = trial().batch;
  const button = ({ keys, shown, label }) =>
    Object.assign(make("button", make("kbd", shown), label), {
      tabIndex: -1,
      onclick: (event) => {
        press(keys[0], event);
        release();
      },
    });
  const rows = Object.entries(legend()).map(([name, keys]) => [make("h2", name), make("div", ...keys.map(button))]);
  byId("keys").replaceChildren(...rows.flat());
}

function timeAt(event, { from, to }) {
  return from + ((to - from) * event.offsetX) / event.target.clientWidth;
}

function listenToRater() {
  addEventListener("keydown", (event) => {
    const name = event.key.toLowerCase();
    const modified = event.altKey || ((event.ctrlKey || event.metaKey) && name !== "z");
    if (modified || document.querySelector("dialog[open]") || !find(name)) return;
    event.preventDefault();
    // A held Enter must not accept trials that nobody has seen.
    if (!event.repeat || (find(name).repeats && !waiting)) press(name, event);
  });
  // A held key is one move, saved when it is let go.
  addEventListener("keyup", (event) => find(event.key.toLowerCase())?.repeats && release());
  addEventListener("blur", release);
  addEventListener("beforeunload", (event) => (waiting || state.moving) && event.preventDefault());
  new ResizeObserver(renderPlots).observe(byId("plots"));

  byId("typing").onsubmit = () => {
    const word = byId("word").value.trim();
    if (word) run(() => act.setWord(word));
  };
  byId("list").onclick = (event) => {
    const row = event.target.closest("[data-place]");
    if (row) run(() => act.open(Number(row.dataset.place)));
  };
  byId("overview").onclick = (event) => {
    const ms = state.sound && timeAt(event, { from: state.sound.start, to: state.sound.end });
    run(() => act.look(ms));
  };
  byId("waveform").onclick = byId("spectrogram").onclick = (event) => {
    const ms = timeAt(event, state.view);
    run(() => act.placeOnset(ms));
    release();
  };
}

run(async () => {
  Object.assign(state, await call("state"));
  state.listsAll = state.trials.every(({ group }) => group === "other");
  state.place = listed().find((place) => !isDone(state.trials[place])) ?? 0;
  listenToRater();
  await act.open(state.place);
});
