// Elements are built from nodes and text, never from markup, so a memory can only ever be text.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reporting(value));
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const h = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

let fading;
export function notify(text, isError = false) {
  const notice = Object.assign(document.getElementById("notice"), { textContent: text, className: isError ? "error" : "" });
  clearTimeout(fading);
  fading = setTimeout(() => (notice.textContent = ""), isError ? 12000 : 5000);
}

const reporting = (handler) => async (event) => {
  try {
    await handler(event);
  } catch (error) {
    notify(error.message, true);
  }
};

export const refresh = () => window.dispatchEvent(new Event("refresh"));
export const button = (label, onclick, sort = "") => h("button", { type: "button", class: sort, onclick }, label);
export const field = (label, control, sort = "") => h("label", { class: `field ${sort}` }, h("span", {}, label), control);
export const empty = (text) => h("p", { class: "empty" }, text);
export const counted = (count) => `${count.toLocaleString()} ${count === 1 ? "memory" : "memories"}`;
export const clipped = (text, length) => (text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text);

export function select(name, choices, chosen) {
  const options = choices.map(([value, label]) => Object.assign(h("option", { selected: value === chosen }, label), { value }));
  return h("select", { name }, options);
}

export function time(iso) {
  const isDay = iso.includes("T00:00:00") && !iso.includes(".");
  const shown = new Date(isDay ? iso.slice(0, 19) : iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: isDay ? undefined : "short" });
  return h("time", { datetime: iso }, shown);
}

/** A page's options live in its address, so that Back works. */
export function go(page, values) {
  const hash = `#/${page}?${new URLSearchParams([...values].filter(([, value]) => value))}`;
  if (location.hash === hash) refresh();
  else location.hash = hash;
}

/** `act` gets the form's values. If it fails, the dialog stays open with the cause. */
export function ask(title, content, verb, act, sort = "primary") {
  const problem = h("p", { class: "problem", role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await act(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
  };
  const buttons = h("div", { class: "actions" }, button("Cancel", () => dialog.close()), h("button", { class: sort }, verb));
  const form = h("form", { onsubmit }, h("h2", {}, title), content, problem, buttons);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}
