"""What went wrong with a run, in its own numbers."""

from dataclasses import dataclass

from gdstudio.experiment.study import Study


@dataclass(frozen=True)
class Finding:
    code: str
    headline: str
    detail: str

    @property
    def message(self) -> str:
        return f"{self.headline} {self.detail}"


def findings_of(study: Study, index: int) -> list[Finding]:
    """The root cause comes first. A healthy run, or one still being computed, has none."""
    return []
