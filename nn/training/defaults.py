"""The learning rate and the starting weights for a user who sets neither."""

from dataclasses import replace

from nn.settings import Settings

ASSIGNMENT_RATE, ASSIGNMENT_BATCH = 3.0, 20
SGD_RATES = {  # by cost and activation; None is a network with no hidden layer
    "quadratic": {"sigmoid": 1.0, "tanh": 0.5, "relu": 0.3, None: 0.5},
    "cross-entropy": {"sigmoid": 0.5, "tanh": 0.1, "relu": 0.1, None: 0.1},
}
ADAPTIVE_RATES = {"adagrad": 0.03, "rmsprop": 0.001, "adam": 0.002, "adamw": 0.002, "muon": 0.004}
UNKNOWN_OPTIMIZERS_RATE = 0.002  # most new ones are kin to Adam


def resolve(settings: Settings) -> Settings:
    """The settings with the rate and the start filled in. The assignment's network gets the assignment's."""
    one_layer = settings.hidden.isdecimal() and int(settings.hidden) > 0
    if one_layer and (settings.activation, settings.cost, settings.optimizer) == ("sigmoid", "quadratic", "sgd"):
        return replace(
            settings, learning_rate=settings.learning_rate or ASSIGNMENT_RATE, init=settings.init or "normal"
        )
    init = settings.init or ("he" if settings.activation == "relu" else "xavier")
    return replace(settings, init=init, learning_rate=settings.learning_rate or float(f"{_rate(settings, init):.2g}"))


def usual_rate(settings: Settings) -> float:
    """The rate that these settings would get if they named none."""
    return resolve(replace(settings, learning_rate=None)).learning_rate or ASSIGNMENT_RATE


def _rate(settings: Settings, init: str) -> float:
    small_batch = min(1, settings.batch_size / ASSIGNMENT_BATCH)
    if settings.optimizer in ADAPTIVE_RATES:
        far_to_go = 5 if init == "normal" else 1  # these take steps of a set size, and N(0, 1) weights are large
        gently = (
            0.5 if (settings.activation, settings.optimizer) == ("relu", "adagrad") else 1
        )  # its first steps are full-sized
        return float(gently * ADAPTIVE_RATES[settings.optimizer] * far_to_go * small_batch**0.5)
    if settings.optimizer not in ("sgd", "momentum"):
        return UNKNOWN_OPTIMIZERS_RATE
    rates = SGD_RATES.get(settings.cost, SGD_RATES["cross-entropy"])  # a plugin gets the gentlest
    rate = rates.get(None if settings.hidden == "0" else settings.activation, rates["relu"]) * small_batch
    return rate / 10 if settings.optimizer == "momentum" else rate  # momentum 0.9 makes each step ten times as long
