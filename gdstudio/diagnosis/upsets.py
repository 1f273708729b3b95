"""Findings on runs that are thrown about: each function knows one by its evidence."""

import numpy as np

from gdstudio.diagnosis.evidence import Evidence, Words
from gdstudio.notation import counted, number
from gdstudio.training.mistakes import MISTAKES
from gdstudio.training.optimizers import OPTIMIZERS

_ABOVE = 1 + 1e-9  # of the limit: any closer is right at it
_SIGNATURES = {
    "not-zeroed": "Each step adds every earlier gradient, so the run swings past the minimum.",
    "wrong-sign": "Each step goes up the slope instead of down.",
    "one-by-one": "Later parameters see a gradient from a point that has already moved.",
    "uncorrected": "Both moments start at zero, so the early steps have the wrong length.",
}
_UNDEFINED = {
    "log": "takes the log of zero or less",
    "sqrt": "takes the root of a negative number",
    "power": "raises zero or less to a power that has no value",
    "divide": "divides by zero",
}


def mistake(e: Evidence) -> Words:
    name = e.training.mistake
    return (f"Mistake: {MISTAKES[name].title.lower()}.", _SIGNATURES[name]) if name else None


def outside_domain(e: Evidence) -> Words:
    if not e.fault or e.fault.startswith("overflow"):
        return None
    reason = _UNDEFINED.get(e.fault.split()[-1], "has no value")
    who = f"Step {e.run.steps:,} landed" if e.run.steps else "The start is"
    return f"{who} outside the formula's domain.", f"At {e.place(e.run.params[-1])}, it {reason}."


def no_gradient(e: Evidence) -> Words:
    step = max(0, e.run.steps - (e.run.ending == "overflow"))
    calm = abs(e.run.loss[step]) <= 2 * abs(e.run.loss[0]) + e.objective.scale < np.inf
    if e.status == "converged" or np.isfinite(e.run.gradient_size[step]) or not calm:
        return None
    return (
        f"There is no gradient at {e.place(e.run.params[step])}.",
        "The loss has a sharp tip or an edge there, so no direction is downhill.",
    )


def overflow(e: Evidence) -> Words:
    if e.run.ending != "overflow" or e.run.steps or outside_domain(e):
        return None
    return "The loss overflows at the start.", f"At {e.place(e.run.params[0])} it is beyond 1e308."


def summed_loss(e: Evidence) -> Words:
    rows = e.run.batches.size
    if not (e.fit and e.fit.function.loss.summed and rows > 1 and rate_too_high(e)):
        return None
    if not e.stability or e.load >= e.fit.rows:  # a mean would be over its limit too
        return None
    return (
        f"A sum over {rows:,} rows is {rows:,} times steeper than their mean.",
        "A rate that suits the mean, or fewer rows, overshoots here.",
    )


def rate_too_high(e: Evidence) -> Words:
    first, last = e.run.loss[0], e.loss[-1]
    if not e.training.needs_rate or e.training.mistake == "wrong-sign" or len(e.loss) < 2:
        return None
    fell = not e.optimum and not e.fit and (np.diff(e.loss[:-1]) <= 0).all() and not last > first
    blew_up = e.status == "diverged" and not (no_gradient(e) or (fell and e.load <= 1))
    worse = e.short and e.typical > first + e.rounding and not weight_decay(e)
    smooth = bool(e.stability) and not e.run.batches.random and e.load > 0.9
    wild = e.short and e.hovers and (smooth or e.gap > 0.1 * e.objective.scale)
    if not (blew_up or ((worse or wild) and not e.training.mistake)):
        return None

    headline, exact = _against_the_limit(e), e.stability and e.stability.kind == "exact"
    if exact and e.training.optimizer == "gd" and e.load > _ABOVE:
        growth = 2 * e.load - 1  # each step multiplies the error by 1 − rate × curvature
        percent = number(round(100 * (growth - 1), 0 if growth > 1.01 else 9), 3)
        further = f"{percent}%" if growth < 2 else f"{number(growth, 3)} times"
        return headline, f"Each step crosses the valley and lands {further} further out."
    if e.run.ending == "overflow":
        lost = f"at step {e.run.steps:,} the loss has no value"
        return headline, f"The steps overshoot, until {lost}."
    if wild and not last > 2 * first:
        return headline, f"The run bounces from wall to wall at a loss of {e.standing}."
    return headline, f"The steps overshoot: the loss went from {number(first)} to {number(last)}."


def _against_the_limit(e: Evidence) -> str:
    if e.stability and e.load >= 1 and (e.optimum or e.objective.quadratic):
        whose = "this bowl's" if e.objective.quadratic else "the minimum's"
        if np.ptp(e.rates):
            return f"Together, the rates are {number(e.load, 3)} times {whose} limit."
        side = "above" if e.load > _ABOVE else "right at"
        return f"{e.rate} is {side} {whose} limit of {number(e.stability.limit)}."
    if e.stability and e.stability.kind == "exact" and e.load > 0.9:
        return f"{e.rate} is only just under the limit of {number(e.stability.limit)}."
    return f"{e.rate} is too high {'for these batches' if e.run.batches.random else 'here'}."


def weight_decay(e: Evidence) -> Words:
    decay = e.training.values.get("weight_decay", 0.0)
    if not (decay and e.short and e.affordable) or e.network:
        return None
    outwards, pull = -e.gradient @ e.centre, decay * e.centre @ e.centre
    if e.training.optimizer == "adamw":  # its steps are at most the rate, against rate × decay × θ
        far = e.optimum and decay * np.abs(e.optimum.point).max() > 1
        held = far or (e.status == "stalled" and not e.hovers and outwards > 0)
    else:
        held = abs(outwards - pull) < 0.2 * pull and not e.hovers
    if not held:
        return None
    return (
        f"Weight decay of {number(decay)} holds it off the minimum.",
        f"It pulls every parameter towards zero. The loss is {e.standing}.",
    )


def batch_noise(e: Evidence) -> Words:
    batches = e.run.batches
    if not batches.random or e.training.mistake:
        return None
    source = f"batches of {counted(batches.size, 'row')}" if batches.size else "the gradient"
    if e.status == "diverged" and 0 < e.load < 1 and e.objective.quadratic:
        return (
            f"Noise from {source} threw it out.",
            "The rate is stable on all the rows, but some batches have a far steeper bowl.",
        )
    misled = e.status == "stalled" and e.short and not e.training.needs_rate  # it fits each batch
    if not (misled or ((e.short or e.gap > 2 * e.allowed) and e.hovers)):
        return None
    return f"Noise from {source} keeps it from settling.", f"The loss hovers at {e.standing}."


def jitter(e: Evidence) -> Words:
    if not (e.short and e.training.needs_rate and e.hovers) or e.run.batches.random:
        return None
    if rate_too_high(e) or e.training.mistake or (e.stability and e.stability.kind == "exact"):
        return None
    optimizer = OPTIMIZERS[e.training.optimizer]
    headline = f"{optimizer.title}'s steps stay long near the minimum."
    if optimizer.bound:
        headline = "The slope stays steep right up to the minimum."
    return headline, f"Unless the rate falls, it jitters at a loss of {e.standing}."
