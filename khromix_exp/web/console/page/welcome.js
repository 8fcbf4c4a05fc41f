// Making a study from a preset.
import { $, ask, guarded, make, say } from "./parts.js";
import { refresh, show, watch } from "./store.js";

const chosen = () => $("new-form").elements.preset.value;
let offered = "";

function offerName() {
  if ($("new-name").value === offered) $("new-name").value = chosen();
  offered = chosen();
}

watch((state) => {
  $("new-cancel").hidden = !state.studies.length;
  if ($("presets").children.length) return;
  for (const [place, { name, about }] of state.presets.entries()) {
    const radio = make("input", { type: "radio", name: "preset", value: name, checked: !place });
    const texts = [make("strong", {}, name), make("span", {}, about)];
    $("presets").append(make("label", { title: about }, radio, ...texts));
  }
  offerName();
});

$("presets").onchange = offerName;
$("new").onclick = () => show("welcome");
$("new-cancel").onclick = () => show("setup");
$("new-form").onsubmit = guarded(
  async () => {
    say("new-problem", "");
    await ask("new", { name: $("new-name").value, preset: chosen() });
    await refresh();
    show("setup");
  },
  (text) => say("new-problem", text),
);
