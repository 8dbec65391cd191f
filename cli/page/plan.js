// The compiled plan over time: a band of memory for each slot, and a lane for each stream.
const MEMORY_HEIGHT = 110;
const LANE_HEIGHT = 14;

function formatBytes(bytes) {
  if (bytes < 0) return "a size that depends on data";
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

function chart(label, pixels, height, marks) {
  const viewBox = `0 0 ${data.order.length} ${height}`;
  return [
    html("span", { title: label }, label),
    svg("svg", { viewBox, height: pixels, preserveAspectRatio: "none" }, marks),
  ];
}

function memoryChart(mark) {
  const { slots, buffers, planned } = data.memory;
  const thinnest = (planned || 1) / 40; // or a small slot could not be seen or clicked
  const heightOf = (bytes) => (bytes > 0 ? Math.max(bytes, thinnest) : 8 * thinnest);
  const bottoms = [0];
  for (const bytes of slots) bottoms.push(bottoms.at(-1) + heightOf(bytes));
  const total = bottoms.at(-1);
  const marks = buffers.map(({ node, slot, first, last, bytes }) => {
    const height = Math.min(heightOf(bytes), heightOf(slots[slot]));
    const y = 1 - (bottoms[slot] + height) / total;
    const shape = {
      x: first,
      y,
      width: last - first + 1,
      height: height / total,
      class: bytes < 0 ? "unknown" : "",
    };
    return mark(
      node,
      shape,
      `${formatBytes(bytes)} in slot ${slot}, until ${data.order[last].name}`,
    );
  });
  return chart(`memory\n${formatBytes(planned)}`, MEMORY_HEIGHT, 1, marks);
}

function streamLanes(mark) {
  const steps = data.order.map(({ name, why }, x) => ({
    node: graphAfter(lastStep).get(name),
    why,
    x,
  }));
  return [...groupBy(steps, ({ node }) => node.stream).values()].map((lane) => {
    const marks = lane.map(({ node, why, x }) =>
      mark(node.name, { x, y: 0, width: 1, height: 1 }, why),
    );
    return chart(streamOf(lane[0].node), LANE_HEIGHT, 1, marks);
  });
}

// Returns its marks, each with the name of its node.
function drawPlan(onClick) {
  const marks = [];
  const mark = (name, shape, text) => {
    const node = graphAfter(lastStep).get(name);
    const element = svg(
      "rect",
      { ...shape, fill: colourOf(node, "engine"), click: () => onClick(name) },
      svg("title", {}, `${name} (${node.op})\n${text}`),
    );
    marks.push({ name, element });
    return element;
  };
  const { slots, buffers, planned, unshared } = data.memory;
  const unknown = buffers.filter((buffer) => buffer.bytes < 0).length;
  byId("plan-summary").textContent =
    `· ${plural(buffers.length, "buffer")} in ${plural(slots.length, "slot")} of ${formatBytes(planned)} in all;` +
    ` ${formatBytes(unshared)} without sharing` +
    (unknown ? `; ${unknown} sized by data, not counted` : "");
  setChildren(byId("plan"), [buffers.length ? memoryChart(mark) : [], ...streamLanes(mark)]);
  byId("plan").parentElement.hidden = !data.order.length;
  return marks;
}
