"use strict";

// Users' text enters the page only as text nodes, and never as HTML.

const FACTS_AT_A_TIME = 50;
const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const list = document.getElementById("facts");
const more = document.getElementById("more");
const entities = data.entities.map(([name, type, aliases]) => ({ name, type, aliases }));
const facts = data.facts.map(readFact);
let matches = [];

function readFact([head, relation, tail, count, symmetric, statement, conflicts, evidence]) {
  return {
    head: entities[head],
    relation: data.relations[relation],
    tail: tail === null ? null : entities[tail],
    confidence: evidence[0][1],
    count, symmetric, statement, conflicts, evidence,
  };
}

// Searching

/** As the names were merged: whatever their case, width and spacing. */
function key(name) {
  return name.normalize("NFKC").toLowerCase().replace(/\s+/g, "");
}

function keysOf(entity) {
  if (!entity) return [];
  entity.keys ??= [entity.name, ...entity.aliases].map(key);
  return entity.keys;
}

/** The facts whose names hold every word. Those with just that name, or those two, come first. */
function search(among, query) {
  const words = query.split(/\s+/).map(key).filter(Boolean);
  if (!words.length) return among;
  const whole = key(query);
  const exact = [], partial = [];
  for (const fact of among) {
    const heads = keysOf(fact.head), tails = keysOf(fact.tail);
    const hasWord = (word) => heads.some((name) => name.includes(word)) || tails.some((name) => name.includes(word));
    if (!words.every(hasWord)) continue;
    const isPair = heads.some((head) => tails.some((tail) => head + tail === whole || tail + head === whole));
    (isPair || heads.includes(whole) || tails.includes(whole) ? exact : partial).push(fact);
  }
  return exact.concat(partial);
}

function refresh() {
  const relation = form.relation.value, conflictsOnly = form.conflicts.checked;
  const chosen = facts.filter(
    (fact) => (!relation || fact.relation === relation) && (!conflictsOnly || fact.conflicts.length),
  );
  if (form.order.value === "count") chosen.sort((one, other) => other.count - one.count);
  matches = search(chosen, form.search.value);
  document.getElementById("found").textContent = matches.length ? counted(matches.length, "fact") : "No fact matches";
  list.replaceChildren();
  showMore();
  scrollTo(0, 0);
}

function showMore() {
  const shown = list.children.length;
  list.append(...matches.slice(shown, shown + FACTS_AT_A_TIME).map(card));
  more.hidden = list.children.length === matches.length;
}

// The filters live in the address, so that Back and bookmarks work.

function filtersAsHash() {
  return `#${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`;
}

function readAddress() {
  const filters = new URLSearchParams(location.hash.slice(1));
  for (const name of ["search", "relation", "order"]) form[name].value = filters.get(name) ?? "";
  form.conflicts.checked = filters.has("conflicts");
  refresh();
}

function searchButton(className, text, query) {
  const button = userText("button", `link ${className}`, text);
  button.addEventListener("click", () => {
    location.hash = new URLSearchParams({ search: query });
    // The button is about to go, and a keyboard must not lose its place with it.
    list.focus({ preventScroll: true });
  });
  return button;
}

// Drawing

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** An element for users' text, which may run right to left or need a Chinese font. */
function userText(tag, className, ...children) {
  const node = element(tag, className, ...children);
  node.dir = "auto";
  if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(node.textContent)) node.lang = "ja";
  else if (/\p{sc=Han}/u.test(node.textContent)) node.lang = "zh";
  return node;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function card(fact) {
  const item = element("li", "fact", element("div", "top", heading(fact), numbers(fact)));
  item.tabIndex = -1;
  if (fact.statement) item.append(userText("p", "statement", fact.statement));
  for (const entity of [fact.head, fact.tail]) {
    if (entity?.aliases.length) {
      item.append(element("p", "aliases", userText("bdi", "", entity.name), " is also written ", userText("bdi", "", entity.aliases.join(", "))));
    }
  }
  item.append(quote(fact.evidence[0]));
  if (fact.count > 1) item.append(otherEvidence(fact));
  item.append(...fact.conflicts.map(conflict));
  return item;
}

function heading(fact) {
  const name = (role) => {
    const button = searchButton(role, fact[role].name, fact[role].name);
    button.title = fact[role].type ?? "";
    return button;
  };
  const relation = element("span", "relation", userText("bdi", "", fact.relation));
  if (!fact.tail) return element("h2", "", name("head"), relation);
  relation.append(fact.symmetric ? " ↔" : " →");
  return element("h2", "", name("head"), relation, name("tail"));
}

function numbers(fact) {
  const node = element("p", "numbers", counted(fact.count, "sentence"));
  if (fact.confidence !== null) {
    const bar = element("span", "bar");
    bar.style.setProperty("--filled", `${100 * fact.confidence}%`);
    const figure = element("b", "", fact.confidence.toFixed(2));
    figure.title = "The confidence of the best sentence";
    node.append(bar, figure);
  }
  return node;
}

function quote([sentence, confidence, ...spans]) {
  const [text, address] = data.sentences[sentence];
  const source = element("p", "source");
  if (confidence !== null) source.append(confidence.toFixed(2), address ? " · " : "");
  if (address) source.append(link(address));
  return element("blockquote", "", userText("p", "sentence", ...marked(text, spans)), source);
}

/** Offsets count code points, which a JavaScript string does not. Mentions may overlap. */
function marked(text, spans) {
  const characters = Array.from(text);
  const cuts = [...new Set([0, ...spans.flat(), characters.length])].sort((one, other) => one - other);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index], piece = characters.slice(start, end).join("");
    const role = ["head", "tail"][spans.findIndex(([from, to]) => from <= start && end <= to)];
    return role ? element("mark", role, piece) : piece;
  });
}

function link(address) {
  if (!/^https?:\/\//i.test(address)) return userText("bdi", "", address);
  return Object.assign(userText("a", "", address), { href: address, target: "_blank", rel: "noopener noreferrer" });
}

function otherEvidence(fact) {
  const details = element("details", "", element("summary", "", counted(fact.count - 1, "more sentence")));
  details.append(...fact.evidence.slice(1).map(quote));
  const unshown = fact.count - fact.evidence.length;
  if (unshown) details.append(element("p", "source", `Write the facts as .jsonl for the other ${unshown.toLocaleString("en")}.`));
  return details;
}

function conflict([kind, position]) {
  const { head, relation, tail, confidence, count } = facts[position];
  const support = [confidence?.toFixed(2), counted(count, "sentence")].filter(Boolean).join(", ");
  const button = searchButton("", `${head.name} ${relation} ${tail.name}`, `${head.name} ${tail.name}`);
  return element("p", "conflict", `Conflict, ${kind}: `, button, ` (${support})`);
}

// The keyboard: / goes to the search box, and the arrows from there through the facts.

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const inSearch = event.target === form.search, current = event.target.closest(".fact");
  let next = null;
  if (event.key === "/" && !inSearch) {
    next = form.search;
    form.search.select();
  } else if (event.key === "ArrowDown" && (inSearch || event.target === list)) {
    next = list.firstElementChild;
  } else if (event.key === "ArrowDown" && current) {
    if (!current.nextElementSibling) showMore();
    next = current.nextElementSibling;
  } else if (event.key === "ArrowUp" && current) {
    next = current.previousElementSibling ?? form.search;
  } else if (event.key === "Enter" && event.target === current) {
    current.querySelector("summary")?.click();
  }
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

function start() {
  const least = data.threshold ? `, with a confidence of ${Number(data.threshold.toPrecision(4))} or more` : "";
  document.getElementById("about").textContent =
    `${counted(facts.length, "fact")}${least}. A model may misread a sentence, so check the evidence.`;
  const counts = new Map();
  for (const fact of facts) counts.set(fact.relation, (counts.get(fact.relation) ?? 0) + 1);
  for (const relation of [...counts.keys()].sort()) {
    form.relation.append(new Option(`${relation} (${counts.get(relation).toLocaleString("en")})`, relation));
  }
  list.tabIndex = -1;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    refresh();
    history.replaceState(null, "", filtersAsHash());
  });
  more.addEventListener("click", () => {
    const shown = list.children.length;
    showMore();
    list.children[shown].focus();
  });
  addEventListener("hashchange", readAddress);
  document.addEventListener("keydown", onKey);
  readAddress();
  // On a phone, focus would cover the facts with a keyboard.
  if (matchMedia("(hover: hover)").matches) form.search.focus();
}

start();
