// A search, with each hit's score, signals and path.
import { call } from "./api.js";
import { address, card } from "./cards.js";
import { clipped, empty, field, go, h, select } from "./dom.js";

const spaced = (name) => name.replaceAll("_", " ");

function explained(hit, texts) {
  const signals = Object.entries(hit.why.signals).map(([name, points]) => h("span", { class: "chip" }, `${spaced(name)} ${points.toFixed(1)}`));
  const steps = hit.why.path.map((step) => h("li", {}, h("q", {}, clipped(texts.get(step.source) ?? step.source, 70)), h("b", {}, ` → ${step.name ?? spaced(step.relation)}`)));
  const beside = (label, memory) => h("p", { class: "beside" }, h("b", {}, `${label} `), h("a", { href: address(memory) }, clipped(memory.text, 200)));
  return [
    h("p", { class: "why" }, h("b", {}, "Why"), signals),
    steps.length > 0 && h("div", { class: "beside" }, h("b", {}, "Path"), h("ol", { class: "path" }, steps)),
    hit.replaces.map((memory) => beside("Replaces", memory)),
    hit.conflicts.map((memory) => beside("Conflicts with", memory)),
  ];
}

async function results({ query, depth = 2, ...rest }) {
  const start = performance.now();
  const { hits, warnings } = await call("search", { query, depth: Number(depth), ...rest });
  const took = Math.round(performance.now() - start);
  const texts = new Map(hits.map(({ memory }) => [memory.id, memory.text]));
  const passed = new Set(hits.flatMap((hit) => hit.why.path.map((step) => step.source)).filter((id) => !texts.has(id)));
  await Promise.allSettled([...passed].map(async (id) => texts.set(id, (await call("get", { id })).text)));
  const score = (hit) => h("div", { class: "score" }, hit.score.toFixed(2), h("meter", { value: hit.score, "aria-label": "Score" }));
  return [
    warnings.map((warning) => h("p", { class: "problem" }, warning)),
    hits.length ? h("p", { class: "facts" }, `${hits.length} found in ${took} ms`) : empty("Nothing found."),
    hits.length > 0 && h("div", { class: "list" }, hits.map((hit) => card(hit.memory, { text: hit.passage, lead: score(hit), more: explained(hit, texts) }))),
  ];
}

export async function searchPage(options) {
  const onsubmit = (event) => {
    event.preventDefault();
    go("search", new FormData(event.target));
  };
  const input = (name, more) => h("input", { name, value: options.get(name), ...more });
  const form = h("form", { onsubmit, role: "search" },
    h("div", { class: "controls" }, field("Query", input("query", { type: "search", required: true, autofocus: true }), "wide"), h("button", { class: "primary" }, "Search")),
    h("div", { class: "controls" },
      field("Hint", input("hint", { placeholder: "What it is about" }), "wide"),
      field("As of", input("as_of", { type: "date" })),
      field("Mode", select("mode", [["hybrid", "Hybrid"], ["vector", "Meaning"], ["keyword", "Keywords"]], options.get("mode"))),
      field("Depth", select("depth", [..."012345"].map((depth) => [depth, depth]), options.get("depth") ?? "2"))));
  const found = options.get("query") ? await results(Object.fromEntries(options)).catch((error) => h("p", { class: "problem" }, error.message)) : empty("Ask what an agent would ask, and see why each memory comes back.");
  return [h("h1", {}, "Search"), form, found];
}
