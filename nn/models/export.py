"""A model as an ONNX graph. It takes rows in the user's own units, and gives the scores.

Within the graph an image has PyTorch's order, (m, channels, height, width), so the file's tensors serve as they are.
"""

import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from nn.errors import Error
from nn.models import pytorch
from nn.models.model import Model
from nn.models.module import Module, every_module
from nn.network import activations, containers, normalisation, recurrent, registry
from nn.network.attention import Attention, Patches
from nn.network.backpropagation import Chain, Dense, Sigmoid
from nn.network.convolution import Convolution, Flatten
from nn.network.dropout import Dropout
from nn.network.pooling import AveragePooling, GlobalAveragePooling, MaxPooling

OPSET, FILE_VERSION = 17, 8  # the first with LayerNormalization, so that old runtimes can load the file
# ONNX's order of PyTorch's gates
GATE_ORDER: dict[type, list[int]] = {recurrent.RNN: [0], recurrent.GRU: [1, 0, 2], recurrent.LSTM: [0, 3, 1, 2]}
CHANNELS_FIRST, CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


def as_onnx(model: Model) -> bytes:
    network, preparation, graph = model.network, model.preparation, _Graph()
    for cls in [*(module.cls for module in every_module(network.modules)), model.settings.classes[1]]:
        if not registry.is_built_in(cls):
            raise Error(f"{cls.__name__} is a plugin, and only built-in layers and costs can be exported")
    x = graph.add("Cast", "input", to=TensorProto.DOUBLE)  # an offset may have more digits than a float32
    x = graph.add(
        "Div", graph.add("Sub", x, np.array(preparation.scaling.offset)), np.array(preparation.scaling.divisor)
    )
    x = graph.add("Cast", x, to=TensorProto.FLOAT)
    if len(network.modules[0].takes) == 3:
        x = graph.add("Transpose", graph.reshaped(x, *network.shape), perm=CHANNELS_FIRST)
    for number, module in enumerate(network.body):
        graph.tensors = {
            name.partition(".")[2]: t for name, t in network.tensors.items() if name.startswith(f"{number}.")
        }
        x = graph.through(module, x)
    graph.nodes.append(
        helper.make_node("Sigmoid" if model.settings.cost == "quadratic" else "Softmax", [x], ["scores"])
    )

    sizes = {"input": preparation.inputs, "scores": len(preparation.classes)}
    rows, scores = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", n]) for name, n in sizes.items())
    whole = helper.make_graph(graph.nodes, "network", [rows], [scores], graph.constants)
    result = helper.make_model(whole, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=FILE_VERSION)
    facts = {
        "classes": preparation.classes,
        "columns": preparation.schema.input_names if preparation.schema.names else [],
        "shape": preparation.shape,
    }
    helper.set_model_props(result, {name: json.dumps(value) for name, value in facts.items()})
    return bytes(result.SerializeToString())


class _Graph:
    def __init__(self) -> None:
        self.nodes, self.constants = list[Any](), list[Any]()
        self.tensors: dict[str, np.ndarray] = {}  # of the module that is being written

    def add(self, op: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        """An input is the name of an earlier result, or an array. Returns the name of the result, or of each."""
        names = [f"{op}_{len(self.nodes)}_{n}" for n in range(outputs)]
        self.nodes.append(helper.make_node(op, list(map(self._named, inputs)), names, **attributes))
        return names[0] if outputs == 1 else names

    def _named(self, x: Any) -> str:
        if isinstance(x, str):
            return x
        array = np.array(x, np.float32) if isinstance(x, float) else np.asarray(x)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def reshaped(self, x: str, *shape: int) -> str:
        return str(self.add("Reshape", x, np.array([0, *shape], np.int64)))  # 0 keeps the number of rows

    def arrays(self, module: Module, *names: str) -> list[np.ndarray]:
        """Those of these that it has."""
        keys = [pytorch.joined(module.name, name) for name in names]
        return [self.tensors[key].astype(np.float32) for key in keys if key in self.tensors]

    def through(self, module: Module, x: str) -> str:
        write = next(WRITERS[cls] for cls in module.cls.__mro__ if cls in WRITERS)
        return str(write(self, module, x))


def _dense(graph: _Graph, module: Module, x: str) -> Any:
    weight, *bias = graph.arrays(module, "weight", "bias")
    x = graph.add("MatMul", x, weight.T)
    return graph.add("Add", x, *bias) if bias else x


def _window(module: Module) -> dict[str, Any]:
    size, stride, padding = (module.arguments[name] for name in ("size", "stride", "padding"))
    return {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [padding] * 4}


def _chain(graph: _Graph, module: Module, x: str) -> str:
    for child in module.children:
        x = graph.through(child, x)
    return x


def _mean(graph: _Graph, module: Module, x: str) -> Any:
    return (
        graph.add("GlobalAveragePool", x)
        if len(module.takes) == 3
        else graph.add("ReduceMean", x, axes=[1], keepdims=0)
    )


def _gelu(graph: _Graph, _: Module, z: str) -> Any:
    bent = graph.add("Add", graph.add("Mul", graph.add("Mul", z, z), activations.BEND), 1.0)
    return graph.add("Mul", z, graph.add("Sigmoid", graph.add("Mul", graph.add("Mul", z, bent), activations.STEEPNESS)))


def _recurrent(graph: _Graph, module: Module, x: str) -> Any:
    steps, size, order = module.takes[0], module.arguments["size"], GATE_ORDER[module.cls]
    x = graph.add("Transpose", x, perm=CHANNELS_LAST) if len(module.takes) == 3 else x
    x = graph.add("Transpose", graph.reshaped(x, steps, math.prod(module.takes[1:])), perm=[1, 0, 2])
    tensors = graph.arrays(module, "weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
    wx, wh, bx, bh = (np.concatenate([np.split(each, len(order))[n] for n in order])[None] for each in tensors)
    options = {"linear_before_reset": 1} if module.cls is recurrent.GRU else {}
    every, last = graph.add(module.cls.__name__, x, wx, wh, np.c_[bx, bh], outputs=2, hidden_size=size, **options)
    if module.arguments["every_state"]:
        return graph.reshaped(graph.add("Transpose", every, perm=[2, 0, 1, 3]), steps, size)
    return graph.reshaped(graph.add("Transpose", last, perm=[1, 0, 2]), size)


def _patches(graph: _Graph, module: Module, x: str) -> Any:
    squares = graph.add("Transpose", graph.through(module.children[0], x), perm=CHANNELS_LAST)
    return graph.add("Add", graph.reshaped(squares, *module.shape), *graph.arrays(module, "positions"))


def _attention(graph: _Graph, module: Module, x: str) -> Any:
    (tokens, width), heads, (in_proj, out_proj) = module.takes, module.arguments["heads"], module.children
    three = graph.reshaped(graph.through(in_proj, x), tokens, 3 * heads, width // heads)
    q, k, v = graph.add("Split", graph.add("Transpose", three, perm=[0, 2, 1, 3]), outputs=3, axis=1)
    scores = graph.add("MatMul", q, graph.add("Transpose", k, perm=[0, 1, 3, 2]))
    y = graph.add("MatMul", graph.add("Softmax", graph.add("Div", scores, math.sqrt(width // heads))), v)
    return graph.through(out_proj, graph.reshaped(graph.add("Transpose", y, perm=[0, 2, 1, 3]), tokens, width))


def _normalisation(op: str) -> Callable[[_Graph, Module, str], Any]:
    names = "weight", "bias", "running_mean", "running_var"
    return lambda graph, module, x: graph.add(op, x, *graph.arrays(module, *names), epsilon=normalisation.EPSILON)


def _each_child(op: str, **attributes: Any) -> Callable[[_Graph, Module, str], Any]:
    return lambda graph, module, x: graph.add(op, *(graph.through(each, x) for each in module.children), **attributes)


def _simply(op: str, **attributes: Any) -> Callable[[_Graph, Module, str], Any]:
    return lambda graph, _, x: graph.add(op, x, **attributes)


WRITERS: dict[type, Callable[[_Graph, Module, str], Any]] = {
    Dense: _dense,
    Convolution: lambda graph, module, x: graph.add(
        "Conv", x, *graph.arrays(module, "weight", "bias"), **_window(module)
    ),
    MaxPooling: lambda graph, module, x: graph.add("MaxPool", x, **_window(module)),
    AveragePooling: lambda graph, module, x: graph.add("AveragePool", x, count_include_pad=1, **_window(module)),
    GlobalAveragePooling: _mean,
    normalisation.BatchNormalisation: _normalisation("BatchNormalization"),
    normalisation.LayerNormalisation: _normalisation("LayerNormalization"),
    Flatten: _simply("Flatten"),
    Dropout: _simply("Identity"),
    Sigmoid: _simply("Sigmoid"),
    activations.Tanh: _simply("Tanh"),
    activations.ReLU: _simply("Relu"),
    activations.LeakyReLU: _simply("LeakyRelu", alpha=activations.LEAK),
    activations.GELU: _gelu,
    Chain: _chain,
    containers.Residual: _each_child("Add"),
    containers.Branches: _each_child("Concat", axis=1),
    recurrent.Recurrent: _recurrent,
    Patches: _patches,
    Attention: _attention,
}
