// The list of passes, the legend, and the details of a pass or a node.
const LONGEST_LIST = 200;
const reasons = new Map(data.order.map(({ name, why }) => [name, why]));

function drawPasses(onChoose) {
  const slowest = largest(data.steps.map((step) => step.microseconds)) || 1;
  const rows = data.steps.map((step, index) => {
    const counts = Object.entries(CHANGE_SIGNS)
      .filter(([change]) => step[change])
      .map(([change, sign]) => html("span", { class: change, title: change }, sign + step[change]));
    const looks = step.failed ? "failed" : counts.length || index === 0 ? "" : "idle";
    return html(
      "button",
      { class: looks, title: step.summary, click: () => onChoose(index) },
      html("span", { class: "name" }, step.name),
      html("span", { class: "counts" }, step.failed ? "failed" : counts),
      html(
        "span",
        { class: "time", style: `--share: ${(100 * step.microseconds) / slowest}%` },
        index ? milliseconds(step.microseconds) : "",
      ),
    );
  });
  const heading = html(
    "div",
    { class: "faint" },
    html("span", {}, "Pass"),
    html("span", {}, "nodes"),
    html("span", { class: "time" }, "ms"),
  );
  setChildren(byId("passes"), [heading, rows]);
  return rows;
}

function drawLegend(picture, key) {
  const nodes = [...picture.boxes.values()]
    .filter((box) => box.change !== "removed")
    .map((box) => box.node);
  const none = key === "stream" ? "main" : `no ${key}`;
  const swatches = [...groupBy(nodes, (node) => node[key])].map(([value, [node]]) =>
    html(
      "span",
      {},
      html("i", { style: `background: ${colourOf(node, key)}` }),
      String(value ?? none),
    ),
  );
  const marks = Object.keys(CHANGE_SIGNS).map((change) =>
    html("span", { class: `mark ${change}` }, html("i", {}), change),
  );
  const help = html(
    "span",
    { class: "faint" },
    "Drag or scroll to move · Ctrl+scroll or + − to zoom · ↑ ↓ for passes",
  );
  setChildren(byId("legend"), [swatches, marks, help]);
}

function section(title, items = [], show = (item) => item) {
  if (!items.length) return [];
  const rows = items.slice(0, LONGEST_LIST).map((item) => html("div", {}, show(item)));
  const rest = items.length - rows.length;
  return [
    html("h3", {}, title),
    ...rows,
    rest ? html("div", { class: "faint" }, `and ${rest} more`) : "",
  ];
}

function nodeLink(name, step, onSelect) {
  const node = graphAfter(step).get(name) ?? graphBefore(step).get(name);
  return [
    html("button", { click: () => onSelect(name) }, name),
    html("span", { class: "faint" }, ` ${node?.op ?? ""}`),
  ];
}

function passDetails(index, actions) {
  const step = data.steps[index];
  const names = [...new Set([...graphAfter(index).keys(), ...graphBefore(index).keys()])];
  const byChange = groupBy(names, (name) => changeOf(name, index));
  const link = (name) => nodeLink(name, index, actions.reveal);
  const ops = [...groupBy(graphAfter(index).values(), (node) => node.op)].sort(
    (a, b) => b[1].length - a[1].length,
  );
  return [
    html("h2", {}, step.name),
    html("p", {}, step.summary),
    html(
      "p",
      { class: "faint" },
      `${plural(step.nodes.length, "node")}. Click one to see what became of it, and why.`,
    ),
    section("Ops", [ops.map(([op, nodes]) => `${op}\u00a0${nodes.length}`).join(", ")]),
    ...Object.keys(CHANGE_SIGNS).map((change) => section(change, byChange.get(change), link)),
  ];
}

// For each property that differs, what it lost and what it gained.
function differences(before, after) {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  keys.delete("standsFor"); // it only grows, and has its own section
  return [...keys].flatMap((key) => {
    const [was, is] = [before, after].map((node) => [node[key] ?? []].flat());
    const only = (items, others, change) =>
      items
        .filter((item) => !others.includes(item))
        .map((item) => html("div", { class: change }, `${CHANGE_SIGNS[change]}\u00a0${item}`));
    if (JSON.stringify(was) === JSON.stringify(is)) return [];
    return [[html("b", {}, key), ...only(was, is, "removed"), ...only(is, was, "added")]];
  });
}

// Each pass that touched the node or said something of it.
function story(name, actions) {
  return data.steps.flatMap((step, index) => {
    const change = changeOf(name, index);
    const notes = step.notes.filter((note) => note.node === name);
    if (!change && !notes.length) return [];
    return [
      [
        html("button", { click: () => actions.showStep(index) }, step.name),
        html("span", { class: change }, ` ${change}`),
        ...notes.map((note) => html("div", { class: "faint" }, note.text)),
      ],
    ];
  });
}

function nodeDetails(name, step, actions) {
  const [before, after] = [graphBefore(step).get(name), graphAfter(step).get(name)];
  const node = after ?? before;
  const heading = html("h2", {}, name);
  const history = section("Through the passes", story(name, actions));
  if (!node)
    return [heading, html("p", { class: "faint" }, "Not in the graph at this pass."), history];

  const link = (other) => nodeLink(other, step, actions.reveal);
  const readers = [...(after ? graphAfter : graphBefore)(step).values()].filter((other) =>
    other.inputs?.includes(name),
  );
  const where = [
    node.engine && `engine ${node.engine}`,
    `stream ${streamOf(node)}`,
    node.subgraph >= 0 && `subgraph ${node.subgraph}`,
  ];
  const final = graphAfter(lastStep).get(name);
  const why = node.op === final?.op && node.engine === final.engine && reasons.get(name);
  return [
    heading,
    html("p", {}, node.op, node.constant ? ", constant" : ""),
    section(
      "Runs on",
      node.engine || node.stream || why ? [where.filter(Boolean).join(" · ")] : [],
    ),
    section("Why", why ? [why] : []),
    section(`Changed by ${data.steps[step].name}`, before && after && differences(before, after)),
    section("Types", node.types),
    section("Storage", node.storage),
    section("Attributes", node.attrs),
    section("Fused ops", node.parts && [node.parts.join(", ")]),
    section("Stands for", node.standsFor),
    section("Inputs", node.inputs, link),
    section("After", node.after, link),
    section(
      "Readers",
      readers.map((reader) => reader.name),
      link,
    ),
    history,
  ];
}
