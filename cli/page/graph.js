// Draws the graph after one step. A node with blocks is a box around their own layouts.
const LONGEST_LINE = 30;
const LINE_HEIGHT = 13;
const TITLE_LETTER = 7.3; // the widths of the two monospace fonts
const LETTER = 6.1;
const PADDING = 8;
const BLOCK_TITLE = 20;

// The end of a name says more than its start.
const shorten = (text) => (text.length > LONGEST_LINE ? "…" + text.slice(1 - LONGEST_LINE) : text);

// A long type keeps the first letters of its symbols.
const abbreviate = (type) =>
  type.length > LONGEST_LINE ? shorten(type.replaceAll(/(?<=\W[a-z_]{3})\w{3,}/gi, "…")) : type;

function labelOf(node, foldedInputs) {
  const op = node.parts ? `${node.op}: ${node.parts.join(" ")}` : node.op;
  const title = op.length > LONGEST_LINE ? op.slice(0, LONGEST_LINE - 1) + "…" : op;
  const lines = [shorten(node.name), ...(node.types ?? []).slice(0, 1).map(abbreviate)];
  if (node.stream) lines.push("stream " + shorten(node.stream));
  return { title, badge: foldedInputs ? `+${foldedInputs} const` : "", lines };
}

function makeBoxes(step, options) {
  const removed = [...graphBefore(step)].filter(([name]) => !graphAfter(step).has(name));
  const nodes = new Map([...graphAfter(step), ...(options.removed ? removed : [])]);
  const isFolded = (node) => node?.constant && !options.constants;
  const boxes = new Map();
  for (const node of nodes.values()) {
    if (isFolded(node)) continue;
    const label = labelOf(
      node,
      (node.inputs ?? []).filter((name) => isFolded(nodes.get(name))).length,
    );
    const titleWidth =
      TITLE_LETTER * label.title.length + (label.badge ? LETTER * (label.badge.length + 1) : 0);
    const width =
      Math.max(titleWidth, LETTER * largest(label.lines.map((line) => line.length))) + 2 * PADDING;
    const height = LINE_HEIGHT * (label.lines.length + 1) + PADDING + 2;
    boxes.set(node.name, { node, label, width, height, change: changeOf(node.name, step) });
  }
  for (const box of boxes.values()) box.owner = boxes.get(box.node.owner);
  return boxes;
}

// Once blocks are lowered, the order within a stream and its activations are the control flow.
function linkStreams(boxes, link) {
  const live = [...boxes.values()].filter((box) => box.change !== "removed").map((box) => box.node);
  const onStreams = live.filter(
    (node) => node.op !== "Data" && node.op !== "Variable" && !node.constant,
  );
  const streams = groupBy(onStreams, (node) => node.stream ?? "");
  for (const node of onStreams) {
    for (const label of node.starts ?? []) link(node.name, streams.get(label)?.[0].name, "starts");
  }
  if (!onStreams.some((node) => node.op === "Guard")) return;
  for (const nodes of streams.values()) {
    nodes.slice(1).forEach((node, i) => link(nodes[i].name, node.name, "order"));
  }
}

function makeEdges(boxes, step) {
  const edges = new Map();
  const link = (source, target, kind) => {
    const [from, to] = [boxes.get(source), boxes.get(target)];
    const key = JSON.stringify([source, target]);
    if (!from || !to || from === to || edges.has(key)) return;
    edges.set(key, {
      from,
      to,
      kind: from.change === "removed" || to.change === "removed" ? "gone" : kind,
    });
  };
  for (const { node } of boxes.values()) {
    for (const name of node.inputs ?? []) link(name, node.name, "data");
    for (const name of node.after ?? []) link(name, node.name, "after");
    for (const name of graphBefore(step).get(node.name)?.inputs ?? []) {
      if (boxes.get(name)?.change === "removed") link(name, node.name, "gone");
    }
  }
  linkStreams(boxes, link);
  return [...edges.values()];
}

// An edge into a block is laid out as a link to the node that owns the block.
function linkOf(edge) {
  for (let from = edge.from; from; from = from.owner) {
    for (let to = edge.to; to; to = to.owner) {
      if (from.block === to.block) return { from, to };
    }
  }
}

// Groups the boxes by block, and gives each owner its `blocks`. Returns the root block.
function nestBoxes(boxes, edges) {
  const root = { boxes: [], links: [] };
  for (const box of boxes.values()) {
    const blocks = box.owner && (box.owner.blocks ??= new Map());
    if (blocks && !blocks.has(box.node.block)) blocks.set(box.node.block, { boxes: [], links: [] });
    box.block = blocks?.get(box.node.block) ?? root;
    box.block.boxes.push(box);
  }
  for (const edge of edges) {
    edge.link = linkOf(edge);
    if (edge.link.from !== edge.link.to) edge.link.from.block.links.push(edge.link);
  }
  return root;
}

function measureBlock(block) {
  for (const owner of block.boxes.filter((box) => box.blocks)) {
    const inner = [...owner.blocks.values()];
    inner.forEach(measureBlock);
    owner.labelHeight = owner.height;
    owner.width = Math.max(
      owner.width,
      PADDING + sum(inner.map((part) => part.width + 5 * PADDING)),
    );
    owner.height += BLOCK_TITLE + largest(inner.map((part) => part.height)) + 2 * PADDING;
  }
  Object.assign(block, layOut(block.boxes, block.links));
}

// Turns positions within blocks into positions in the scene.
function moveBlock(block, x, y) {
  for (const item of new Set([
    ...block.boxes,
    ...block.links.flatMap((link) => link.bends ?? []),
  ])) {
    item.x += x;
    item.y += y;
    let left = item.x - item.width / 2 + 3 * PADDING;
    for (const inner of item.blocks?.values() ?? []) {
      moveBlock(inner, left, item.y + item.labelHeight + BLOCK_TITLE);
      left += inner.width + 5 * PADDING;
    }
  }
  Object.assign(block, { x, y });
}

function pathOf({ from, to, link }) {
  if (!link.bends) {
    // it leads back up, so it goes round the right side
    const [x1, y1] = [from.x + from.width / 2, from.y + from.height / 2];
    const [x2, y2] = [to.x + to.width / 2, to.y + to.height / 2];
    const side = Math.max(x1, x2) + 40 + Math.min(Math.abs(y1 - y2) / 4, 160);
    return `M${x1} ${y1}C${side} ${y1} ${side} ${y2} ${x2} ${y2}`;
  }
  let [x, y] = [from.x, from.y + from.height];
  let path = `M${x} ${y}`;
  const curveTo = (toX, toY) => `C${x} ${(y + toY) / 2} ${toX} ${(y + toY) / 2} ${toX} ${toY}`;
  for (const bend of link.bends) {
    path += `${curveTo(bend.x, bend.y)}v${bend.height}`;
    [x, y] = [bend.x, bend.y + bend.height];
  }
  const lean = Math.min(Math.max((x - to.x) / 3, -to.width / 3), to.width / 3);
  return `${path}${curveTo(to.x + lean, to.y - 5)}v5`;
}

function drawBlock(name, { x, y, width, height }) {
  const frame = {
    x: x - 2 * PADDING,
    y: y - BLOCK_TITLE,
    width: width + 4 * PADDING,
    height: height + BLOCK_TITLE + PADDING,
  };
  return svg(
    "g",
    { class: "block" },
    svg("rect", frame),
    svg("text", { x: x - PADDING, y: y - 7 }, name),
  );
}

function drawBox(box, options, onClick) {
  const { node, label, width, height, y } = box;
  const x = box.x - width / 2;
  const baseline = (row) => y + 2 + LINE_HEIGHT * (row + 1);
  return svg(
    "g",
    { class: `node ${box.change}`, click: () => onClick(node.name) },
    svg("title", {}, node.name),
    svg("rect", { x, y, width, height, fill: colourOf(node, options.colourBy) }),
    svg("text", { class: "op", x: x + PADDING, y: baseline(0) }, label.title),
    svg("text", { x: x + width - PADDING, y: baseline(0), "text-anchor": "end" }, label.badge),
    label.lines.map((line, i) => svg("text", { x: x + PADDING, y: baseline(i + 1) }, line)),
    [...(box.blocks ?? [])].map(([name, block]) => drawBlock(name, block)),
  );
}

const inDrawingOrder = (block) =>
  block.boxes.flatMap((box) => [box, ...[...(box.blocks?.values() ?? [])].flatMap(inDrawingOrder)]);

// Fills the scene. Returns its size, its edges, and its boxes by name, from the top down.
function drawGraph(scene, step, options, onClick) {
  const named = makeBoxes(step, options);
  const edges = makeEdges(named, step);
  const root = nestBoxes(named, edges);
  measureBlock(root);
  moveBlock(root, 0, 0);
  const boxes = inDrawingOrder(root);
  for (const box of boxes) box.element = drawBox(box, options, onClick);
  for (const edge of edges)
    edge.element = svg("path", { class: `edge ${edge.kind}`, d: pathOf(edge) });
  const layers = [boxes.filter((box) => box.blocks), edges, boxes.filter((box) => !box.blocks)];
  setChildren(
    scene,
    layers.flat().map((item) => item.element),
  );
  boxes.sort((a, b) => a.y - b.y || a.x - b.x);
  return {
    width: root.width,
    height: root.height,
    edges,
    boxes: new Map(boxes.map((box) => [box.node.name, box])),
  };
}
