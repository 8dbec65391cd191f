// The data, and what every part of the page needs. Names only ever become text nodes or attributes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else element.setAttribute(key, value);
  }
  for (const child of children.flat()) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);

function setChildren(element, children) {
  element.replaceChildren();
  fill(element, {}, children);
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const milliseconds = (microseconds) => (microseconds / 1000).toFixed(2);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// The graph after a step, by name. A node that a pass leaves alone stays the same object.
const graphs = [];
function graphAfter(step) {
  const nodes = data.steps[step].nodes;
  return (graphs[step] ??= new Map(nodes.map((i) => [data.nodes[i].name, data.nodes[i]])));
}
const graphBefore = (step) => graphAfter(Math.max(step - 1, 0));
const lastStep = data.steps.length - 1;

// "added", "removed", "changed", or "" for none.
function changeOf(name, step) {
  const before = graphBefore(step).get(name);
  const after = graphAfter(step).get(name);
  if (before === after) return "";
  return !before ? "added" : !after ? "removed" : "changed";
}

const CHANGE_SIGNS = { added: "+", removed: "−", changed: "~" };
const PALETTE = ["#cfe2ff", "#ffe0b3", "#c9efd9", "#ecd5f7", "#c6eef2", "#ffd3da", "#e3e8b5"];
const streamOf = (node) => node.stream ?? "main";

// A value keeps its colour through all the passes.
const colours = new Map();
function colourOf(node, key) {
  if (node[key] === undefined) return "white";
  if (!colours.has(key)) {
    const values = new Set(data.nodes.map((other) => other[key]));
    values.delete(undefined);
    colours.set(key, new Map([...values].map((value, i) => [value, PALETTE[i % PALETTE.length]])));
  }
  return colours.get(key).get(node[key]);
}
