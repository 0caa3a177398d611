"use strict";
const byId = (id) => document.getElementById(id);
const details = JSON.parse(byId("details").textContent);
const rowOf = new Map(details.map(([name, subset], row) => [subset + "\n" + name, row]));
const plain = (text) => text.normalize("NFKD").replace(/[\p{Mn}\u0640]/gu, "").toLowerCase();

// Users' text enters the page only as text nodes.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function counterpart([name, subset, similarity, shared]) {
  const button = element("button", { className: "term", dir: "auto" }, name);
  button.dataset.row = rowOf.get(subset + "\n" + name);
  const reason = element("span", { className: "muted" }, ` ${similarity.toFixed(2)} `, element("bdi", {}, shared.join(" · ")));
  return element("div", {}, button, reason);
}

function show(row) {
  const [name, subset, membership, theme, count, analogues, examples] = details[row];
  const facts = ` · theme ${theme} (membership ${membership.toFixed(2)}) · count ${count}`;
  const parts = [element("h2", {}, element("bdi", {}, name)), element("p", { className: "muted" }, element("bdi", {}, subset), facts)];
  for (const [source, before, term, after] of examples) {
    const quote = element("div", { dir: "auto" }, before, element("mark", {}, term), after);
    parts.push(element("blockquote", {}, quote, element("bdi", { className: "muted" }, source)));
  }
  for (const [other, found] of Object.entries(analogues)) {
    parts.push(element("h3", {}, "Counterparts in ", element("bdi", {}, other)), ...found.map(counterpart));
  }
  byId("detail").replaceChildren(...parts);
  byId("panel").hidden = false;
  byId("panel").scrollTop = 0;
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".term")) show(target.dataset.row);
  else if (target.matches(".more")) target.closest("td").classList.toggle("open");
  else if (target.id === "close") byId("panel").hidden = true;
});
document.addEventListener("keydown", ({ key }) => { if (key === "Escape") byId("panel").hidden = true; });
byId("search").addEventListener("input", ({ target }) => {
  const query = plain(target.value.trim());
  let matches = 0;
  for (const term of byId("grid").querySelectorAll(".term")) {
    matches += term.classList.toggle("found", query !== "" && plain(term.textContent).includes(query));
  }
  byId("grid").classList.toggle("searching", query !== "");
  byId("matches").textContent = query ? `${matches} found` : "";
});
