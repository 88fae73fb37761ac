// A memory in a list, and what can be done to it.
import { call, spaceName } from "./api.js";
import { ask, button, clipped, field, h, notify, refresh, time } from "./dom.js";

export const address = (memory) => `#/memory?${new URLSearchParams({ id: memory.id, space: JSON.stringify(memory.scope) })}`;
export const kindOf = (memory) => h("span", { class: "kind", "data-kind": memory.kind }, memory.kind);

export function creator({ speaker, role, author, made_by }) {
  if (made_by) return `made by ${made_by}`;
  const who = speaker ?? (role && role !== "user" ? role : author);
  return who && `by ${who}`;
}

export function json(label, value) {
  const isBlank = value === null || (typeof value === "object" && !Object.keys(value).length);
  return !isBlank && h("details", {}, h("summary", {}, label), h("pre", { tabindex: 0 }, clipped(JSON.stringify(value, null, 2), 20000)));
}

export function card(memory, { text = memory.text, lead, more, actions, showSpace } = {}) {
  const status = memory.status !== "current" && h("span", { class: "status" }, memory.status);
  const facts = [creator(memory), time(memory.at), showSpace && `in ${spaceName(memory.scope)}`, memory.collections[0], memory.protected && "protected"];
  return h("article", { class: "card" },
    lead,
    h("div", { class: "body" },
      h("a", { class: "text", href: address(memory) }, memory.title && h("strong", {}, memory.title), clipped(text, 400)),
      h("p", { class: "facts" }, kindOf(memory), status, facts.filter(Boolean).map((fact) => h("span", {}, fact))),
      more),
    actions && h("div", { class: "actions" }, actions));
}

/** A button that calls one operation and shows the page afresh. */
export function action(label, operation, body, space, done) {
  return button(label, async () => {
    await call(operation, body, space);
    notify(done);
    refresh();
  });
}

function parsed(label, text) {
  try {
    return text.trim() ? JSON.parse(text) : null;
  } catch (error) {
    throw new Error(`${label} is not valid JSON: ${error.message}`);
  }
}

export function editButton(memory) {
  const pretty = (value) => (value === null ? "" : JSON.stringify(value, null, 2));
  const read = { title: (text) => text || null, text: (text) => text, metadata: (text) => parsed("Metadata", text), data: (text) => parsed("The value", text) };
  return button("Edit", () => {
    const controls = {
      title: h("input", { value: memory.title }),
      text: h("textarea", { rows: 6, required: true, autofocus: true }, memory.text),
      metadata: h("textarea", { rows: 3, class: "code" }, pretty(memory.metadata)),
      data: h("textarea", { rows: 3, class: "code" }, pretty(memory.data)),
    };
    const labels = { title: "Title", text: "Text", metadata: "Metadata (JSON)", data: "Value (JSON)" };
    ask("Edit this memory", Object.entries(controls).map(([name, control]) => field(labels[name], control)), "Save", async () => {
      // Only what was typed in is sent, since a form changes line ends and JavaScript rounds large numbers.
      const changed = Object.entries(controls).filter(([, control]) => control.value !== control.defaultValue.replace(/\r\n?/g, "\n"));
      if (!changed.length) return;
      await call("update", { id: memory.id, ...Object.fromEntries(changed.map(([name, { value }]) => [name, read[name](value)])) }, memory.scope);
      notify("Saved. The old version is in its history.");
      refresh();
    });
  });
}

export function deleteButton(memory, then = refresh) {
  return button("Delete", () => {
    const content = [h("blockquote", {}, clipped(memory.text, 300)), h("p", {}, "Its versions, and all that was made from it, go too. This can't be undone.")];
    ask("Delete this memory?", content, "Delete", async () => {
      const { restored } = await call("delete", { id: memory.id }, memory.scope);
      notify(restored.length ? `Deleted. Current again: ${clipped(restored[0].text, 80)}` : "Deleted.");
      then();
    }, "danger");
  }, "quiet-danger");
}
