// Putting the state on the page. Users' text only ever goes in as text.

import { COLORS, draw } from "./plots.js";
import { playhead } from "./sound.js";
import { batch, isDone, judgement, lacksOnset, listed, state, trial } from "./state.js";

const GROUPS = { disputed: "Raters disagree", flagged: "Flagged", sample: "Random sample", other: "Not flagged" };
const STATUSES = { ok: "speech", no_response: "no response", unrecognized: "other word", rejected: "rejected" };
// Thousands of rows would make every key slow.
const ROWS_EACH_WAY = 150;

export const byId = (id) => document.getElementById(id);

export function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

const said = ({ response, status }) => response || STATUSES[status];

function describe(one) {
  const time = one.rt_ms === null ? (lacksOnset(one) ? ", no onset yet" : "") : ` at ${one.rt_ms.toFixed(1)} ms`;
  return said(one) + time + (one.disfluency && `, ${one.disfluency.replace("_", "-")}`);
}

function renderList() {
  const places = listed();
  const here = places.indexOf(state.place);
  const near = places.slice(Math.max(0, here - ROWS_EACH_WAY), here + ROWS_EACH_WAY);
  const rows = near.flatMap((place, index) => {
    const one = state.trials[place];
    const cells = [`${place + 1}`, said(one.decision ?? one.automatic), isDone(one) ? "✓" : ""];
    const row = make("li", ...cells.map((cell) => make("span", cell)));
    row.dataset.place = place;
    if (place === state.place) row.ariaCurrent = "true";
    if (one.group === state.trials[near[index - 1]]?.group) return [row];
    return [Object.assign(make("li", GROUPS[one.group]), { className: "heading" }), row];
  });
  byId("list").replaceChildren(...rows);
  byId("list").querySelector("[aria-current]").scrollIntoView({ block: "nearest" });
  const done = places.filter((place) => isDone(state.trials[place])).length;
  byId("count").textContent = `${done} of ${places.length} decided`;
  Object.assign(byId("progress"), { max: places.length, value: done });
}

const opinions = () => [["machine", trial().automatic], ...Object.entries(trial().others)];

export function renderPlots() {
  const marks = [
    ...opinions().map(([name, one]) => ({ ms: one.rt_ms, name, color: COLORS.other, dashed: true })),
    { ms: batch().is_session ? 0 : null, name: "card", color: COLORS.fixed },
    { ms: batch().deadline_ms, name: "deadline", color: COLORS.fixed },
    { ms: judgement().rt_ms, name: "onset", color: COLORS.onset },
    { ms: playhead(), color: COLORS.playhead },
  ];
  draw(state.sound, state.view, marks, state.gain);
}

export function render() {
  const saved = trial().decision !== null && !state.moving;
  byId("source").textContent = trial().label;
  byId("simulated").hidden = !batch().simulated;
  byId("rater").textContent = `Rater: ${state.rater}`;
  byId("standing").textContent = saved ? "Your decision, saved" : "Not yet decided";
  byId("standing").classList.toggle("saved", saved);
  byId("verdict").textContent = describe(judgement());
  byId("opinions").replaceChildren(...opinions().map(([name, one]) => make("li", `${name}: ${describe(one)}`)));
  byId("group").textContent = GROUPS[trial().group];
  byId("reasons").replaceChildren(...trial().reasons.map((reason) => make("li", reason)));
  const facts = Object.entries(state.condition ?? { "Hidden, so that review is blind.": "" });
  byId("condition").replaceChildren(...facts.flatMap(([name, value]) => [make("dt", name), make("dd", value)]));
  if (!state.moving) renderList();
  renderPlots();
}

export function renderAgreement(title, { columns, rows }) {
  const line = (tag, cells) => make("tr", ...cells.map((cell) => make(tag, cell)));
  byId("summary-title").textContent = title;
  byId("agreement").replaceChildren(line("th", columns), ...rows.map((row) => line("td", row)));
  byId("summary").showModal();
}
