// Every key, by the row of the legend that shows it.

import * as act from "./actions.js";
import { byId } from "./render.js";
import { batch, onsetsOnly } from "./state.js";

// `keys` are values of KeyboardEvent.key, in lower case. An `instant` key does not wait its turn.
const key = (keys, shown, label, run, traits) => ({ keys: keys.split("|"), shown, label, run, ...traits });
const held = { repeats: true };
const nudge = (sign) => (event) => act.moveOnset(sign * (event.shiftKey ? 50 : 5));

function askForWord() {
  byId("word").value = "";
  byId("typing").showModal();
}

export function legend() {
  const digit = (index) => `${(index + 1) % 10}`;
  const words = batch().words.slice(0, 10);
  return {
    Listen: [
      key(" ", "Space", "play or stop", act.playAll),
      key("o", "O", "from the onset", act.playFromOnset),
      key("b", "B", "what comes before it", act.playToOnset),
      key("arrowup|+", "↑", "zoom in", () => act.zoom(1 / 2)),
      key("arrowdown|-", "↓", "zoom out", () => act.zoom(2)),
      key("m", "M", "magnify", act.magnify),
    ],
    Onset: [
      key("arrowleft", "←", "5 ms earlier", nudge(-1), held),
      key("arrowright", "→", "5 ms later (with Shift, 50)", nudge(1), held),
      key(",", ",", "1 ms earlier", () => act.moveOnset(-1), held),
      key(".", ".", "1 ms later", () => act.moveOnset(1), held),
    ],
    Word: [
      ...words.map((word, index) => key(digit(index), digit(index), word, () => act.setWord(word))),
      key("w", "W", "type it", askForWord, { instant: true }),
      ...(onsetsOnly() ? [] : [key("x", "X", "other word", act.setOtherWord)]),
    ],
    Decide: [
      key("enter", "Enter", "accept and go on", act.accept),
      key("n", "N", "no response", () => act.setSilent("no_response")),
      key("d", "D", "disfluency", act.nextDisfluency),
      key("r", "R", "reject", () => act.setSilent("rejected")),
      key("u|z", "U", "undo", act.undo),
    ],
    Go: [
      key("j|pagedown", "J", "next", () => act.step(1)),
      key("k|pageup", "K", "previous", () => act.step(-1)),
      key("a", "A", "list all trials", act.toggleList),
      key("c", "C", "show the condition", act.toggleCondition),
      key("s", "S", "agreement", () => act.showAgreement()),
    ],
  };
}

export const find = (name) => Object.values(legend()).flat().find(({ keys }) => keys.includes(name));
