// What waits for a person: conflicts, merges, supervised answers and failed jobs.
import { call, isOwner, spaceName, visit } from "./api.js";
import { action, card } from "./cards.js";
import { ask, button, counted, empty, field, h, notify, refresh } from "./dom.js";

const MOST = 50;

function item(note, actions, ...cards) {
  return h("div", { class: "list" }, cards, h("div", { class: "card verdict" }, h("p", { class: "body facts" }, note), h("div", { class: "actions" }, actions)));
}

function conflict({ earlier, later, reason }) {
  const keeping = (kept, other) => card(kept, { actions: action("Keep this one", "supersede", { old: other.id, new: kept.id }, kept.scope, "The other is superseded. Its page can restore it.") });
  const both = action("Both hold", "unlink", { source: later.id, relation: "contradicts", target: earlier.id }, later.scope, "Both stay, with no conflict.");
  return item(`In ${spaceName(later.scope)}${reason ? `: ${reason}` : ""}`, both, keeping(earlier, later), keeping(later, earlier));
}

function merge({ memory, sources, by }) {
  const from = h("ul", { class: "sources" }, sources.slice(0, 10).map((source) => h("li", {}, `${source.at.slice(0, 10)}: ${source.text.slice(0, 300)}`)));
  const undo = action("Undo the merge", "unmerge", { id: memory.id }, memory.scope, "Its sources are current again.");
  return item(`In ${spaceName(memory.scope)}: ${counted(sources.length)} merged by ${by}`, undo, card(memory, { more: from }));
}

function answer(qa) {
  const correct = button("Correct", () => {
    const controls = ["question", "answer"].map((name) => field(name === "answer" ? "Answer" : "Question", h("textarea", { name, rows: 4, required: true }, qa.data[name])));
    ask("Correct and promote", controls, "Promote", async (values) => {
      await call("supervision/correct", { id: qa.id, ...values }, qa.scope);
      notify("Corrected, and now found by search.");
      refresh();
    });
  });
  const verdict = (label, operation, done) => action(label, `supervision/${operation}`, { id: qa.id }, qa.scope, done);
  const actions = [verdict("Approve", "approve", "Now found by search."), correct, verdict("Reject", "reject", "Erased. The transcript stays.")];
  return item(`In ${spaceName(qa.scope)}`, actions, card({ ...qa, status: "current" }));
}

function failures(jobs) {
  const row = (job) => h("div", { class: "card" }, h("div", { class: "body" }, h("strong", {}, `${job.kind} of ${counted(job.memories.length)}: ${job.state}`), h("p", { class: "text" }, job.error)));
  return item("Retry once the cause is mended.", action("Retry all", isOwner() ? "admin/retry" : "jobs/retry", {}, visit.space, "They will run again."), jobs.map(row));
}

export async function reviewPage() {
  const operations = isOwner() ? ["admin/conflicts", "admin/merges", "admin/unreviewed", "admin/jobs"] : ["conflicts", "merges", "supervision/pending", "jobs/list"];
  const [conflicts, merges, answers, jobs] = await Promise.all(operations.map((operation) => call(operation, { limit: MOST })));
  const failed = jobs.filter(({ state }) => state === "failed" || state === "partial");
  const queue = (title, count, items, none) => h("section", { "aria-label": title },
    h("h2", {}, title, " ", h("span", { class: "chip" }, count < MOST ? String(count) : `${MOST}+`)), count ? h("div", { class: "stack" }, items) : empty(none));
  return [
    h("h1", {}, "Review"),
    isOwner() && h("p", { class: "facts" }, `For all spaces of the namespace ${visit.space.namespace}, and all jobs.`),
    queue("Conflicts", conflicts.length, conflicts.map(conflict), "No two memories are known to disagree."),
    queue("Answers", answers.length, answers.map(answer), "No answer waits. They do only while supervision is on."),
    queue("Failed jobs", failed.length, failures(failed), "No job has failed."),
    queue("Merges", merges.length, merges.map(merge), "Nothing has been merged."),
  ];
}
