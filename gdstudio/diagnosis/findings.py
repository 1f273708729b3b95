"""What went wrong with a run, in its own numbers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gdstudio.diagnosis import shortfalls, upsets
from gdstudio.diagnosis.evidence import Evidence, Words
from gdstudio.experiment.study import Study
from gdstudio.notation import counted, number

# A cause comes before its effects: a summed loss, say, before the rate that it makes too high.
FINDINGS: dict[str, Callable[[Evidence], Words]] = {
    "mistake": upsets.mistake,
    "outside-domain": upsets.outside_domain,
    "no-gradient": upsets.no_gradient,
    "overflow": upsets.overflow,
    "summed-loss": upsets.summed_loss,
    "rate-too-high": upsets.rate_too_high,
    "weight-decay": upsets.weight_decay,
    "saddle": shortfalls.saddle,
    "local-minimum": shortfalls.local_minimum,
    "no-minimum": shortfalls.no_minimum,
    "flat-region": shortfalls.flat_region,
    "stopped-early": shortfalls.stopped_early,
    "batch-noise": upsets.batch_noise,
    "jitter": upsets.jitter,
    "rate-too-low": shortfalls.rate_too_low,
    "ill-conditioned": shortfalls.ill_conditioned,
    "too-few-steps": shortfalls.too_few_steps,
    "stuck": shortfalls.stuck,
    "collinear": shortfalls.collinear,
}
_LAST_RESORTS = ("too-few-steps", "stuck")  # said only when nothing before them explains the run


@dataclass(frozen=True)
class Finding:
    code: str
    headline: str
    detail: str

    @property
    def message(self) -> str:
        return f"{self.headline} {self.detail}"


@np.errstate(all="ignore")  # the runs most worth explaining hold infinities
def findings_of(study: Study, index: int) -> list[Finding]:
    """The root cause comes first. A healthy run, or one still being computed, has none."""
    if not study.results[index].verdict:
        return []
    evidence, found = Evidence(study, index), list[Finding]()
    for code, recognise in FINDINGS.items():
        if not (found and code in _LAST_RESORTS) and (words := recognise(evidence)):
            found.append(Finding(code, *words))
    return found


def all_is_well(study: Study, index: int) -> str:
    """One line on a run that has no finding."""
    run, verdict = study.results[index].trajectory, study.results[index].verdict
    loss = f"loss {number(run.loss[-1])} after {counted(run.steps, 'step')}"
    if verdict and verdict.status != "converged":
        return f"Learning well: {loss}."
    if verdict and verdict.first_within_1pct is not None:
        return f"Converged: within 1% of the best loss at step {verdict.first_within_1pct:,}."
    return f"Converged: {loss}."
