"""The optimizers. Formulas and defaults are those of torch.optim, except where noted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gdstudio.training import searches
from gdstudio.training.rules import Rule, Setting


@dataclass(frozen=True)
class Optimizer(Rule):
    # Stable on a bowl while rate × largest eigenvalue is below this. None if steps adapt.
    bound: Callable[[Mapping[str, float]], float] | None = None
    search: searches.Search | None = None  # in place of lines, for those that need no rate


def _fraction(default: float, meaning: str) -> Setting:
    return Setting(default, meaning, high=0.999999999)


def _eps(default: float) -> dict[str, Setting]:
    return {"eps": Setting(default, "Keeps the divisor above zero")}


_DECAY = {"weight_decay": Setting(0.0, "Pulls every parameter towards zero")}
_ADD_DECAY = "g = g + weight_decay*theta if weight_decay\n"
_MOMENTUM = {"momentum": _fraction(0.9, "The share of the velocity that is kept each step")}
_ADAM = {
    "beta1": _fraction(0.9, "How slowly the mean gradient forgets"),
    "beta2": _fraction(0.999, "How slowly the mean squared gradient forgets"),
    **_eps(1e-8),
    **_DECAY,
}
_MOMENTS = """
    m = beta1*m + (1 - beta1)*g
    v = beta2*v + (1 - beta2)*g^2
    m_hat = m/(1 - beta1^t)
    v_hat = v/(1 - beta2^t)
"""
_ADAM_STEP = "theta = theta - rate*m_hat/(sqrt(v_hat) + eps)"

# The six in most use come first.
OPTIMIZERS = {
    "gd": Optimizer(
        "Gradient descent", _ADD_DECAY + "theta = theta - rate*g", _DECAY, bound=lambda s: 2
    ),
    "momentum": Optimizer(
        "Momentum",
        f"""{_ADD_DECAY}
        g = where((t > 1)*(momentum > 0), 1 - dampening, 1)*g if dampening
        velocity = momentum*velocity + g
        theta = theta - rate*velocity
        """,
        _MOMENTUM | {"dampening": _fraction(0.0, "Weakens each new gradient")} | _DECAY,
        {"velocity": 0.0},
        bound=lambda s: 2 * (1 + s["momentum"]) / (1 - s["dampening"] * (s["momentum"] > 0)),
    ),
    "nesterov": Optimizer(
        "Nesterov momentum",
        f"""{_ADD_DECAY}
        velocity = momentum*velocity + g
        theta = theta - rate*(g + momentum*velocity)
        """,
        _MOMENTUM | _DECAY,
        {"velocity": 0.0},
        bound=lambda s: 2 * (1 + s["momentum"]) / (1 + 2 * s["momentum"]),
    ),
    "adagrad": Optimizer(
        "AdaGrad",
        f"""{_ADD_DECAY}
        rate = rate/(1 + (t - 1)*lr_decay) if lr_decay
        v = v + initial_accumulator_value*(t < 2) if initial_accumulator_value
        v = v + g^2
        theta = theta - rate*g/(sqrt(v) + eps)
        """,
        {
            **_eps(1e-10),
            "lr_decay": Setting(0.0, "Lowers the rate as steps go by"),
            "initial_accumulator_value": Setting(0.0, "Where the sum of squares starts"),
            **_DECAY,
        },
        {"v": 0.0},
    ),
    "rmsprop": Optimizer(
        "RMSProp",
        f"""{_ADD_DECAY}
        v = alpha*v + (1 - alpha)*g^2
        step = g/(sqrt(v) + eps)
        velocity = momentum*velocity + step if momentum
        step = velocity if momentum
        theta = theta - rate*step
        """,
        {
            "alpha": _ADAM["beta2"]._replace(default=0.99),
            "momentum": _MOMENTUM["momentum"]._replace(default=0.0),
            **_eps(1e-8),
            **_DECAY,
        },
        {"v": 0.0, "velocity": 0.0},
    ),
    "adam": Optimizer("Adam", _ADD_DECAY + _MOMENTS + _ADAM_STEP, _ADAM, {"m": 0.0, "v": 0.0}),
    "adadelta": Optimizer(
        "Adadelta",
        f"""{_ADD_DECAY}
        v = rho*v + (1 - rho)*g^2
        step = sqrt(u + eps)/sqrt(v + eps)*g
        u = rho*u + (1 - rho)*step^2
        theta = theta - rate*step
        """,
        {"rho": _fraction(0.9, "How slowly both means forget")} | _eps(1e-6) | _DECAY,
        {"v": 0.0, "u": 0.0},
    ),
    "adamw": Optimizer(
        "AdamW",
        _MOMENTS + "theta = theta*(1 - rate*weight_decay) if weight_decay\n" + _ADAM_STEP,
        _ADAM | {"weight_decay": _DECAY["weight_decay"]._replace(default=0.01)},
        {"m": 0.0, "v": 0.0},
    ),
    "nadam": Optimizer(
        "NAdam",
        f"""{_ADD_DECAY}
        mu = beta1*(1 - 0.96^(t*momentum_decay)/2)
        mu_next = beta1*(1 - 0.96^((t + 1)*momentum_decay)/2)
        product = product*mu
        m = beta1*m + (1 - beta1)*g
        v = beta2*v + (1 - beta2)*g^2
        m_hat = mu_next*m/(1 - product*mu_next) + (1 - mu)*g/(1 - product)
        v_hat = v/(1 - beta2^t)
        {_ADAM_STEP}
        """,
        _ADAM | {"momentum_decay": Setting(0.004, "How fast the momentum warms up")},
        {"m": 0.0, "v": 0.0, "product": 1.0},
    ),
    # The paper rectifies once rho is above 4; PyTorch waits for 5.
    "radam": Optimizer(
        "RAdam",
        f"""{_ADD_DECAY}{_MOMENTS}
        rho_max = 2/(1 - beta2) - 1
        rho = rho_max - 2*t*beta2^t/(1 - beta2^t)
        r = sqrt(abs((rho - 4)*(rho - 2)*rho_max/((rho_max - 4)*(rho_max - 2)*rho)))
        theta = theta - rate*m_hat*where(rho > 5, r*sqrt(1 - beta2^t)/(sqrt(v) + eps), 1)
        """,
        _ADAM,
        {"m": 0.0, "v": 0.0},
    ),
    # As in Optax, but without its weight decay.
    "lion": Optimizer(
        "Lion",
        """
        theta = theta - rate*sign(beta1*m + (1 - beta1)*g)
        m = beta2*m + (1 - beta2)*g
        """,
        {
            "beta1": _fraction(0.9, "The weight of the past in this step's direction"),
            "beta2": _ADAM["beta1"]._replace(default=0.99),
        },
        {"m": 0.0},
    ),
    "line-search": Optimizer("Line search", search=searches.line_search),
    "barzilai-borwein": Optimizer("Barzilai-Borwein", search=searches.barzilai_borwein),
    "newton": Optimizer("Newton", search=searches.newton),
    "bfgs": Optimizer("BFGS", search=searches.bfgs),
    "levenberg-marquardt": Optimizer("Levenberg-Marquardt", search=searches.levenberg_marquardt),
}
COMMON = tuple(OPTIMIZERS)[:6]
