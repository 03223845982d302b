"""The learning rate, the starting weights and the clipping for a user who does not set them."""

from dataclasses import replace

from nn.models.architecture import BLOCKS, has_any
from nn.network.convolution import Convolution
from nn.settings import Settings

ASSIGNMENT_RATE, ASSIGNMENT_BATCH = 3.0, 20
SGD_RATES = {  # by cost and activation; None is a network with no hidden layer
    "quadratic": {"sigmoid": 1.0, "tanh": 0.5, "relu": 0.3, None: 0.5},
    "cross-entropy": {"sigmoid": 0.5, "tanh": 0.1, "relu": 0.1, None: 0.1},
}
ADAPTIVE_RATES = {"adagrad": 0.03, "rmsprop": 0.001, "adam": 0.002, "adamw": 0.002, "muon": 0.004}
RELUS = ("relu", "leaky-relu", "gelu")
UNKNOWN_OPTIMIZERS_RATE = 0.002  # most new ones are kin to Adam
# By cost. A block's gradient is now and then huge, so plain gradient descent needs it clipped, and can then be bold.
BLOCK_RATES, BLOCK_CLIPS = {"quadratic": 1.0, "cross-entropy": 0.2}, {"quadratic": 0.15, "cross-entropy": 0.5}
PLAIN_OPTIMIZERS = ("sgd", "momentum")


def resolve(settings: Settings) -> Settings:
    """The settings with the rate and the start filled in. The assignment's network gets the assignment's."""
    one_layer = settings.hidden.isdecimal() and int(settings.hidden) > 0
    if one_layer and (settings.activation, settings.cost, settings.optimizer) == ("sigmoid", "quadratic", "sgd"):
        return replace(
            settings, learning_rate=settings.learning_rate or ASSIGNMENT_RATE, init=settings.init or "normal"
        )
    init = settings.init or ("he" if settings.activation in RELUS else "xavier")
    if settings.clip is None and settings.optimizer in PLAIN_OPTIMIZERS and _is_touchy(settings):
        settings = replace(settings, clip=BLOCK_CLIPS[_cost(settings)])
    return replace(settings, init=init, learning_rate=settings.learning_rate or float(f"{_rate(settings, init):.2g}"))


def usual_rate(settings: Settings) -> float:
    """The rate that these settings would get if they named none."""
    return resolve(replace(settings, learning_rate=None)).learning_rate or ASSIGNMENT_RATE


def _is_touchy(settings: Settings) -> bool:
    """Whether one large gradient can ruin it. After a convolution that saturates the quadratic cost's outputs."""
    is_left_to_us = settings.cost == "quadratic" and settings.learning_rate is None
    return has_any(settings.hidden, *BLOCKS) or (is_left_to_us and has_any(settings.hidden, Convolution))


def _cost(settings: Settings) -> str:
    """A plugin is treated as the cost that has the gentler rates."""
    return "quadratic" if settings.cost == "quadratic" else "cross-entropy"


def _rate(settings: Settings, init: str) -> float:
    small_batch = min(1, settings.batch_size / ASSIGNMENT_BATCH)
    if settings.optimizer in ADAPTIVE_RATES:
        return float(_adaptive_rate(settings, init) * small_batch**0.5)
    if settings.optimizer not in PLAIN_OPTIMIZERS:
        return UNKNOWN_OPTIMIZERS_RATE
    rates = SGD_RATES[_cost(settings)]
    rate = rates.get(None if settings.hidden == "0" else settings.activation, rates["relu"])
    if _is_touchy(settings):
        rate = BLOCK_RATES[_cost(settings)]
    if settings.optimizer == "momentum":
        rate /= 10  # a momentum of 0.9 makes each step ten times as long
    return rate * small_batch


def _adaptive_rate(settings: Settings, init: str) -> float:
    """These optimizers take steps of a set size, whatever the gradient's."""
    rate = ADAPTIVE_RATES[settings.optimizer]
    if init == "normal":
        rate *= 5  # N(0, 1) weights are large, and have far to go
    if settings.activation in RELUS and settings.optimizer == "adagrad":
        rate /= 2  # its first steps are full-sized
    if settings.cost == "quadratic" and _is_touchy(settings):
        rate /= 4  # its many hidden outputs would soon saturate the output sigmoids
    return rate
