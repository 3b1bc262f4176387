"""The last stages of a Piper voice, run on a sentence piece by piece, so that they fit the processor's cache.

Each sample depends only on a short stretch of what comes before, so pieces that overlap by it give the same samples.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from bgmbench.audio.samples import Signal
from bgmbench.builders.speech.voices.piper_graph import Graph, Node, is_plain, options_of

PIECE = 16_384  # samples
_POINTWISE = ("Add", "Constant", "Div", "LeakyRelu", "Tanh", "Unsqueeze")


@dataclass(frozen=True)
class Vocoder:
    model: Any
    source: str
    """Its one input, which the rest of the voice now gives in place of the samples."""
    scale: int
    """Samples for each step of the input."""
    reach: int
    """How many steps to either side a sample depends on."""

    def in_pieces(self, run: Callable[[Any], Any], steps: Any) -> Signal:
        size, pieces = PIECE // self.scale, []
        for start in range(0, steps.shape[-1], size):
            first = max(0, start - self.reach)
            samples = run(steps[..., first : start + size + self.reach]).ravel()
            pieces.append(samples[(start - first) * self.scale :][: size * self.scale])
        return np.concatenate(pieces)


def take_vocoder(model: Any) -> Vocoder | None:
    """Cuts off what follows the first upsampling stage. None if that is not the HiFi-GAN of Piper's own voices."""
    graph = model.graph
    weights = {each.name: each for each in graph.initializer}
    if len(stages := [node for node in graph.node if node.op_type == "ConvTranspose"]) < 2:
        return None
    source = stages[1].input[0]
    nodes = _needed(graph, graph.output[0].name, source)
    spans = {source: (1, 0.0)}
    for node in nodes:
        scale, reach = max((spans[name] for name in node.input if name in spans), default=(0, 0.0))
        if node.op_type == "ConvTranspose" and is_plain(node, weights):
            scale, reach = scale * options_of(node)["strides"][0], reach + 1 / scale
        elif node.op_type == "Conv" and is_plain(node, weights) and options_of(node)["strides"] == [1]:
            reach += max(options_of(node)["pads"]) / scale
        elif node.op_type not in _POINTWISE:
            return None
        spans[node.output[0]] = scale, reach
    read = {name for node in nodes for name in node.input}
    cut = onnx.helper.make_tensor_value_info(source, onnx.TensorProto.FLOAT, None)
    own = onnx.helper.make_graph(
        nodes, "vocoder", [cut], graph.output[:1], [w for n, w in weights.items() if n in read]
    )
    vocoder = onnx.helper.make_model(own, opset_imports=model.opset_import, ir_version=model.ir_version)
    before = _needed(graph, source)
    graph.ClearField("node")
    graph.node.extend(before)
    graph.ClearField("output")
    graph.output.append(cut)
    return Vocoder(vocoder, source, scale, math.ceil(reach))


def _needed(graph: Graph, output: str, given: str = "") -> list[Node]:
    wanted, nodes = {output}, []
    for node in reversed(graph.node):
        if wanted.intersection(node.output):
            wanted |= set(node.input) - {given, ""}
            nodes.append(node)
    return nodes[::-1]
