"""One update of the 2-2-2 network, number by number, as it is written on paper. It shares no code with the engine."""

import math

# Each weight's two ends. A bias is a weight from an input that is always 1.
LINKS = {
    "w1": ("x1", "h1"),
    "w2": ("x1", "h2"),
    "w3": ("x2", "h1"),
    "w4": ("x2", "h2"),
    "w5": ("h1", "o1"),
    "w6": ("h1", "o2"),
    "w7": ("h2", "o1"),
    "w8": ("h2", "o2"),
    "w9": ("1", "h1"),
    "w10": ("1", "h2"),
    "w11": ("1", "o1"),
    "w12": ("1", "o2"),
}
Numbers = dict[str, float]


def update(
    w: Numbers, samples: list[list[float]], targets: list[list[float]], rate: float
) -> tuple[Numbers, list[str]]:
    """The weights after one batch, and the working."""
    lines: list[str] = []
    gradients, costs = [], []
    for number, (x, y) in enumerate(zip(samples, targets, strict=True), 1):
        lines += ["", f"Sample X{number} = ({x[0]:g}, {x[1]:g}), target ({y[0]:g}, {y[1]:g})"]
        a = _forward(w, x, lines)
        costs.append(((y[0] - a["o1"]) ** 2 + (y[1] - a["o2"]) ** 2) / 2)
        lines.append(f"    C = (({y[0]:g} - o1)^2 + ({y[1]:g} - o2)^2) / 2 = {costs[-1]:.12f}")
        gradients.append(_backward(w, a, y, lines))
    m, new = len(samples), {}
    lines += ["", f"Cost before the update = the mean of C = {sum(costs) / m:.12f}"]
    lines += ["", "New weights: w - (rate / m) * (sum of the gradients)"]
    for name in LINKS:
        new[name] = w[name] - rate / m * sum(gradient[name] for gradient in gradients)
        terms = " + ".join(_short(gradient[name]) for gradient in gradients)
        lines.append(f"    {name:3} = {_short(w[name])} - ({rate:g} / {m}) * ({terms}) = {new[name]:.12f}")
    return new, lines


def _forward(w: Numbers, x: list[float], lines: list[str]) -> Numbers:
    a = {"1": 1.0, "x1": x[0], "x2": x[1]}
    lines.append("  Forward")
    for neuron in ("h1", "h2", "o1", "o2"):
        incoming = [(name, source) for name, (source, target) in LINKS.items() if target == neuron]
        net = sum(w[name] * a[source] for name, source in incoming)
        a[neuron] = 1 / (1 + math.exp(min(-net, 700)))
        symbols = " + ".join(f"{name}*{source}".removesuffix("*1") for name, source in incoming)
        numbers = " + ".join(f"{_short(w[name])}*{_short(a[source])}".removesuffix("*1") for name, source in incoming)
        lines.append(f"    net_{neuron} = {symbols} = {numbers} = {net:.9f}")
        lines.append(f"    {neuron} = 1 / (1 + e^-net_{neuron}) = {a[neuron]:.9f}")
    return a


def _backward(w: Numbers, a: Numbers, y: list[float], lines: list[str]) -> Numbers:
    delta, gradient = {}, {}
    lines.append("  Error terms")
    for o, wanted in zip(("o1", "o2"), y, strict=True):
        delta[o] = (a[o] - wanted) * a[o] * (1 - a[o])
        lines.append(f"    delta_{o} = ({o} - {wanted:g}) * {o} * (1 - {o}) = {delta[o]:.9f}")
    for h in ("h1", "h2"):
        outgoing = [(name, target) for name, (source, target) in LINKS.items() if source == h]
        delta[h] = sum(w[name] * delta[o] for name, o in outgoing) * a[h] * (1 - a[h])
        symbols = " + ".join(f"{name}*delta_{o}" for name, o in outgoing)
        lines.append(f"    delta_{h} = ({symbols}) * {h} * (1 - {h}) = {delta[h]:.9f}")
    lines.append("  Gradients")
    for name, (source, target) in LINKS.items():
        gradient[name] = delta[target] * a[source]
        lines.append(f"    dC/d{name:3} = delta_{target} * {source:2} = {gradient[name]:12.9f}")
    return gradient


def _short(number: float) -> str:
    text = f"{number:.9f}".rstrip("0").rstrip(".")
    return f"({text})" if number < 0 else text
