// Logging in, choosing a space, and showing the page that the address names.
import { call, isOwner, spaceName, visit } from "./api.js";
import { field, go, h, select } from "./dom.js";
import { memoriesPage } from "./memories.js";
import { memoryPage } from "./memory.js";
import { reviewPage } from "./review.js";
import { searchPage } from "./search.js";

const PAGES = new Map(Object.entries({ memories: memoriesPage, memory: memoryPage, search: searchPage, review: reviewPage }));
const DEFAULT_SPACE = { namespace: "default", user: null, agent: null, group: null };
const [main, chooser] = [document.querySelector("main"), document.getElementById("space")];
const route = () => location.hash.slice(2).split(/\?(.*)/);
let latest = 0;

function show(...content) {
  const focused = main.contains(document.activeElement) && document.activeElement.name;
  main.ariaBusy = null;
  main.replaceChildren(...content.flat(Infinity).filter(Boolean));
  if (document.activeElement !== chooser) ((focused && document.getElementsByName(focused)[0]) || main.querySelector("[autofocus]") || main).focus({ preventScroll: true });
}

function showLogin(problem) {
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", event.target.token.value.trim());
    return start();
  };
  show(h("form", { class: "panel login", onsubmit },
    h("h1", {}, "Log in"),
    h("p", {}, "Run ", h("code", {}, "graphmem token"), ", and paste what it prints."),
    field("Token", h("input", { name: "token", type: "password", required: true, autofocus: true, autocomplete: "off" })),
    problem && h("p", { class: "problem", role: "alert" }, problem),
    h("button", { class: "primary" }, "Log in")));
}

async function render() {
  if (!visit.space || location.hash.startsWith("#token=")) return start();
  const [name, query] = route();
  const [page, turn] = [PAGES.has(name) ? name : "memories", ++latest];
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${page}` ? "page" : null;
  document.title = `${page[0].toUpperCase()}${page.slice(1)} · graphmem`;
  main.ariaBusy = "true";
  try {
    const content = await PAGES.get(page)(new URLSearchParams(query));
    if (turn === latest) show(content);
  } catch (error) {
    if (error.status === 401) showLogin("The token is no longer valid.");
    else if (turn === latest) show(h("p", { class: "problem", role: "alert" }, error.message));
  }
}

async function start() {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", decodeURIComponent(location.hash.slice("#token=".length)));
    history.replaceState(null, "", "#/memories");
  }
  if (!sessionStorage.getItem("token")) return showLogin();
  let spaces;
  try {
    visit.bound = (await call("token", {}, null)).bound;
    spaces = await call(isOwner() ? "admin/spaces" : "spaces", {}, null);
  } catch (error) {
    return showLogin(error.status === 401 ? "That token is not valid." : error.message);
  }
  const choices = (spaces.length ? spaces : [DEFAULT_SPACE]).map((space) => [JSON.stringify(space), spaceName(space)]);
  const rank = ([value, name]) => `${Number(JSON.parse(value).namespace !== "default")}${name}`;
  choices.sort((one, other) => rank(one).localeCompare(rank(other)));
  chooser.replaceChildren(...select("", choices).children);
  chooser.selectedIndex = Math.max(choices.findIndex(([value]) => value === sessionStorage.getItem("space")), 0);
  visit.space = JSON.parse(chooser.value);
  for (const hidden of document.querySelectorAll("header [hidden]")) hidden.hidden = false;
  await render();
}

chooser.addEventListener("change", () => {
  sessionStorage.setItem("space", chooser.value);
  visit.space = JSON.parse(chooser.value);
  const [name, query] = route();
  if (name === "search" || name === "review") go(name, new URLSearchParams(query));
  else go("memories", []);
});
window.addEventListener("hashchange", () => render().then(() => window.scrollTo(0, 0)));
window.addEventListener("refresh", render);
window.addEventListener("spaces", start);
start();
