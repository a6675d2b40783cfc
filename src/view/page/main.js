// Connects the address, the keyboard and the four panes.

import { Pane, fill, link, notice } from "./elements.js";
import { drawGraph } from "./graph.js";
import { LISTS, drawList } from "./history.js";
import { address, go, opening, place } from "./place.js";
import { drawDiff, drawText } from "./reader.js";
import { drawReply } from "./reply.js";
import { drawMap } from "./treemap.js";

const TYPING_PAUSE_MS = 200;
const POLL_MS = 4000;
const INVITATIONS = {
  search: "Type above to see the ranked hits that an agent would get, exactly as it would get them.",
  compose: "Type above to see the passages that an agent would get for a question in one call.",
};

const [map, list, reader, graph] = ["map", "list", "reader", "graph"].map((id) => new Pane(id));
const query = document.getElementById("query");
let shownMap;

const currentTab = () => [...Object.keys(LISTS), "compose"].find((tab) => tab === place().tab) ?? "search";

function showList() {
  const [tab, { q }] = [currentTab(), place()];
  for (const node of list.title.children) node.ariaCurrent = node.changes.tab === tab ? "true" : null;
  if (tab in LISTS) list.load({ ask: tab, offset: 0 }, (page) => drawList(list, tab, page));
  else if (q?.trim()) list.load({ ask: "reply", tool: tab, argument: q }, (reply) => drawReply(list, reply));
  else list.show(notice(INVITATIONS[tab]));
}

function showRef() {
  const { ref = "./", skip, raw, edit } = place();
  const isFolder = ref.endsWith("/") && !/#|:\/\//.test(ref);
  map.load({ ask: "map", at: ref, skip: Number(skip) || 0 }, (answer) => {
    shownMap = answer;
    document.title = `${answer.trail[0].name} · sectio`;
    drawMap(map, answer);
  });
  graph.root.hidden = isFolder;
  if (!isFolder) graph.load({ ask: "related", at: ref }, (answer) => drawGraph(graph, answer));
  if (edit) reader.load({ ask: "diff", edit: Number(edit) }, (answer) => drawDiff(reader, answer));
  else if (isFolder) reader.load({ ask: "reply", tool: "outline", argument: ref }, (reply) => drawReply(reader, reply));
  else reader.load({ ask: "read", at: ref, raw: Boolean(raw) }, (answer) => drawText(reader, answer));
  if (!edit && reader.root.ariaBusy === "true") fill(reader.title, isFolder ? `outline ${ref}` : ref);
}

/** A link keeps whatever it does not change, so its address follows the page's. */
function updateLinks() {
  for (const node of document.querySelectorAll("a")) node.href = address(node.changes);
}

function show() {
  if (document.activeElement !== query) query.value = place().q ?? "";
  showList();
  showRef();
  updateLinks();
}

function search() {
  history.replaceState(null, "", address({ q: query.value, tab: currentTab() === "compose" ? "compose" : null }));
  showList();
  updateLinks();
}

function goUp() {
  const { trail = [], top, selected } = shownMap ?? {};
  const isInside = place().skip || (selected && selected !== top.ref);
  const step = trail.at(isInside ? -1 : -2);
  if (step) go(opening(step.ref));
}

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Moves to the nearest link in a direction, within the focused pane. Says whether there was one. */
function moveFocus([dx, dy]) {
  const from = document.activeElement;
  const body = from.closest(".body");
  if (!body || body === reader.body) return false;
  const others = [...body.querySelectorAll("a, button")].filter((node) => node !== from);
  const origin = from.getBoundingClientRect();
  const distance = (node) => {
    const box = node.getBoundingClientRect();
    const [x, y] = [box.left - origin.left, box.top - origin.top];
    const ahead = x * dx + y * dy;
    return ahead > 1 ? ahead + 3 * Math.abs(x * dy + y * dx) : Infinity;
  };
  const reachable = others.map((node) => [distance(node), node]).filter(([far]) => far < Infinity);
  const nearest = from === body ? others[0] : reachable.sort(([a], [b]) => a - b)[0]?.[1];
  nearest?.focus();
  return Boolean(nearest);
}

const KEYS = {
  "/": () => query.select(),
  m: () => map.focus(),
  l: () => list.focus(),
  r: () => reader.focus(),
  g: () => graph.focus(),
  u: goUp,
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === query) {
    if (event.isComposing || !["Escape", "ArrowDown"].includes(event.key)) return;
    (list.body.querySelector("a") ?? list.body).focus();
  } else if (event.key in KEYS) KEYS[event.key]();
  else if (!(event.key in DIRECTIONS && moveFocus(DIRECTIONS[event.key]))) return;
  event.preventDefault();
});

let typing;
query.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_PAUSE_MS);
});
query.form.addEventListener("submit", (event) => {
  event.preventDefault();
  clearTimeout(typing);
  list.forget();
  search();
});

// Opening what is open already reads it again.
addEventListener("click", ({ target }) => {
  if (target.closest("a")?.hash !== location.hash) return;
  for (const pane of [map, reader, graph]) pane.forget();
  showRef();
});

// A list that someone is working in stays still.
setInterval(() => {
  const isInUse = list.body.scrollTop > 0 || list.body.matches(":hover, :focus-within");
  if (document.hidden || isInUse || !(currentTab() in LISTS) || list.root.ariaBusy === "true") return;
  list.forget();
  showList();
}, POLL_MS);

new ResizeObserver(() => map.body.querySelector(".field") && drawMap(map, shownMap)).observe(map.body);
fill(list.title, [...Object.keys(INVITATIONS), ...Object.keys(LISTS)].map((tab) => link("a", { tab }, tab)));
addEventListener("hashchange", show);
show();
