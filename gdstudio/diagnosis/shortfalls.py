"""Findings on runs that come to rest, or run out of steps, short of one best answer."""

import numpy as np

from gdstudio.arrays import lengths
from gdstudio.diagnosis.evidence import Evidence, Words
from gdstudio.diagnosis.upsets import rate_too_high, weight_decay
from gdstudio.notation import counted, number
from gdstudio.problems.models import Linear
from gdstudio.training.optimizers import OPTIMIZERS


def saddle(e: Evidence) -> Words:
    if not e.short or e.objective.convex or e.hessian is None:
        return None
    bends, directions = np.linalg.eigh(e.hessian * np.outer(e.size, e.size))
    moves = 0.05 * e.size * np.vstack([directions.T[:4], np.ones(len(bends)) / len(bends) ** 0.5])
    drops = -e.changes(moves)
    # Close by, the ground falls away far faster than the slope here foretells.
    foretold = 0.05 * np.abs(e.gradient) @ e.size
    least = 1e-7 * e.objective.scale
    if not (drops > 5 * foretold + least).any():
        on_a_ridge = abs(moves[0] @ e.gradient) < 1e-9 * foretold and (drops[:, 0] > least).all()
        words = "It follows the top of a ridge, where no slope leads off to either side."
        return ("It is heading for a saddle.", words) if on_a_ridge else None
    if bends[-1] < 0:
        return f"It is on a maximum, at {e.place(e.centre)}.", "The top is level, so nothing moves."
    return (
        f"It is on a saddle, at {e.place(e.centre)}.",
        "The ground is level there, but falls away in a direction that it has not taken.",
    )


def local_minimum(e: Evidence) -> Words:
    if e.objective.convex or e.objective.quadratic or e.network or e.status == "diverged":
        return None
    bottom = e.bottom
    if bottom is None or flat_region(e) or saddle(e):
        return None
    if e.optimum and bottom - e.best <= min(e.allowed, 1e-3 * e.objective.scale):
        return None
    best = number(e.best)
    lower = f"; a deeper one has {best}" if e.optimum else ", but it falls lower elsewhere"
    return (
        f"It found a local minimum, at {e.place(e.centre)}.",
        f"The loss there is {number(bottom)}{lower}. Descent sees only the slope underfoot.",
    )


def no_minimum(e: Evidence) -> Words:
    if e.optimum or e.network:
        return None
    if e.fit and e.fit.classifies and e.objective.convex:
        return (
            "The classes can be split, so there is no best fit.",
            f"Larger weights always lower the loss, now {number(e.loss[-1])}. They grow for ever.",
        )
    lowest = e.run.loss[np.isfinite(e.run.loss)]
    so_far = f" This run got down to {number(lowest.min())}." if len(lowest) else ""
    return "This loss has no lowest point.", f"There is always lower ground to go to.{so_far}"


def flat_region(e: Evidence) -> Words:
    if not e.short or e.objective.convex or e.objective.quadratic or not e.affordable:
        return None
    if e.hovers or saddle(e) or not e.gap:
        return None
    way = np.abs(e.optimum.point - e.centre) if e.optimum else e.size
    if e.hessian is not None and not e.network:
        idle = np.abs(e.changes(np.diag(e.size / 10))).max(axis=0) < 1e-4 * e.gap
        idle &= way > e.size / 10
        if idle.any() and not idle.all():
            name = e.objective.names[idle.argmax()]
            return (
                f"{name} is on a plateau, at {number(e.centre[idle.argmax()], 3)}.",
                f"Changing it there does almost nothing. The loss stays at {e.standing}.",
            )
    # On a slope that leads there, gradient × distance is at least the gap in loss.
    if not np.abs(e.gradient) @ way < 0.1 * e.gap or e.bottom is not None:
        return None
    slope = number(e.run.gradient_size[-1], 3)
    return "It is on a plateau.", f"The slope is only {slope}, yet the loss is {e.standing}."


def stopped_early(e: Evidence) -> Words:
    if not (e.short and e.run.ending == "tolerance" and e.training.tolerance):
        return None
    return (
        f"The tolerance of {number(e.training.tolerance)} stopped it at step {e.run.steps:,}.",
        f"A small gradient is not a minimum: the loss is {e.standing}.",
    )


def _crawls(e: Evidence) -> bool:
    if not e.short:
        return False
    spoilt = e.training.mistake or e.hovers or rate_too_high(e) or weight_decay(e)
    return len(e.loss) > 1 and not (spoilt or saddle(e) or local_minimum(e))


def rate_too_low(e: Evidence) -> Words:
    if not (e.training.needs_rate and (e.optimum or e.network) and _crawls(e)) or stopped_early(e):
        return None
    steps, standing = len(e.loss) - 1, f"The loss is still {e.standing}."
    moves = lengths(np.diff(e.run.params[e.run.branched :], axis=0))
    slopes = e.run.gradient_size[e.run.branched :]
    if e.training.clip and slopes[-1] > 2 * e.training.clip and e.stability:
        return f"Clipping at {number(e.training.clip)} keeps every step short.", standing
    per_slope = moves / slopes[:-1]
    if e.training.schedule != "constant" and per_slope[e.late].max() < 0.05 * per_slope[:20].max():
        return "The schedule lowered the rate too soon.", standing
    if e.stability:
        # In a valley too narrow for any stable rate, only a rate too low for its walls is to blame.
        low = e.load < (0.25 if e.objective.quadratic else 0.1)
        if low and (e.narrowness < steps or e.load * steps < 2):
            share = f"{number(1 / e.load, 3)} times below the limit"
            limit = f" of {number(e.stability.limit)}" if np.ptp(e.rates) == 0 else ""
            return f"{e.rate} is {share}{limit}.", f"The steps are too short. {standing}"
        if e.objective.quadratic:
            return None
    way = np.abs(e.optimum.point - e.run.params[0]).max() if e.optimum else e.size.max()
    if moves.max() * steps > 3 * way or flat_region(e) or e.load >= 0.1:
        return None
    return (
        f"{e.rate} is too low for the way to go.",
        f"Its steps are at most {number(moves.max(), 3)} long. {standing}",
    )


def ill_conditioned(e: Evidence) -> Words:
    blew_up = e.status == "diverged" and rate_too_high(e)
    hopeless = blew_up and e.narrowness > max(e.training.steps, 1000)  # a lower rate would crawl
    slow = e.short and e.narrowness > 30 and (_crawls(e) or e.narrowness > e.training.steps)
    if not (hopeless or slow) or e.training.mistake:
        return None
    if slow and (saddle(e) or flat_region(e) or local_minimum(e)):
        return None
    cause = "A step that is safe across it only creeps along it."
    if e.fit and isinstance(e.fit.model, Linear) and not e.fit.scaling:
        cause = f"The inputs are not standardized. {cause}"
    return f"The valley is {number(e.narrowness, 3)} times steeper across than along.", cause


def too_few_steps(e: Evidence) -> Words:
    too_soon_to_tell = len(e.loss) < 30
    if not (e.short and e.run.ending == "limit" and (e.status == "unfinished" or too_soon_to_tell)):
        return None
    steps = counted(e.run.steps, "step")
    return f"It needs more than {steps}.", f"The loss has got to {e.standing}."


def stuck(e: Evidence) -> Words:
    if not (e.short or e.status == "diverged"):
        return None
    if e.run.branched and len(e.loss) == 1 and e.run.ending == "overflow":
        return "It branches from a run that has blown up.", "Branch at an earlier step."
    title = OPTIMIZERS[e.training.optimizer].title
    return f"{title} finds no way further down.", f"The loss ends at {e.standing}."


def collinear(e: Evidence) -> Words:
    if not (e.fit and e.optimum) or e.optimum.unique:
        return None
    headline, count = "Some parameters can stand in for each other.", len(e.objective.names)
    if e.fit.rows < count:
        headline = f"{counted(e.fit.rows, 'row')} cannot fix {count} parameters."
    elif column := spare_input(e):
        headline = f"{column} adds nothing to the other inputs."
    return headline, "Many fits are equally good, so the values found mean little one by one."


def spare_input(e: Evidence) -> str | None:
    """The last input that the others, with a constant, add up to."""
    if not (e.fit and e.curvature and isinstance(e.fit.model, Linear) and e.fit.data.inputs[1:]):
        return None
    rows = e.fit.x[:: max(1, e.fit.rows // 5000)]
    rows = np.column_stack([np.ones(len(rows)), rows - rows[0]])
    # Each entry on R's diagonal is the part of a column that those before it cannot give.
    fresh = np.abs(np.linalg.qr(rows).R.diagonal())
    (spare,) = np.nonzero(fresh <= 1e-10 * np.hypot.reduce(rows, axis=0)[: len(fresh)])
    return e.fit.data.inputs[spare[0] - 1] if len(spare) else None
