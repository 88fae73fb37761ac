// The list of a space's memories.
import { call, isOwner, spaceName, visit } from "./api.js";
import { card, deleteButton, editButton, json } from "./cards.js";
import { ask, button, counted, empty, field, go, h, notify, select } from "./dom.js";

const PAGE = 30;
const STATUSES = [["", "Current"], ["superseded", "Superseded"], ["merged", "Merged"], ["archived", "Archived"], ["any", "Any"]];

function clearButton() {
  const { user, agent, group } = visit.space;
  // The owner erases a whole user, agent or group. A joint space, or a bound token's own, is cleared.
  const whole = isOwner() && !(user && agent) && Object.entries({ user, agent, group }).find(([, name]) => name);
  const erase = (dry_run) => (whole ? call("admin/erase", { [whole[0]]: whole[1], dry_run }) : call("clear", { dry_run }));
  return button("Clear all…", async () => {
    const { count } = await erase(true);
    const reach = whole && (group ? "" : user ? ", with every agent and in groups too" : ", with every one of its users");
    const content = [
      h("p", {}, `This erases ${counted(count)} of `, h("strong", {}, spaceName(visit.space)), `${reach || ""}, whatever the filters. It can't be undone.`),
      field("Type “erase” to confirm", h("input", { required: true, pattern: "erase", autocomplete: "off", autocapitalize: "none" })),
    ];
    ask("Clear all memories?", content, "Erase", async () => {
      notify(`Erased ${counted((await erase(false)).count)}.`);
      window.dispatchEvent(new Event("spaces"));
    }, "danger");
  }, "quiet-danger");
}

export async function memoriesPage(options) {
  const filters = Object.fromEntries(["kinds", "collection", "status"].filter((name) => options.get(name)).map((name) => [name, options.get(name)]));
  const [kinds, collections, total] = await Promise.all([call("kinds"), call("collections/list"), call("count", filters)]);
  const list = h("div", { class: "list" });
  let last;
  const extend = async () => {
    const page = await call("list", { ...filters, limit: PAGE, newest_first: true, after: last?.id ?? null });
    const cards = page.map((memory) => card(memory, {
      more: [json("Value", memory.data), json("Metadata", memory.metadata)],
      actions: [editButton(memory), deleteButton(memory)],
      showSpace: memory.scope.agent !== visit.space.agent,
    }));
    list.append(...cards);
    if (last) cards[0]?.querySelector("a").focus();
    last = page.at(-1);
    more.hidden = list.childElementCount >= total || !last;
  };
  const more = button("Show more", extend);
  await extend();

  const paths = [...new Set(collections.map(({ path }) => path))];
  const form = h("form", { class: "controls", onchange: () => go("memories", new FormData(form)) },
    field("Kind", select("kinds", [["", "All kinds"], ...Object.entries(kinds).map(([kind, count]) => [kind, `${kind} (${count})`])], filters.kinds)),
    field("Collection", select("collection", [["", "All collections"], ...paths.map((path) => [path, path])], filters.collection), "wide"),
    field("Status", select("status", STATUSES, filters.status)));
  const nothing = Object.keys(filters).length ? "Nothing matches these filters." : "Nothing is remembered here yet. Try `graphmem add`, or `graphmem demo`.";
  return [h("div", { class: "heading" }, h("h1", {}, counted(total)), clearButton()), form, total ? [list, more] : empty(nothing)];
}
