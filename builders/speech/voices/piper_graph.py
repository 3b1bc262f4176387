"""Two rewritings of a Piper voice's ONNX graph: one to seed it, and one to make it quicker."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx.helper import get_attribute_value, make_node, make_tensor_value_info
from onnx.numpy_helper import from_array, to_array

Graph = Any
Node = Any
_NUMBERS = count()


def take_noise_as_inputs(graph: Graph, noise_length: int) -> list[str]:
    """Makes each random node read from a new input, and names these. ONNX Runtime can seed them only at loading."""
    zero, one, length = (_constant(graph, np.array(n, np.int64)) for n in (0, 1, noise_length))
    nodes: list[Node] = []
    inputs: list[str] = []
    for node in graph.node:
        if node.op_type != "RandomNormalLike":
            nodes.append(node)
            continue
        noise = f"seeded_noise_{len(inputs)}"
        inputs.append(noise)
        graph.input.append(make_tensor_value_info(noise, onnx.TensorProto.FLOAT, [noise_length]))
        nodes += [
            make_node("Shape", node.input, [f"{noise}_shape"]),
            make_node("Size", node.input, [f"{noise}_size"]),
            make_node("Range", [zero, f"{noise}_size", one], [f"{noise}_steps"]),
            make_node("Mod", [f"{noise}_steps", length], [f"{noise}_places"]),
            make_node("Gather", [noise, f"{noise}_places"], [f"{noise}_values"]),
            make_node("Reshape", [f"{noise}_values", f"{noise}_shape"], node.output),
        ]
    _set_nodes(graph, nodes)
    return inputs


def convolve_as_pictures(graph: Graph) -> None:
    """Makes the convolutions work on pictures one row high, for which ONNX Runtime has far better kernels.

    The sums are the same, in another order. A tensor stays a picture until a node needs it flat.
    """
    weights = {each.name: each for each in graph.initializer}
    constants = weights | {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    durations = _before_the_durations(graph)
    row_axis, nodes = _constant(graph, np.array([2], np.int64)), list[Node]()
    channels: dict[str, int] = {}  # of the tensors that are made as pictures
    for node in graph.node:
        source, output = node.input[0] if node.input else "", node.output[0]
        if node.op_type in ("Conv", "ConvTranspose") and output not in durations and is_plain(node, weights):
            if source not in channels:
                nodes.append(make_node("Unsqueeze", [source, row_axis], [f"{output}_source"]))
            kernel = to_array(weights[node.input[1]])
            rewrite = _convolution if node.op_type == "Conv" else _upsampling
            nodes += rewrite(graph, node, kernel, _picture(source) if source in channels else f"{output}_source")
            channels[output] = kernel.shape[node.op_type == "ConvTranspose"]
        elif node.op_type == "Add" and all(name in channels for name in node.input):
            nodes.append(make_node("Add", list(map(_picture, node.input)), [_picture(output)]))
            channels[output] = max(channels[name] for name in node.input)
        elif node.op_type == "Div" and source in channels and (by := constants.get(node.input[1])) and not by.dims:
            nodes.append(_scaling(graph, _picture(source), _picture(output), channels[source], 1 / to_array(by)))
            channels[output] = channels[source]
        elif node.op_type == "LeakyRelu" and source in channels:
            nodes.append(_scaling(graph, _picture(source), f"{output}_same", channels[source], 1))
            nodes.append(make_node("LeakyRelu", [f"{output}_same"], [_picture(output)], **options_of(node)))
            channels[output] = channels[source]
        else:
            nodes.append(node)
            continue
        nodes.append(make_node("Squeeze", [_picture(output), row_axis], [output]))
    _set_nodes(graph, nodes)


def _before_the_durations(graph: Graph) -> set[str]:
    """The tensors that the rounded durations come from. There, a last bit could change a sentence's length."""
    found: set[str] = set()
    for node in reversed(graph.node):
        if node.op_type == "Ceil" or found.intersection(node.output):
            found.update(node.input)
    return found


def is_plain(node: Node, weights: dict[str, Any]) -> bool:
    """Whether it has one dimension and one group, and if it is transposed, the shape that HiFi-GAN gives it."""
    options = options_of(node)
    if node.input[1] not in weights or len(dims := weights[node.input[1]].dims) != 3 or options.get("group", 1) != 1:
        return False
    if node.op_type == "Conv":
        return options.keys() >= {"dilations", "pads", "strides"}
    step = dims[2] // 2
    usual = {"dilations": [1], "group": 1, "kernel_shape": [2 * step], "pads": [step // 2] * 2, "strides": [step]}
    return options == usual and step > 1 and len(node.input) == 3 and node.input[2] in weights


def _convolution(graph: Graph, node: Node, kernel: Any, source: str) -> Iterator[Node]:
    options = options_of(node)
    yield make_node(
        "Conv",
        [source, _constant(graph, kernel[:, :, None]), *node.input[2:]],
        [_picture(node.output[0])],
        dilations=[1, *options["dilations"]],
        strides=[1, *options["strides"]],
        pads=[0, options["pads"][0], 0, options["pads"][1]],
    )


def _upsampling(graph: Graph, node: Node, kernel: Any, source: str) -> Iterator[Node]:
    """A transposed convolution, as a plain one that makes each of a step's samples in a channel of its own."""
    (before, after, size), name = kernel.shape, node.output[0]
    step = size // 2
    taps = kernel.reshape(before, after, 2, step)[:, :, ::-1].transpose(1, 3, 0, 2).reshape(after * step, before, 1, 2)
    [bias] = (to_array(each) for each in graph.initializer if each.name == node.input[2])
    apart, joined, start, end, axis = (
        _constant(graph, np.array(values, np.int64))
        for values in ([0, after, step, -1], [0, after, 1, -1], [step // 2], [-(step // 2)], [3])
    )
    weights = [_constant(graph, taps), _constant(graph, bias.repeat(step))]
    yield make_node("Conv", [source, *weights], [f"{name}_phases"], pads=[0, 1, 0, 1])
    yield make_node("Reshape", [f"{name}_phases", apart], [f"{name}_apart"])
    yield make_node("Transpose", [f"{name}_apart"], [f"{name}_in_turn"], perm=[0, 1, 3, 2])
    yield make_node("Reshape", [f"{name}_in_turn", joined], [f"{name}_whole"])
    yield make_node("Slice", [f"{name}_whole", start, end, axis], [f"{name}_cut"])
    yield _scaling(graph, f"{name}_cut", _picture(name), after, 1)


def _scaling(graph: Graph, source: str, output: str, channels: int, factor: Any) -> Node:
    """As a convolution, even by 1: ONNX Runtime then keeps what follows in its quick layout, and fuses it."""
    kernel = _constant(graph, np.full((channels, 1, 1, 1), factor, np.float32))
    return make_node("Conv", [source, kernel], [output], group=channels)


def _picture(name: str) -> str:
    return f"{name}_picture"


def options_of(node: Node) -> dict[str, Any]:
    return {each.name: get_attribute_value(each) for each in node.attribute}


def _constant(graph: Graph, values: Any) -> str:
    graph.initializer.append(from_array(values, name := f"bgmbench_{next(_NUMBERS)}"))
    return name


def _set_nodes(graph: Graph, nodes: list[Node]) -> None:
    """Without the flat copies and the weights that nothing reads, which would take time and memory all the same."""
    read = {each.name for each in graph.output} | {name for node in nodes for name in node.input}
    graph.ClearField("node")
    graph.node.extend(node for node in nodes if node.op_type != "Squeeze" or node.output[0] in read)
    weights = [each for each in graph.initializer if each.name in read]
    graph.ClearField("initializer")
    graph.initializer.extend(weights)
