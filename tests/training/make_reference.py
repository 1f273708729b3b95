"""Write reference.json: paths on Rosenbrock's valley, as PyTorch and Optax take them.

Run `python tests/training/make_reference.py` with torch and optax installed.
"""

import json
import math
from pathlib import Path

import jax
import optax
import torch
from torch import optim
from torch.optim import lr_scheduler

torch.set_default_dtype(torch.float64)  # NAdam keeps its product of momenta in this type
jax.config.update("jax_enable_x64", True)

START, STEPS = [-1.5, 2.0], 20
CLASSES = {name.lower(): value for name, value in vars(optim).items() if isinstance(value, type)}
DECAY = {"weight_decay": 0.3}
ADAM = {"beta1": 0.7, "beta2": 0.9, "eps": 0.01, **DECAY}

# Each optimizer's rate, and a value other than the default for each of its settings.
OPTIMIZERS = {
    "gd": (2e-4, DECAY),
    "momentum": (2e-4, {"momentum": 0.6, "dampening": 0.2, **DECAY}),
    "nesterov": (2e-4, {"momentum": 0.6, **DECAY}),
    "adagrad": (0.02, {"eps": 0.01, "lr_decay": 0.1, "initial_accumulator_value": 900, **DECAY}),
    "rmsprop": (0.02, {"alpha": 0.8, "momentum": 0.5, "eps": 0.01, **DECAY}),
    "adam": (0.02, ADAM),
    "adadelta": (1.0, {"rho": 0.7, "eps": 1e-4, **DECAY}),
    "adamw": (0.02, ADAM),
    "nadam": (0.02, ADAM | {"momentum_decay": 0.5}),
    "radam": (2e-4, ADAM),
    "lion": (0.02, {"beta1": 0.5, "beta2": 0.8}),
}
CASES = {
    **{name: {"optimizer": name, "rate": rate} for name, (rate, _) in OPTIMIZERS.items()},
    **{
        f"{name}, every setting": {"optimizer": name, "rate": rate, "settings": settings}
        for name, (rate, settings) in OPTIMIZERS.items()
    },
    "dampening without momentum": {
        "optimizer": "momentum",
        "settings": {"momentum": 0, "dampening": 0.5},
    },
    "a rate for each parameter": {"optimizer": "adamw", "rate": {"x": 0.01, "y": 0.05}},
    "clipping": {"optimizer": "momentum", "clip": 60, "settings": DECAY},
    "step": {"schedule": "step", "settings": {"gamma": 0.6, "every": 3}},
    "exponential": {"schedule": "exponential", "settings": {"gamma": 0.9}},
    "inverse": {"schedule": "inverse", "settings": {"half_life": 4}},
    "cosine": {"schedule": "cosine", "settings": {"warmup": 5}},
    "cosine without warm-up": {"schedule": "cosine", "settings": {"warmup": 0}},
    "plateau": {
        "optimizer": "momentum",
        "rate": 5e-4,
        "schedule": "plateau",
        "settings": {"factor": 0.5, "patience": 1},
    },
    "adaptive": {"schedule": "adaptive", "settings": {"scale": 30}},
    "a schedule scales the decay": {"optimizer": "adamw", "rate": 0.02, "schedule": "cosine"},
}


def rosenbrock(x, y):
    return (1 - x) ** 2 + 100 * (y - x**2) ** 2


def torch_optimizer(name, groups, settings):
    if "beta1" in settings:
        settings["betas"] = settings.pop("beta1"), settings.pop("beta2")
    if name in ("momentum", "nesterov"):
        settings = {"momentum": 0.9, "nesterov": name == "nesterov"} | settings
    return CLASSES.get(name, optim.SGD)(groups, **settings)


def torch_scheduler(name, optimizer, gamma=0, every=0, half_life=0, warmup=10, **plateau):
    match name:
        case "step":
            return lr_scheduler.StepLR(optimizer, every, gamma)
        case "exponential":
            return lr_scheduler.ExponentialLR(optimizer, gamma)
        case "inverse":
            return lr_scheduler.LambdaLR(optimizer, lambda k: 1 / (1 + k / half_life))
        case "plateau":
            return lr_scheduler.ReduceLROnPlateau(optimizer, eps=0, **plateau)
        case "cosine":
            fall = lr_scheduler.CosineAnnealingLR(optimizer, STEPS - warmup)
            if not warmup:
                return fall
            climb = lr_scheduler.LinearLR(optimizer, 1 / warmup, total_iters=warmup - 1)
            return lr_scheduler.SequentialLR(optimizer, [climb, fall], [warmup])
    return lr_scheduler.LambdaLR(optimizer, lambda k: 1)


def torch_path(optimizer="gd", rate=0, settings=(), schedule=None, clip=None):
    theta = [torch.tensor(value, requires_grad=True) for value in START]
    rates = list(rate.values()) if isinstance(rate, dict) else [rate, rate]
    groups = [{"params": [p], "lr": lr} for p, lr in zip(theta, rates, strict=True)]
    stepper = torch_optimizer(optimizer, groups, {} if schedule else dict(settings))
    scheduler = torch_scheduler(schedule, stepper, **dict(settings))
    yield START
    for _ in range(STEPS):
        stepper.zero_grad()
        loss = rosenbrock(*theta)
        loss.backward()
        if clip:
            torch.nn.utils.clip_grad_norm_(theta, clip)
        if schedule == "adaptive":
            for group, p in zip(stepper.param_groups, theta, strict=True):
                group["lr"] = rate * (1 - math.exp(-abs(p.grad) / settings["scale"]) / 2)
        if schedule == "plateau":
            scheduler.step(loss.item())
        stepper.step()
        if schedule != "plateau":
            scheduler.step()
        yield [p.item() for p in theta]


def lion_path(optimizer, rate, settings=()):
    betas = {name.replace("beta", "b"): value for name, value in dict(settings).items()}
    lion, theta = optax.lion(rate, weight_decay=0, **betas), jax.numpy.array(START)
    state = lion.init(theta)
    yield START
    for _ in range(STEPS):
        move, state = lion.update(jax.grad(lambda p: rosenbrock(*p))(theta), state, theta)
        theta = theta + move
        yield theta.tolist()


if __name__ == "__main__":
    lines = []
    for name, case in CASES.items():
        training = {"rate": 2e-4} | case
        path = (lion_path if case.get("optimizer") == "lion" else torch_path)(**training)
        rounded = [[round(value, 13) for value in point] for point in path]
        lines.append(f'"{name}": {json.dumps({"training": training, "path": rounded})}')
    Path(__file__).with_name("reference.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
