"""How the rate changes during a run. Lines may also use `loss`, `steps` and `epoch`: the batch's
loss, the run's step limit, and the number of updates in an epoch."""

from gdstudio.training.rules import Rule, Setting

SCHEDULES = {
    "constant": Rule("Constant"),
    "step": Rule(
        "Step",
        "rate = rate*gamma^floor((t - 1)/every)",
        {
            "gamma": Setting(0.5, "Each drop multiplies the rate by this", high=1),
            "every": Setting(100, "Steps between drops", low=1),
        },
    ),
    "exponential": Rule(
        "Exponential",
        "rate = rate*gamma^(t - 1)",
        {"gamma": Setting(0.999, "Each step multiplies the rate by this", high=1)},
    ),
    "inverse": Rule(
        "1/t",
        "rate = rate/(1 + (t - 1)/half_life)",
        {"half_life": Setting(100, "Steps until the rate has halved", low=1e-9)},
    ),
    "cosine": Rule(
        "Cosine with warm-up",
        """
        progress = (t - 1 - warmup)/max(steps - warmup, 1)
        rate = rate*where(t > warmup, (1 + cos(pi*progress))/2, t/max(warmup, 1))
        """,
        {"warmup": Setting(10, "Steps over which the rate first climbs")},
    ),
    # As ReduceLROnPlateau, fed each epoch's total of batch losses just before its last update.
    "plateau": Rule(
        "Reduce on plateau",
        """
        ends = floor(t/epoch) > floor((t - 1)/epoch)
        total = total + loss
        better = ends*(total < best - 0.0001*abs(best))
        best = where(better, total, best)
        total = where(ends, 0, total)
        waited = where(better, 0, waited + ends)
        share = where(waited > patience, share*factor, share)
        waited = where(waited > patience, 0, waited)
        rate = rate*share
        """,
        {
            "factor": Setting(0.1, "Each drop multiplies the rate by this", high=1),
            "patience": Setting(10, "Epochs without a better loss before a drop"),
        },
        {"total": 0.0, "best": 1e300, "waited": 0.0, "share": 1.0},
    ),
    "adaptive": Rule(
        "Ease off near zero gradient",
        "rate = rate*(1 - exp(-abs(g)/scale)/2)",
        {
            "scale": Setting(
                100, "Below a gradient of this size, the rate eases to half", low=1e-300
            )
        },
    ),
}
