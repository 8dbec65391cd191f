// The state of the page, and its controls. The address keeps the pass and the node, for links.
const view = new Viewport(byId("graph"), byId("scene"));
const state = { step: lastStep, selected: null, picture: null };
const passRows = drawPasses(showStep);
const planMarks = drawPlan((name) => {
  showStep(lastStep);
  reveal(name);
});

const boxesWhere = (test) => [...state.picture.boxes.values()].filter(test);

function select(name) {
  const { step, picture } = state;
  state.selected = name;
  for (const box of picture.boxes.values())
    box.element.classList.toggle("selected", box.node.name === name);
  for (const { from, to, element } of picture.edges) {
    element.classList.toggle("selected", from.node.name === name || to.node.name === name);
  }
  for (const mark of planMarks) mark.element.classList.toggle("selected", mark.name === name);
  const actions = { reveal, showStep };
  setChildren(
    byId("details"),
    name === null ? passDetails(step, actions) : nodeDetails(name, step, actions),
  );
  const address = new URLSearchParams({
    pass: data.steps[step].name,
    ...(name !== null && { node: name }),
  });
  history.replaceState(null, "", `#${address}`);
}

function reveal(name) {
  const box = state.picture.boxes.get(name);
  if (box) view.centreOn(box, Math.max(view.scale, READABLE_SCALE));
  select(name);
}

function revealNext(boxes) {
  const current = boxes.findIndex((box) => box.node.name === state.selected);
  if (boxes.length) reveal(boxes[(current + 1) % boxes.length].node.name);
}

function markMatches() {
  const query = byId("search").value.toLowerCase();
  const matches = ({ node }) =>
    query !== "" && `${node.name}\n${node.op}`.toLowerCase().includes(query);
  for (const box of state.picture.boxes.values())
    box.element.classList.toggle("match", matches(box));
  const found = boxesWhere(matches);
  byId("matches").textContent =
    query && `${found.length} found${found.length ? "; Enter for the next" : ""}`;
  return found;
}

// A small graph is shown whole. In a large one, the node that was being looked at stays put.
function frame(earlier) {
  const { picture } = state;
  if (view.scaleToFit(picture) >= READABLE_SCALE) return view.fit(picture);
  const centre = view.centre;
  const distance = (box) =>
    box.node.name === state.selected ? 0 : Math.hypot(box.x - centre.x, box.y - centre.y);
  const kept = [...(earlier?.boxes.values() ?? [])].filter((box) =>
    picture.boxes.has(box.node.name),
  );
  if (!kept.length) {
    const height = view.bounds.height / READABLE_SCALE;
    const top = boxesWhere((box) => box.y < height);
    return view.centreOn(
      { x: sum(top.map((box) => box.x)) / top.length, y: height / 2 - 20 },
      READABLE_SCALE,
    );
  }
  const before = kept.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  const after = picture.boxes.get(before.node.name);
  view.centreOn({ x: centre.x + after.x - before.x, y: centre.y + after.y - before.y });
}

function showStep(step) {
  const earlier = state.picture;
  const options = {
    colourBy: byId("colour-by").value,
    removed: byId("show-removed").checked,
    constants: byId("show-constants").checked,
  };
  state.step = Math.min(Math.max(step, 0), lastStep);
  state.picture = drawGraph(
    byId("scene"),
    state.step,
    options,
    (name) => view.dragged || select(name),
  );
  passRows.forEach((row, i) => row.setAttribute("aria-current", i === state.step));
  passRows[state.step].scrollIntoView({ block: "nearest" });
  drawLegend(state.picture, options.colourBy);
  frame(earlier);
  markMatches();
  select(state.selected);
}

const KEYS = new Map([
  ["ArrowUp", () => showStep(state.step - 1)],
  ["ArrowDown", () => showStep(state.step + 1)],
  ["Escape", () => select(null)],
  ["n", () => revealNext(boxesWhere((box) => box.change))],
  ["f", () => view.fit(state.picture)],
  ["+", () => view.zoom(1.25)],
  ["=", () => view.zoom(1.25)],
  ["-", () => view.zoom(0.8)],
  ["/", () => byId("search").select()],
]);

function onKey(event) {
  if (event.target === byId("search")) {
    if (event.key === "Enter") revealNext(markMatches());
    if (event.key === "Escape") event.target.blur();
  } else if (
    KEYS.has(event.key) &&
    !event.ctrlKey &&
    !event.metaKey &&
    event.target !== byId("colour-by")
  ) {
    event.preventDefault();
    KEYS.get(event.key)();
  }
}

function connectControls() {
  addEventListener("keydown", onKey);
  addEventListener("resize", () => frame(state.picture));
  byId("search").addEventListener("input", markMatches);
  byId("next-change").addEventListener("click", KEYS.get("n"));
  byId("fit").addEventListener("click", KEYS.get("f"));
  byId("graph").addEventListener("click", (event) => {
    if (!view.dragged && !event.target.closest(".node")) select(null);
  });
  for (const id of ["colour-by", "show-removed", "show-constants"]) {
    byId(id).addEventListener("change", () => showStep(state.step));
  }
}

function start() {
  const total = sum(data.steps.map((step) => step.microseconds));
  const counts = `${data.steps[0].nodes.length} → ${data.steps[lastStep].nodes.length} nodes`;
  document.title = `${data.model} · ge explain`;
  byId("model").textContent = data.model;
  byId("totals").textContent = [
    `${counts} in ${milliseconds(total)} ms of passes`,
    ...data.inputs,
  ].join(" · ");
  byId("failure").textContent = data.failure ?? "";
  byId("failure").hidden = !data.failure;
  connectControls();

  const address = new URLSearchParams(location.hash.slice(1));
  const step = data.steps.findIndex(({ name }) => name === address.get("pass"));
  showStep(step < 0 ? lastStep : step);
  if (address.has("node")) reveal(address.get("node"));
}

start();
