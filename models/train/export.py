"""Write a network as ONNX with int8 weights. The maths stays f32, which tract runs faster."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

SMALLEST_QUANTISED = 128  # values; biases and shapes are smaller and need their precision


def export(net: torch.nn.Module, inputs: dict[str, torch.Tensor], outputs: list[str], path: Path) -> None:
    example = tuple(inputs.values())
    torch.onnx.export(
        net.eval(), example, path, input_names=list(inputs), output_names=outputs, opset_version=17, dynamo=False
    )
    model = onnx.load(path)
    for tensor in list(model.graph.initializer):
        weights = numpy_helper.to_array(tensor)
        if weights.dtype != np.float32 or weights.ndim < 2 or weights.size < SMALLEST_QUANTISED:
            continue
        # One scale for each output channel.
        scale = np.maximum(np.abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True), 1e-9) / 127
        name = tensor.name
        model.graph.initializer.remove(tensor)
        model.graph.initializer.append(
            numpy_helper.from_array(np.round(weights / scale).astype(np.int8), f"{name}.int8")
        )
        model.graph.initializer.append(numpy_helper.from_array(scale.astype(np.float32), f"{name}.scale"))
        model.graph.node.insert(0, helper.make_node("Mul", [f"{name}.f32", f"{name}.scale"], [name]))
        model.graph.node.insert(
            0, helper.make_node("Cast", [f"{name}.int8"], [f"{name}.f32"], to=onnx.TensorProto.FLOAT)
        )
    onnx.checker.check_model(model)
    onnx.save(model, path)
