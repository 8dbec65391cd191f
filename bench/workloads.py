"""The table of what is timed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench import graphs, networks

Feeds = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    make_model: Callable[[Path], None]
    make_feeds: Callable[[Generator], Feeds]
    model: str = ""  # for rows that share a file; otherwise it is named after the row


def normal(shape: tuple[int, ...], *names: str) -> Callable[[Generator], Feeds]:
    return lambda random: {name: random.standard_normal(shape, np.float32) for name in names}


def vision(
    name: str,
    group: str,
    source: Callable[[Path, str, tuple[int, ...]], None],
    architecture: str,
    batch: int = 1,
    side: int = 224,
) -> Workload:
    shape = (batch, 3, side, side)
    return Workload(name, group, lambda path: source(path, architecture, shape), normal(shape, "x"))


def minilm(name: str, group: str, batch: int, length: int) -> Workload:
    def tokens(random: Generator) -> Feeds:
        return {
            "input_ids": random.integers(1000, 30000, (batch, length), np.int64),
            "attention_mask": np.ones((batch, length), np.int64),
            "token_type_ids": np.zeros((batch, length), np.int64),
        }

    download = partial(networks.download, repository="Xenova/all-MiniLM-L6-v2")
    return Workload(name, group, download, tokens, model="minilm")


def loop_feeds(random: Generator) -> Feeds:
    return {"trips": np.array(graphs.LOOP_TRIPS), **normal(graphs.LOOP_SHAPE, "x")(random)}


DENSE = "dense models"
SMALL = "small graphs"
UNTUNED = "untuned models"  # only with --sweep, or by name

WORKLOADS = [
    vision("resnet18", DENSE, networks.torchvision_random, "resnet18"),
    vision("resnet50", DENSE, networks.timm_pretrained, "resnet50.a1_in1k"),
    vision("squeezenet", DENSE, networks.torchvision_random, "squeezenet1_1"),
    vision("mobilenet_v2", DENSE, networks.torchvision_random, "mobilenet_v2"),
    vision("efficientnet_b0", DENSE, networks.torchvision_random, "efficientnet_b0"),
    minilm("minilm_128", DENSE, 1, 128),
    minilm("minilm_16", DENSE, 1, 16),
    Workload("row_sum", SMALL, graphs.row_sum, normal(graphs.ROW_SUM_SHAPE, "a", "b")),
    Workload("loop", SMALL, graphs.loop, loop_feeds),
    Workload("long_chain", SMALL, graphs.long_chain, normal(graphs.LONG_CHAIN_SHAPE, "x")),
    vision("resnet18_batch8", UNTUNED, networks.torchvision_random, "resnet18", batch=8),
    vision("mobilenet_v2_320", UNTUNED, networks.torchvision_random, "mobilenet_v2", side=320),
    vision("mobilenet_v3", UNTUNED, networks.torchvision_random, "mobilenet_v3_large"),
    vision("resnext50", UNTUNED, networks.torchvision_random, "resnext50_32x4d"),
    vision("regnet_y", UNTUNED, networks.torchvision_random, "regnet_y_800mf"),
    vision("densenet121", UNTUNED, networks.torchvision_random, "densenet121"),
    vision("shufflenet_v2", UNTUNED, networks.torchvision_random, "shufflenet_v2_x1_0"),
    vision("googlenet", UNTUNED, networks.torchvision_random, "googlenet"),
    vision("convnext_tiny", UNTUNED, networks.torchvision_random, "convnext_tiny"),
    vision("vit_tiny", UNTUNED, networks.timm_random, "vit_tiny_patch16_224"),
    minilm("minilm_8x37", UNTUNED, 8, 37),
]
