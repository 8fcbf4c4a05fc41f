// What every view uses. Text always goes in as text, never as markup.
export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const pill = (tone, text) => make("span", { className: `pill ${tone}` }, text);
export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export function when(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  const today = date.toDateString() === new Date().toDateString();
  const day = today ? "Today" : date.toLocaleDateString("en-GB", { dateStyle: "medium" });
  return `${day}, ${date.toLocaleTimeString("en-GB", { timeStyle: "short" })}`;
}

// Messages are written for the command line, whose options have other names here.
export const plain = (text) =>
  text
    .replace(/ ?Add --resume[^.]*\./g, "")
    .replace(/--participant/g, "The id")
    .replace(/needs --info (\w+)=VALUE, with/g, "needs $1:")
    .replace(/--info /g, "The field ")
    .replace(/ with --mic/g, " under Equipment")
    .replace(/--mic ('.*') matches no microphones[^]*/, "The microphone $1 is not plugged in.");

export async function ask(route, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" } };
  const reply = await fetch(route, { ...options, body: JSON.stringify(body) }).catch(() => null);
  if (!reply || reply.status === 403) {
    throw Object.assign(new Error("The console does not answer."), { closed: true });
  }
  if (!reply.ok) throw new Error(plain(await reply.text()));
  return reply.json();
}

export function toast(text, tone = "") {
  $("toast").className = tone;
  $("toast").hidden = !text;
  say("toast-text", text);
}

// Unlike a disabled button, this one keeps the keyboard's focus.
export const enable = (button, on) => button.setAttribute("aria-disabled", !on);

export const guarded = (action, complain = (text) => toast(text, "bad")) => async (event) => {
  event?.preventDefault();
  const target = event?.submitter ?? event?.currentTarget;
  if (target?.ariaDisabled === "true" || target?.ariaBusy === "true") return;
  if (target?.tagName === "BUTTON") target.ariaBusy = "true";
  try {
    await action(event);
  } catch (error) {
    complain(error.message);
  } finally {
    target?.removeAttribute("aria-busy");
  }
};

export function dialog(title, body, yes = "", no = yes ? "Cancel" : "Close") {
  say("dialog-title", title);
  $("dialog-body").replaceChildren(...[body].flat());
  Object.assign($("dialog-yes"), { textContent: yes, hidden: !yes });
  say("dialog-no", no);
  $("dialog").returnValue = "";
  $("dialog").showModal();
  return new Promise((resolve) => {
    $("dialog").onclose = () => resolve($("dialog").returnValue === "yes");
  });
}
