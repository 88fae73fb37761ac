// Runs before Neo4j Browser, and puts its login, style and saved queries where it looks for them.
(async () => {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  history.replaceState(null, "", location.pathname + location.search);
  if (ticket) {
    const answer = await fetch("graphmem/login", { method: "POST", headers: { Authorization: `Bearer ${ticket}` } });
    if (answer.ok) sessionStorage.setItem("graphmem.login", await answer.text());
  }
  const setup = await (await fetch("graphmem/setup.json")).json();
  const login = JSON.parse(sessionStorage.getItem("graphmem.login"));
  if (!login) {
    document.body.textContent = "This link has been used. For a new one, press Enter where `graphmem browser` runs, or follow the console's link again.";
    document.body.style.cssText = "font: 18px system-ui; padding: 3em; box-sizing: border-box";
    return;
  }

  // The login lasts as long as this tab, and never reaches the storage that outlives it.
  const id = "$$discovery";
  const connection = { ...login, id, name: id, type: "bolt", authEnabled: true };
  const connections = { allConnectionIds: [id], connectionsById: { [id]: connection }, activeConnection: id };
  const { getItem, setItem } = Storage.prototype;
  Storage.prototype.getItem = function (key) {
    return key === "neo4j.connections" ? JSON.stringify({ ...connections, connectionState: 0 }) : getItem.call(this, key);
  };
  Storage.prototype.setItem = function (key, value) {
    if (key !== "neo4j.connections") setItem.call(this, key, value);
  };

  const change = (key, changed) => {
    localStorage.setItem(`neo4j.${key}`, JSON.stringify(changed(JSON.parse(localStorage.getItem(`neo4j.${key}`)))));
  };
  const theirs = (items) => (items ?? []).filter((item) => !item.id?.startsWith("graphmem"));
  const asked = new URLSearchParams(location.search).get("memory");
  const initCmd = /^\w+$/.test(asked ?? "") ? setup.around.replace("$id", `'${asked}'`) : setup.first;
  change("grass", (style) => style ?? setup.style);
  change("folders", (folders) => [...theirs(folders), { id: "graphmem", name: "graphmem" }]);
  change("documents", (saved) => [...theirs(saved), ...setup.saved]);
  change("settings", (settings) => ({ ...settings, initCmd, allowCrashReports: false, allowUserStats: false }));
  change("udc", (consent) => ({ ...consent, consentBannerShownCount: 5 }));
  window.guide = !asked && `:guide ${new URL("graphmem/guide.html", location.href)}`;
  for (const src of setup.scripts) document.body.append(Object.assign(document.createElement("script"), { src, async: false }));
})();
