"""Seeding a Piper voice. Its model draws its own noise, and ONNX Runtime can seed that only when it loads the model."""

from typing import Any

import onnx
from onnx.helper import make_node, make_tensor_value_info


def take_noise_as_inputs(graph: Any, length: int) -> list[str]:
    """Makes each random node read from a new input of `length` values, repeated as needed. Returns their names."""
    nodes, inputs = list[Any](), list[str]()
    for node in graph.node:
        if node.op_type != "RandomNormalLike":
            nodes.append(node)
            continue
        inputs.append(noise := f"seeded_noise_{len(inputs)}")
        graph.input.append(make_tensor_value_info(noise, onnx.TensorProto.FLOAT, [length]))
        nodes += [
            *(make_node("Constant", [], [f"{noise}_{n}"], value_int=n) for n in (0, 1, length)),
            make_node("Shape", node.input, [f"{noise}_shape"]),
            make_node("Size", node.input, [f"{noise}_size"]),
            make_node("Range", [f"{noise}_0", f"{noise}_size", f"{noise}_1"], [f"{noise}_steps"]),
            make_node("Mod", [f"{noise}_steps", f"{noise}_{length}"], [f"{noise}_places"]),
            make_node("Gather", [noise, f"{noise}_places"], [f"{noise}_values"]),
            make_node("Reshape", [f"{noise}_values", f"{noise}_shape"], node.output),
        ]
    graph.ClearField("node")
    graph.node.extend(nodes)
    return inputs
