// The service, and the space that the console is looking at.

export const visit = { bound: null, space: null };

export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const isOwner = () => visit.bound === null;

export function spaceName({ namespace, user, agent, group }) {
  const name = group ? `group ${group}` : [user, agent && `agent ${agent}`].filter(Boolean).join(" with ") || "default space";
  return namespace === "default" ? name : `${name} (${namespace})`;
}

export function scopeOf({ namespace, user, agent, group }) {
  if (!isOwner()) return agent && visit.bound.user ? { agent } : {};
  const scope = { namespace, user, agent, group, shared: agent && !user };
  return Object.fromEntries(Object.entries(scope).filter(([, value]) => value));
}

export async function request(path, options) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}`, "Content-Type": "application/json" };
  const answer = await fetch(`v1/${path}`, { ...options, headers });
  if (!answer.ok) throw new Refused(answer.status, (await answer.json()).message);
  return answer;
}

export async function call(operation, body = {}, space = visit.space) {
  const scope = new URLSearchParams(space ? scopeOf(space) : {});
  return (await request(`${operation}?${scope}`, { method: "POST", body: JSON.stringify(body) })).json();
}
