"""The program's blocks, as a PyTorch user would write them, for the benchmark and the tests."""

from collections import OrderedDict
from typing import Any

import torch
from torch import nn


def built(description: dict[str, Any], takes: tuple[int, ...]) -> Any:
    """One module of a model's file. `takes` is the shape of one sample, in PyTorch's order."""
    arguments = {key: value for key, value in description.items() if key not in ("type", "modules", "activation")}
    if description["type"] not in BLOCKS:
        return getattr(nn, description["type"])(**arguments)
    if kind := description.get("activation", {}).get("type"):
        arguments["activation"] = (lambda: nn.GELU("tanh")) if kind == "GELU" else getattr(nn, kind)
    return BLOCKS[description["type"]](takes, **arguments)


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> Any:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)


class BasicBlock(nn.Module):
    def __init__(self, takes: tuple[int, ...], channels: int, activation: Any, stride: int = 1) -> None:
        super().__init__()
        self.conv1, self.bn1 = convolution(takes[0], channels, 3, stride), nn.BatchNorm2d(channels)
        self.conv2, self.bn2 = convolution(channels, channels, 3), nn.BatchNorm2d(channels)
        self.activation, self.downsample = activation(), nn.Identity()
        if takes[0] != channels or (stride > 1 and max(takes[1:]) > 1):
            self.downsample = nn.Sequential(convolution(takes[0], channels, 1, stride), nn.BatchNorm2d(channels))

    def forward(self, x: Any) -> Any:
        change = self.bn2(self.conv2(self.activation(self.bn1(self.conv1(x)))))
        change += self.downsample(x)
        return self.activation(change)


class Inception(nn.Module):
    def __init__(self, takes: tuple[int, ...], channels: int, activation: Any) -> None:
        def unit(inputs: int, outputs: int, size: int) -> Any:
            parts = OrderedDict(conv=convolution(inputs, outputs, size), bn=nn.BatchNorm2d(outputs), act=activation())
            return nn.Sequential(parts)

        super().__init__()
        inputs, quarter = takes[0], channels // 4
        self.branch1 = unit(inputs, quarter + channels % 4, 1)
        self.branch2 = nn.Sequential(unit(inputs, quarter, 1), unit(quarter, quarter, 3))
        self.branch3 = nn.Sequential(unit(inputs, quarter, 1), unit(quarter, quarter, 5))
        self.branch4 = nn.Sequential(nn.MaxPool2d(3, 1, 1), unit(inputs, quarter, 1))

    def forward(self, x: Any) -> Any:
        return torch.cat([branch(x) for branch in self.children()], 1)


class DenseBlock(nn.Module):
    def __init__(self, takes: tuple[int, ...], growth: int, depth: int, activation: Any) -> None:
        super().__init__()
        for n, inputs in enumerate(range(takes[0], takes[0] + depth * growth, growth), 1):
            parts = OrderedDict(norm=nn.BatchNorm2d(inputs), act=activation(), conv=convolution(inputs, growth, 3))
            self.add_module(f"denselayer{n}", nn.Sequential(parts))

    def forward(self, x: Any) -> Any:
        for layer in self.children():
            x = torch.cat([x, layer(x)], 1)
        return x


class Patches(nn.Module):
    def __init__(self, takes: tuple[int, ...], size: int, width: int) -> None:
        super().__init__()
        self.proj = nn.Conv2d(takes[0], width, size, size)
        self.positions = nn.Parameter(torch.zeros((takes[1] // size) * (takes[2] // size), width))

    def forward(self, x: Any) -> Any:
        return self.proj(x).flatten(2).transpose(1, 2) + self.positions


class TokenMean(nn.Module):
    def forward(self, x: Any) -> Any:
        return x.mean(1)


def transformer(takes: tuple[int, ...], heads: int, activation: Any) -> Any:
    width = takes[-1]
    layer = nn.TransformerEncoderLayer(width, heads, 2 * width, 0.0, batch_first=True, norm_first=True)
    layer.activation, layer.activation_relu_or_gelu = activation(), 0  # its quick path knows only the exact GELU
    return layer


def recurrent(base: Any) -> Any:
    class Recurrent(base):
        def __init__(self, _: tuple[int, ...], every_state: bool, **sizes: int) -> None:
            super().__init__(**sizes, batch_first=True)
            self.every_state = every_state

        def forward(self, x: Any) -> Any:
            states, _ = super().forward(x.permute(0, 2, 3, 1).flatten(2) if x.ndim == 4 else x)
            return states if self.every_state else states[:, -1]

    return Recurrent


BLOCKS: dict[str, Any] = {each.__name__: each for each in (BasicBlock, Inception, DenseBlock, Patches)}
BLOCKS |= {each.__name__: recurrent(each) for each in (nn.RNN, nn.GRU, nn.LSTM)}
BLOCKS |= {"Transformer": transformer, "TokenMean": lambda _: TokenMean()}
