// One memory: its fields, neighbourhood, sources and history.
import { call, isOwner, request, scopeOf, spaceName } from "./api.js";
import { action, card, creator, deleteButton, editButton, json, kindOf } from "./cards.js";
import { button, clipped, empty, go, h, time } from "./dom.js";
import { MOST_DRAWN, neighbourhood } from "./drawing.js";

const MOST_SOURCES = 30;

function browserButton(memory) {
  return button("Open in Neo4j Browser", async () => {
    const { ticket } = await call("admin/browser");
    window.open(`browser/?memory=${memory.id}#ticket=${ticket}`, "_blank", "noopener");
  });
}

function downloadButton(memory) {
  return button("Download the original", async () => {
    const answer = await request(`media/get?${new URLSearchParams({ ...scopeOf(memory.scope), id: memory.id })}`);
    h("a", { href: URL.createObjectURL(await answer.blob()), download: memory.id }).click();
  });
}

function fields(memory) {
  const rows = {
    Space: spaceName(memory.scope),
    Creator: creator(memory)?.replace(/^(made )?by /, ""),
    "Said or true": time(memory.at),
    "True until": memory.valid_until && time(memory.valid_until),
    Recorded: time(memory.recorded_at),
    Expires: memory.expires && time(memory.expires),
    Thread: memory.thread,
    Collections: memory.collections.join(", "),
    Tags: memory.tags.join(", "),
    Key: memory.key,
    URI: memory.uri,
    Summary: memory.summary,
    Id: h("code", {}, memory.id),
  };
  return h("dl", {}, Object.entries(rows).filter(([, value]) => value).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

export async function memoryPage(options) {
  const [id, space] = [options.get("id"), JSON.parse(options.get("space"))];
  const [memory, history, related] = await Promise.all([call("get", { id }, space), call("history", { id }, space), call("related", { id }, space)]);
  const loaded = await Promise.allSettled(memory.sources.slice(0, MOST_SOURCES).map((id) => call("get", { id }, space)));
  const sources = loaded.filter(({ value }) => value).map(({ value }) => card(value));
  const drawn = [...new Map(related.toReversed().map((each) => [each.memory.id, each])).values()].reverse();
  const isRetired = ["archived", "superseded"].includes(memory.status);
  const section = (title, ...content) => h("section", {}, h("h2", {}, title), content);
  return [
    h("div", { class: "heading" },
      h("h1", {}, memory.title ?? "Memory", " ", kindOf(memory), " ", memory.status !== "current" && h("span", { class: "status" }, memory.status)),
      h("div", { class: "actions" },
        isRetired && action("Restore", "restore", { id }, space, "Restored."),
        ["image", "audio", "video"].includes(memory.kind) && downloadButton(memory),
        isOwner() && browserButton(memory), editButton(memory), deleteButton(memory, () => go("memories", [])))),
    h("div", { class: "panel" }, h("p", { class: "whole", tabindex: 0 }, clipped(memory.text, 100000)), fields(memory), json("Value", memory.data), json("Metadata", memory.metadata)),
    section("Neighbourhood",
      drawn.length ? h("div", { class: "panel drawing" }, neighbourhood(memory, drawn.slice(0, MOST_DRAWN))) : empty("No other memory is tied to this one."),
      drawn.length > MOST_DRAWN && h("p", { class: "facts" }, `The ${MOST_DRAWN} strongest of ${drawn.length}.`)),
    sources.length > 0 && section("Sources", h("div", { class: "list" }, sources)),
    section("History", history.length > 1 ? h("div", { class: "list" }, history.map((step) => card(step))) : empty("It has never been changed.")),
  ];
}
