"""A learning rate: an exact field, and a logarithmic slider marked at the stability limit."""

import math

from gdstudio.gui.docks.form import Form
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import Slider, described
from gdstudio.notation import exact, number, read_number


class RateRows:
    """For the run's one rate, or for that of the parameter called `name`."""

    def __init__(self, form: Form, session: Session, name: str = "") -> None:
        self.session, self.name = session, name
        self.decades = (-5, 1)
        title = f"Rate of {name}" if name else "Learning rate"
        tip = "Each step moves a parameter by this times its gradient."
        if not name:
            tip += " Type auto to have it chosen."
        form.text(title, tip, self._text, self._type)
        self.slider = Slider()
        described(self.slider, f"{title} slider", "Logarithmic. The mark is the stability limit.")
        self.slider.slid.connect(lambda share: form.attempt(self.slider, self._slide, share))
        form.add("", self.slider, self._update)
        form.hint(self._limit_text, self._limit_text)

    @property
    def rate(self) -> float | None:
        rate, result = self.session.training.rate, self.session.result
        if rate == "auto":
            return float(result.rates[0]) if result and math.isfinite(result.rates[0]) else None
        return rate.get(self.name) if isinstance(rate, dict) else rate

    @property
    def limit(self) -> float | None:
        result = self.session.result
        if not (result and result.stability):
            return None
        if not self.name:
            return result.stability.limit
        index = self.session.objective.names.index(self.name)
        return result.stability.limit_of(index, result.rates)

    def _limit_text(self) -> str:
        result, limit = self.session.result, self.limit
        if not (result and result.stability):
            return ""
        return result.stability.describe(limit) if limit else "Another rate is already too high"

    def _text(self) -> str:
        if self.session.training.rate != "auto":
            return exact(self.rate or 0)
        return f"auto ({number(self.rate)})" if self.rate else "auto"

    def _type(self, text: str) -> None:
        if not self.name and (not text or text.lower().startswith("auto")):
            self.session.edit_training("Change the rate", rate="auto")
        else:
            self._set(read_number(text, "learning rate"))

    def _slide(self, share: float) -> None:
        low, high = self.decades
        self._set(float(f"{10 ** (low + share * (high - low)):.3g}"), self.slider.gesture)

    def _set(self, value: float, gesture: object = None) -> None:
        old = self.session.training.rate
        rate = old | {self.name: value} if isinstance(old, dict) else value
        self.session.edit_training("Change the rate", gesture, rate=rate)

    def _update(self) -> None:
        rate, limit = self.rate, self.limit
        if rate is None:
            return
        power = math.log10(rate)
        mark = math.log10(limit) if limit and limit < math.inf else None
        if not self.slider.isSliderDown():
            # The scale hangs on the limit where there is one, and always reaches the rate.
            low, high = (-5, 1) if mark is None else (round(mark) - 3, math.ceil(mark + 0.5))
            self.decades = min(low, math.floor(power)), max(high, math.ceil(power))
        low, high = self.decades
        mark_at = None if mark is None else (mark - low) / (high - low)
        self.slider.display((power - low) / (high - low), mark_at)
