"""Modules as a model's file describes them, and back. Where `torch.nn` has the class, the words are PyTorch's.

The description is the authority on what a saved network is. NHidden is never parsed again.
"""

from typing import Any

from nn import plugins
from nn.errors import Error
from nn.models.module import Module
from nn.network import activations, attention, blocks, recurrent, registry
from nn.network.backpropagation import Dense, Sigmoid
from nn.network.convolution import Convolution, Flatten
from nn.network.dropout import Dropout
from nn.network.normalisation import BatchNormalisation, LayerNormalisation
from nn.network.pooling import AveragePooling, GlobalAveragePooling, MaxPooling
from nn.network.registry import Shape

Description = dict[str, Any]
WINDOW = {"kernel_size": "size", "stride": "stride", "padding": "padding"}
RECURRENT = {"hidden_size": "size", "every_state": "every_state"}
# Each type's class, and the argument that each key gives it. Models depend on these names, so none may change.
TYPES: dict[str, tuple[type, dict[str, str]]] = {
    "Linear": (Dense, {"out_features": "neurons"}),
    "Conv2d": (Convolution, {"out_channels": "channels", **WINDOW}),
    "MaxPool2d": (MaxPooling, WINDOW),
    "AvgPool2d": (AveragePooling, WINDOW),
    "AdaptiveAvgPool2d": (GlobalAveragePooling, {}),
    "TokenMean": (GlobalAveragePooling, {}),
    "BatchNorm1d": (BatchNormalisation, {}),
    "BatchNorm2d": (BatchNormalisation, {}),
    "LayerNorm": (LayerNormalisation, {}),
    "Flatten": (Flatten, {}),
    "Dropout": (Dropout, {"p": "p"}),
    "Sigmoid": (Sigmoid, {}),
    "Tanh": (activations.Tanh, {}),
    "ReLU": (activations.ReLU, {}),
    "LeakyReLU": (activations.LeakyReLU, {}),
    "GELU": (activations.GELU, {}),
    "RNN": (recurrent.RNN, RECURRENT),
    "GRU": (recurrent.GRU, RECURRENT),
    "LSTM": (recurrent.LSTM, RECURRENT),
    "BasicBlock": (blocks.BasicBlock, {"channels": "channels", "stride": "stride"}),
    "Inception": (blocks.Inception, {"channels": "channels"}),
    "DenseBlock": (blocks.DenseBlock, {"growth": "growth", "depth": "depth"}),
    "Patches": (attention.Patches, {"size": "size", "width": "width"}),
    "Transformer": (attention.Transformer, {"heads": "heads"}),
}
NAMES = {cls: name for name, (cls, _) in TYPES.items()} | {attention.TokenDense: "Linear"}


def described(module: Module) -> Description:
    arguments = dict(module.arguments)
    activation = {"activation": _kind(arguments.pop("activation"))} if "activation" in arguments else {}
    inside = {"modules": [_with_its_name(child) for child in module.children]} if module.children else {}
    description = _kind(module.cls)
    if not registry.is_built_in(module.cls) or description["type"] not in TYPES:
        return description | ({"arguments": arguments} if arguments else {}) | activation | inside
    keys = TYPES[description["type"]][1]
    given = {key: arguments[argument] for key, argument in keys.items() if argument in arguments}
    return description | given | _facts_of_shape(module) | activation | inside


def _with_its_name(module: Module) -> Description:
    return described(module) | ({"name": module.name.removesuffix(".")} if module.name else {})


def _kind(cls: type) -> Description:
    """A class that is not in the table is found again by the name under which it was registered."""
    if cls in NAMES:
        return {"type": NAMES[cls]}
    return {"type": cls.__name__} | next(({"registered": each} for each in plugins.registered([cls])), {})


def _facts_of_shape(module: Module) -> Description:
    """What PyTorch must be told, and our layers see for themselves."""
    cls, inputs, outputs = module.cls, module.takes[-1], module.shape[-1]
    if issubclass(cls, Dense):
        return {"in_features": inputs, "out_features": outputs, "bias": module.has_bias}
    if cls is Convolution:
        return {"in_channels": inputs, "out_channels": outputs, "bias": module.has_bias}
    if cls is BatchNormalisation:
        return {"type": "BatchNorm1d" if len(module.shape) == 1 else "BatchNorm2d", "num_features": outputs}
    if cls is GlobalAveragePooling and len(module.takes) == 3:
        return {"type": "AdaptiveAvgPool2d", "output_size": 1}
    if issubclass(cls, recurrent.Recurrent):
        return {"input_size": module.arrays["wx"][0]}
    if cls is LayerNormalisation:
        return {"normalized_shape": outputs}
    return {"approximate": "tanh"} if cls is activations.GELU else {}


def rebuilt(descriptions: list[Description], image: Shape) -> list[Module]:
    modules: list[Module] = []
    for number, description in enumerate(descriptions):
        cls, keys = _class_of(description), TYPES.get(description["type"], (None, {}))[1]
        arguments = {argument: description[key] for key, argument in keys.items() if key in description}
        arguments = dict(description.get("arguments", {})) if "registered" in description else arguments
        if "activation" in description:
            arguments["activation"] = _class_of(description["activation"])
        takes = modules[-1].shape if modules else first_shape(cls, image)
        modules.append(Module.of(cls, takes, description.get("bias", True), **arguments))
        if registry.is_built_in(cls) and described(modules[-1]) != description:
            raise Error(f"module {number}, {description['type']}, does not fit what comes before it or is inside it")
    return modules


def _class_of(description: Description) -> type:
    if registered := description.get("registered"):
        return registry.CLASSES[registered["role"]][registered["name"]]
    return TYPES[description["type"]][0]


def first_shape(cls: type, image: Shape) -> Shape:
    """In which a first layer takes a sample. Samples come as rows, so a dense layer needs no flattening."""
    takes_a_row = cls is Dense or (image[:2] == (1, 1) and not registry.is_built_in(cls))
    return (image[0] * image[1] * image[2],) if takes_a_row else image
