"""One update of a small dense network, number by number, as on paper. It shares no code with the engine."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

Numbers = dict[str, float]
BIAS = "1"  # a bias is a weight from an input that is always 1


class Activation(NamedTuple):
    """A function of the net input, and its slope given the net input and the result. Each also as it is written."""

    function: Callable[[float], float]
    slope: Callable[[float, float], float]
    written: str
    slope_written: str


def _normal_share(net: float) -> float:
    return (1 + math.tanh(math.sqrt(2 / math.pi) * (net + 0.044715 * net**3))) / 2


def _gelu_slope(net: float, _: float) -> float:
    p = _normal_share(net)
    return p + net * 2 * p * (1 - p) * math.sqrt(2 / math.pi) * (1 + 3 * 0.044715 * net**2)


ACTIVATIONS = {
    "sigmoid": Activation(
        lambda net: 1 / (1 + math.exp(min(-net, 700))),  # any higher power would overflow
        lambda _, a: a * (1 - a),
        "1 / (1 + e^-net_{0})",
        "{0} * (1 - {0})",
    ),
    "tanh": Activation(math.tanh, lambda _, a: 1 - a * a, "tanh(net_{0})", "(1 - {0}^2)"),
    "relu": Activation(
        lambda net: max(net, 0), lambda net, _: net > 0, "max(net_{0}, 0)", "(1 if net_{0} > 0, else 0)"
    ),
    "leaky-relu": Activation(
        lambda net: max(net, 0.01 * net),
        lambda net, _: 1 if net > 0 else 0.01,
        "max(net_{0}, 0.01 * net_{0})",
        "(1 if net_{0} > 0, else 0.01)",
    ),
    "gelu": Activation(lambda net: net * _normal_share(net), _gelu_slope, "gelu(net_{0})", "gelu'(net_{0})"),
    "linear": Activation(lambda net: net, lambda *_: 1, "net_{0}", "1"),
}


@dataclass(frozen=True)
class Network:
    sizes: list[int]
    activation: str = "sigmoid"
    output: str = "sigmoid"  # an activation, for the quadratic cost, or "softmax", for cross-entropy

    @cached_property
    def layers(self) -> list[list[str]]:
        """The neurons' names: x for the inputs, h for the hidden ones, counted on across layers, and o for outputs."""
        inputs, *hidden, outputs = self.sizes
        numbers = iter(range(1, sum(hidden) + 1))
        middle = [[f"h{next(numbers)}" for _ in range(size)] for size in hidden]
        return [[f"x{n + 1}" for n in range(inputs)], *middle, [f"o{n + 1}" for n in range(outputs)]]

    @cached_property
    def links(self) -> dict[str, tuple[str, str]]:
        """Each weight's two ends. They are numbered layer by layer and input by input, with the biases last."""
        ends = [pair for sources, targets in pairwise(self.layers) for pair in product(sources, targets)]
        ends += [(BIAS, neuron) for layer in self.layers[1:] for neuron in layer]
        return {f"w{number}": pair for number, pair in enumerate(ends, 1)}


def update(
    network: Network, w: Numbers, batch: list[tuple[list[float], list[float]]], rate: float
) -> tuple[Numbers, list[str]]:
    """The weights after one batch of samples and their targets, and the working."""
    lines: list[str] = []
    gradients, costs = [], []
    for number, (x, y) in enumerate(batch, 1):
        lines += ["", f"Sample X{number} = ({_listed(x)}), target ({_listed(y)})"]
        net, a = _forward(network, w, x, lines)
        wanted = dict(zip(network.layers[-1], y, strict=True))
        costs.append(_cost(network, a, wanted, lines))
        gradients.append(_backward(network, w, net, a, wanted, lines))
    m, new = len(batch), {}
    lines += ["", f"Cost before the update = the mean of C = {sum(costs) / m:.12f}"]
    lines += ["", "New weights: w - (rate / m) * (sum of the gradients)"]
    for name in network.links:
        new[name] = w[name] - rate / m * sum(gradient[name] for gradient in gradients)
        terms = " + ".join(_short(gradient[name]) for gradient in gradients)
        lines.append(f"    {name:3} = {_short(w[name])} - ({rate:g} / {m}) * ({terms}) = {new[name]:.12f}")
    return new, lines


def _forward(network: Network, w: Numbers, x: list[float], lines: list[str]) -> tuple[Numbers, Numbers]:
    """Each neuron's net input, and its activation."""
    net, a = {}, {BIAS: 1.0} | dict(zip(network.layers[0], x, strict=True))
    lines.append("  Forward")
    for layer in network.layers[1:]:
        kind = network.output if layer is network.layers[-1] else network.activation
        for neuron in layer:
            incoming = [(name, source) for name, (source, target) in network.links.items() if target == neuron]
            net[neuron] = sum(w[name] * a[source] for name, source in incoming)
            symbols = " + ".join(name if source == BIAS else f"{name}*{source}" for name, source in incoming)
            numbers = " + ".join(
                _short(w[name]) + ("" if source == BIAS else f"*{_short(a[source])}") for name, source in incoming
            )
            lines.append(f"    net_{neuron} = {symbols} = {numbers} = {net[neuron]:.9f}")
            if kind != "softmax":
                a[neuron] = ACTIVATIONS[kind].function(net[neuron])
                lines.append(f"    {neuron} = {ACTIVATIONS[kind].written.format(neuron)} = {a[neuron]:.9f}")
    if network.output == "softmax":
        outputs = network.layers[-1]
        powers = {o: math.exp(net[o] - max(net[each] for each in outputs)) for o in outputs}  # so that none overflows
        for o in outputs:
            a[o] = powers[o] / sum(powers.values())
            lines.append(f"    {o} = e^net_{o} / ({' + '.join(f'e^net_{each}' for each in outputs)}) = {a[o]:.9f}")
    return net, a


def _cost(network: Network, a: Numbers, wanted: Numbers, lines: list[str]) -> float:
    if network.output == "softmax":
        cost = -sum(y * (math.log(a[o]) if a[o] else -math.inf) for o, y in wanted.items() if y)
        written = "-(" + " + ".join(f"{y:g} * ln {o}" for o, y in wanted.items()) + ")"
    else:
        cost = sum((y - a[o]) ** 2 for o, y in wanted.items()) / 2
        written = "(" + " + ".join(f"({y:g} - {o})^2" for o, y in wanted.items()) + ") / 2"
    lines.append(f"    C = {written} = {cost:.12f}")
    return cost


def _backward(network: Network, w: Numbers, net: Numbers, a: Numbers, wanted: Numbers, lines: list[str]) -> Numbers:
    delta, gradient = {}, {}
    lines.append("  Error terms")
    for o, y in wanted.items():
        delta[o], written = a[o] - y, f"({o} - {_short(y)})"
        if network.output != "softmax":  # with cross-entropy, the softmax's slope cancels out
            delta[o] *= ACTIVATIONS[network.output].slope(net[o], a[o])
            written += f" * {ACTIVATIONS[network.output].slope_written.format(o)}"
        lines.append(f"    delta_{o} = {written} = {delta[o]:.9f}")
    activation = ACTIVATIONS[network.activation]
    for h in (neuron for layer in reversed(network.layers[1:-1]) for neuron in layer):
        outgoing = [(name, target) for name, (source, target) in network.links.items() if source == h]
        delta[h] = sum(w[name] * delta[target] for name, target in outgoing) * activation.slope(net[h], a[h])
        symbols = " + ".join(f"{name}*delta_{target}" for name, target in outgoing)
        lines.append(f"    delta_{h} = ({symbols}) * {activation.slope_written.format(h)} = {delta[h]:.9f}")
    lines.append("  Gradients")
    for name, (source, target) in network.links.items():
        gradient[name] = delta[target] * a[source]
        lines.append(f"    dC/d{name:3} = delta_{target} * {source:2} = {gradient[name]:12.9f}")
    return gradient


def _listed(numbers: list[float]) -> str:
    return ", ".join(f"{number:g}" for number in numbers)


def _short(number: float) -> str:
    text = f"{number:.9f}".rstrip("0").rstrip(".")
    return f"({text})" if number < 0 else text
