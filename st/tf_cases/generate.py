"""Records small graphs, and TensorFlow's results for them, as folders that `ge check` reads.

Usage: python generate.py [CASE...]. It needs TensorFlow; the tests do not.
"""

import json
import sys
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf

CASES = {}


class Recorder:
    """Runs the default graph in one session, and keeps what went in and came out."""

    def __init__(self):
        self.random = np.random.default_rng(0)
        self.session = None
        self.runs = []

    def numbers(self, *shape):
        """Multiples of 1/16 in [-2, 2], which are short to write."""
        return (self.random.integers(-32, 33, shape) / 16).astype(np.float32)

    def variable(self, name, *shape):
        return tf.Variable(self.numbers(*shape) / 4, name=name)

    def run(self, fetches=(), feeds=None, targets=()):
        # TensorFlow's rewrites would only hide what the graph itself means.
        config = tf.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        self.session = self.session or tf.Session(config=config)
        fetches = [tf.convert_to_tensor(fetch) for fetch in fetches]
        feeds = {x: np.asarray(v, x.dtype.as_numpy_dtype) for x, v in (feeds or {}).items()}
        results, _ = self.session.run([fetches, list(targets)], feeds)
        self.runs.append(
            {
                "feeds": {x.name: describe(value) for x, value in feeds.items()},
                "targets": [target.name for target in targets],
                "fetches": {y.name: describe(v) for y, v in zip(fetches, results, strict=True)},
            }
        )

    def initialize(self):
        self.run(targets=[tf.global_variables_initializer()])

    def save(self, folder):
        graph = tf.get_default_graph().as_graph_def()
        graph.ClearField("debug_info")
        functions = graph.library.function
        for node in [*graph.node, *(node for f in functions for node in f.node_def)]:
            for name in [name for name in node.attr if name.startswith("_")]:
                del node.attr[name]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "graph.pb").write_bytes(graph.SerializeToString(deterministic=True))
        lines = ",\n".join(json.dumps(run, separators=(",", ":")) for run in self.runs)
        (folder / "runs.json").write_text(f"[\n{lines}\n]\n")


def describe(array):
    array = np.asarray(array)
    values = array.ravel().tolist()
    if array.dtype.kind == "f":
        values = [float(f"{value:.7g}") for value in values]
    return {"dtype": array.dtype.name, "shape": list(array.shape), "values": values}


def record(build, folder, functional=True, resources=True):
    (tf.enable_control_flow_v2 if functional else tf.disable_control_flow_v2)()
    (tf.enable_resource_variables if resources else tf.disable_resource_variables)()
    with tf.Graph().as_default():
        recorder = Recorder()
        build(recorder)
        recorder.save(folder)


def case(**options):
    def register(build):
        CASES[build.__name__] = lambda folder: record(build, folder, **options)
        return build

    return register


def placeholder(name, *shape, dtype=tf.float32):
    return tf.placeholder(dtype, shape, name)


def gradients(y, *xs):
    """Of a loss that weighs each element of y differently."""
    return [tf.convert_to_tensor(g) for g in tf.gradients(y, xs, tf.cos(y), name="d")]


def train(r, loss, optimizer, batch, watched):
    weights = tf.trainable_variables()
    slopes = tf.tuple(tf.gradients(loss, weights, name="d"), control_inputs=[loss])
    step = optimizer.apply_gradients(zip(slopes, weights, strict=True), name="step")
    r.initialize()
    for size in (3, 2, 1, 3):
        r.run([loss], batch(size), [step, *tf.get_collection(tf.GraphKeys.UPDATE_OPS)])
    r.run(watched)


@case()
def mlp_training(r):
    x, y = placeholder("x", None, 3), placeholder("y", None, dtype=tf.int32)
    w, b, v = r.variable("w", 3, 4), r.variable("b", 4), r.variable("v", 4, 3)
    logits = tf.tanh(tf.nn.bias_add(x @ w, b), name="hidden") @ v
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=logits, name="xent")

    def batch(size):
        return {x: r.numbers(size, 3), y: r.random.integers(0, 3, size)}

    train(r, tf.reduce_mean(losses, name="loss"), tf.train.AdamOptimizer(0.1), batch, [w, b, v])


@case(resources=False)
def ref_variable_training(r):
    x, y = placeholder("x", None, 2), placeholder("y", None, 2)
    w, b = r.variable("w", 2, 2), r.variable("b", 2)
    errors = tf.reduce_sum(tf.square(tf.sigmoid(x @ w + b) - y), axis=1)
    r.run([tf.is_variable_initialized(w)])

    def batch(size):
        return {x: r.numbers(size, 2), y: r.numbers(size, 2)}

    train(r, tf.reduce_mean(errors), tf.train.RMSPropOptimizer(0.1, momentum=0.5), batch, [w, b])


@case()
def cnn_training(r):
    x, y = placeholder("x", None, 5, 4, 1), placeholder("y", None, 2)
    w, k = r.variable("w", 3, 2, 1, 2), r.variable("k", 2, 2, 2, 1)
    gain, mean = r.variable("gain", 2), tf.Variable([0.0, 0.0], trainable=False, name="mean")
    h = tf.nn.conv2d(x, w, 1, "SAME")
    h, batch_mean, _ = tf.nn.fused_batch_norm(h, gain, [0.5, 0.25], name="norm")
    tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, mean.assign_add(batch_mean, read_value=False))
    h = tf.nn.max_pool(tf.nn.relu(h), 2, 2, "SAME")
    h = tf.nn.avg_pool(tf.nn.depthwise_conv2d(h, k, [1, 1, 1, 1], "SAME"), [3, 2], 1, "VALID")
    losses, _ = tf.raw_ops.SoftmaxCrossEntropyWithLogits(
        features=tf.reshape(h, [-1, 2]), labels=y, name="xent"
    )

    def batch(size):
        return {x: r.numbers(size, 5, 4, 1), y: np.eye(2)[r.random.integers(0, 2, size)]}

    optimizer = tf.train.MomentumOptimizer(0.1, 0.9, use_nesterov=True)
    train(r, tf.reduce_mean(losses), optimizer, batch, [w, k, gain, mean])


@case()
def windows(r):
    x, w = placeholder("x", None, 5, 6, 2), placeholder("w", 2, 3, 2, 2)
    borders = [[0, 0], [2, 0], [1, 3], [0, 0]]
    ys = [
        tf.nn.conv2d(x, w, [2, 3], borders),
        tf.nn.conv2d(x, w, 1, "VALID", dilations=[3, 2]),
        tf.nn.depthwise_conv2d_native(x, w, [1, 3, 3, 1], "SAME"),
        tf.nn.max_pool(x, 3, 2, "SAME"),
        tf.nn.avg_pool(x, [2, 4], [2, 3], "SAME"),
    ]
    total = tf.add_n([tf.reduce_sum(tf.sin(y)) for y in ys])
    feeds = {x: r.numbers(1, 5, 6, 2), w: r.numbers(2, 3, 2, 2) / 4}
    r.run([*ys, *tf.gradients(total, [x, w], name="d")], feeds)


@case()
def strided_slices(r):
    x, i = placeholder("x", None, 3, 4), placeholder("i", dtype=tf.int32)
    ys = [x[1:], x[..., ::-2], x[:, None, -1], x[i, :2, None, 1:-1], x[-2::-1, ::-1], x[i:, ..., 2]]
    fetches = [*ys, *gradients(ys[1], x), *gradients(ys[3], x)]
    r.run(fetches, {x: r.numbers(2, 3, 4), i: 1})
    r.run(fetches, {x: r.numbers(1, 3, 4), i: -1})


@case()
def joins_and_cuts(r):
    x, ids = placeholder("x", None, 4), placeholder("ids", 3, dtype=tf.int32)
    left, right = tf.split(x, [1, -1], axis=1)
    joined = tf.concat([right, tf.slice(x, [0, 1], [-1, 2]), left], axis=1)
    ys = [
        joined,
        tf.stack(tf.unstack(x, axis=1)[::-1]),
        tf.pad(x, [[0, 1], [2, 1]], "REFLECT"),
        tf.pad(x, [[tf.shape(x)[0], 0], [0, 1]], constant_values=7),
        tf.one_hot(ids, 3, axis=0),
        tf.fill(tf.shape(left), 2.5),
        tf.range(tf.size(x)) // -3 + tf.rank(x) % -4,
        tf.argmax(tf.tile(x, [1, 2]), 1, output_type=tf.int32),
    ]
    fetches = [*ys, *gradients(joined, x), *gradients(tf.gather(x, ids), x)]
    r.run(fetches, {x: r.numbers(2, 4), ids: [1, 0, 1]})


@case()
def activations(r):
    x = placeholder("x", 5)
    nn = tf.nn
    functions = [nn.relu6, nn.elu, nn.selu, nn.softplus, nn.softsign, nn.leaky_relu, tf.expm1]
    ys = [f(x) for f in functions] + [f(tf.abs(x) + 0.25) for f in (tf.rsqrt, tf.log1p)]
    r.run([*ys, *tf.gradients(ys, x, name="d")], {x: [-3, -0.25, 0, 0.5, 7]})


@case()
def functional_control_flow(r):
    n, x = placeholder("n", dtype=tf.int32), placeholder("x", None)
    total = tf.Variable(0.0, name="total")

    @tf.function(autograph=False)
    def add(amount):
        before = total.read_value()
        total.assign_add(amount)
        return before, total.read_value()

    def body(i, grown):
        item = tf.cond(tf.equal(i % 2, 0), lambda: add(x[i])[1], lambda: -total)
        return i + 1, tf.concat([grown, [item]], 0)

    shapes = [tf.TensorShape([]), tf.TensorShape([None])]
    first = [0, tf.zeros([0])]
    _, grown = tf.while_loop(lambda i, _: i < n, body, first, shapes, parallel_iterations=1)
    with tf.control_dependencies([grown]):
        after = add(tf.constant(100.0))
    r.initialize()
    for trips in (4, 0, 1):
        r.run([grown, *after], {n: trips, x: r.numbers(4)})


def count_in_variable(r):
    n, count = placeholder("n", dtype=tf.int32), tf.Variable(0, name="count")

    @tf.function(autograph=False)
    def triple(value):
        return 3 * value

    def body(i):
        amount = tf.cond(i < 2, lambda: triple(i), lambda: i)
        with tf.control_dependencies([tf.assign_add(count, amount)]):
            return [i + 1]

    loop = tf.while_loop(lambda i: i < n, body, [0], parallel_iterations=1)
    r.initialize()
    for trips in (4, 0, 2):
        r.run(tf.nest.flatten(loop), {n: trips})
        r.run([count])


@case(functional=False)
def v1_loop_with_resource(r):
    count_in_variable(r)


@case(functional=False, resources=False)
def v1_loop_with_ref(r):
    count_in_variable(r)


@case()
def seeded_random(r):
    tf.set_random_seed(7)
    x = placeholder("x", None, 3)
    w = tf.Variable(tf.truncated_normal([40]), name="w")
    ys = [tf.nn.dropout(x, rate=0.5), tf.random_normal([5])]
    r.initialize()
    r.run([w])
    for size in (2, 1):
        r.run(ys, {x: r.numbers(size, 3)})


@case()
def partly_unsupported(r):
    x = placeholder("x", None)
    scale = tf.placeholder_with_default(2.0, [], "scale")
    with tf.control_dependencies([tf.Assert(tf.reduce_all(x > 0), ["x must be positive"])]):
        y = tf.multiply(x, scale, name="y")
    spectrum = tf.abs(tf.signal.rfft(x), name="spectrum")
    z = tf.add(spectrum, tf.ones([100])[:1], name="z")
    tf.summary.scalar("summary", tf.reduce_sum(y))
    r.run([y], {x: [1, 2]})
    r.run([y], {x: [3], scale: 5})
    r.run([z], {spectrum: [1, 2, 3]})


if __name__ == "__main__":
    tf.disable_eager_execution()
    for name in sys.argv[1:] or CASES:
        CASES[name](Path(__file__).parent / name)
