// A layered layout, top to bottom. It knows only boxes {width, height} and links {from, to}.
const LAYER_GAP = 26;
const BOX_GAP = 18;
const BEND_GAP = 9;
const SWEEPS = 8;

// Producers first. A cycle is cut at its earliest box.
function sortBoxes(boxes, links) {
  const leaving = groupBy(links, (link) => link.from);
  const waiting = new Map(boxes.map((box) => [box, 0]));
  for (const { to } of links) waiting.set(to, waiting.get(to) + 1);
  const sorted = new Set();
  for (const root of [...boxes.filter((box) => waiting.get(box) === 0), ...boxes]) {
    for (const ready = [root]; ready.length; ) {
      const box = ready.pop();
      if (sorted.has(box)) continue;
      sorted.add(box);
      for (const { to } of leaving.get(box) ?? []) {
        waiting.set(to, waiting.get(to) - 1);
        if (waiting.get(to) === 0) ready.push(to);
      }
    }
  }
  return [...sorted];
}

// Each box goes below its producers. Then any that can sinks to its readers, unless that would
// stretch more links than it shortens.
function assignLayers(sorted, links) {
  const leaving = groupBy(links, (link) => link.from);
  const entering = groupBy(links, (link) => link.to);
  for (const box of sorted) {
    box.layer = largest((entering.get(box) ?? []).map((link) => link.from.layer + 1));
  }
  for (const box of [...sorted].reverse()) {
    const readers = (leaving.get(box) ?? []).map((link) => link.to.layer);
    if (!readers.length || (entering.get(box)?.length ?? 0) > readers.length) continue;
    box.layer = readers.reduce((a, b) => Math.min(a, b)) - 1;
  }
}

// A long link gets a bend in each layer that it crosses. Links from one box share theirs.
function buildLayers(sorted, links) {
  const layers = Array.from({ length: largest(sorted.map((box) => box.layer + 1)) }, () => []);
  const enter = (item) => layers[item.layer].push(Object.assign(item, { above: [], below: [] }));
  const join = (upper, lower) => upper.below.push(lower) && lower.above.push(upper);
  const trails = new Map(sorted.map((box) => [box, [box]]));
  sorted.forEach(enter);
  for (const link of links) {
    const trail = trails.get(link.from);
    const span = link.to.layer - link.from.layer;
    while (trail.length < span) {
      const bend = { layer: link.from.layer + trail.length, width: 0, height: 0, trail };
      enter(bend);
      join(trail.at(-1), bend);
      trail.push(bend);
    }
    join(trail[span - 1], link.to);
    link.bends = trail.slice(1, span);
  }
  return layers;
}

// Puts each item as near its `wish` as order and spacing allow, by pooling those that collide.
function spread(layer) {
  const pools = [];
  let offset = 0;
  layer.forEach((item, i) => {
    const left = layer[i - 1];
    if (left)
      offset += (left.width + item.width) / 2 + (left.width || item.width ? BOX_GAP : BEND_GAP);
    item.x = offset;
    const pool = { first: i, count: 1, total: item.wish - offset };
    while (pools.length && pools.at(-1).total / pools.at(-1).count > pool.total / pool.count) {
      const other = pools.pop();
      pool.first = other.first;
      pool.count += other.count;
      pool.total += other.total;
    }
    pools.push(pool);
  });
  for (const { first, count, total } of pools) {
    for (let i = first; i < first + count; i++) layer[i].x += total / count;
  }
}

function sweep(layers, neighboursOf, mayReorder) {
  for (const layer of layers) {
    for (const item of layer) {
      const neighbours = neighboursOf(item);
      item.wish = neighbours.length
        ? sum(neighbours.map((other) => other.x)) / neighbours.length
        : item.x;
    }
    if (mayReorder) layer.sort((a, b) => a.wish - b.wish);
    spread(layer);
  }
}

// Lines up the bends of each trail, as far out as any of them has been pushed.
function straighten(layers) {
  const items = layers.flat();
  for (const item of items) item.wish = item.x;
  for (const [trail, bends] of groupBy(
    items.filter((item) => item.trail),
    (bend) => bend.trail,
  )) {
    const reach = (bend) => Math.abs(bend.x - trail[0].x);
    const { x } = bends.reduce((a, b) => (reach(b) > reach(a) ? b : a));
    for (const bend of bends) bend.wish = x;
  }
  layers.forEach(spread);
}

function placeAcross(layers) {
  const upwards = [...layers].reverse();
  for (const item of layers.flat()) item.x = 0;
  for (let i = 0; i < SWEEPS; i++) {
    sweep(upwards, (item) => item.below, true);
    sweep(layers, (item) => item.above, true);
  }
  for (let i = 0; i < SWEEPS; i++) {
    sweep(i % 2 ? layers : upwards, (item) => [...item.above, ...item.below], false);
  }
  for (let i = 0; i < SWEEPS; i++) straighten(layers);
}

// Gives each box the x of its centre and the y of its top, and each link that leads down its
// `bends`, which are boxes of no width. Returns the size of the whole.
function layOut(boxes, allLinks) {
  const sorted = sortBoxes(boxes, allLinks);
  const position = new Map(sorted.map((box, i) => [box, i]));
  const links = allLinks.filter((link) => position.get(link.from) < position.get(link.to));
  assignLayers(sorted, links);
  const layers = buildLayers(sorted, links);
  placeAcross(layers);

  const items = layers.flat();
  const left = items.reduce((least, item) => Math.min(least, item.x - item.width / 2), Infinity);
  let top = 0;
  for (const layer of layers) {
    const height = largest(layer.map((item) => item.height));
    for (const item of layer) {
      item.x -= left;
      item.height ||= height;
      item.y = top + (height - item.height) / 2;
    }
    top += height + LAYER_GAP;
  }
  return {
    width: largest(items.map((item) => item.x + item.width / 2)),
    height: Math.max(top - LAYER_GAP, 0),
  };
}
