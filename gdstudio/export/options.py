"""The choices behind an export."""

from dataclasses import dataclass, replace

from gdstudio.errors import check_choice, check_range
from gdstudio.figures.palette import DARK, LIGHT
from gdstudio.figures.plots import OVERVIEW
from gdstudio.figures.scene import Scene

# In inches. Type keeps its size in points, so a smaller page has larger type once it is scaled up.
SIZES = {"slide": (10.0, 5.625), "page": (7.0, 5.0), "column": (3.5, 3.2), "square": (6.0, 6.0)}
GROUNDS = ("light", "dark", "transparent")


@dataclass(frozen=True)
class Options:
    figure: str = OVERVIEW
    size: str = ""  # if empty: a slide for the overview, and a page for one plot
    dpi: int = 192
    ground: str = "light"

    def __post_init__(self) -> None:
        check_choice(self.size or "slide", SIZES, "size")
        check_choice(self.ground, GROUNDS, "ground")
        check_range(self.dpi, 30, 1200, "resolution")

    @property
    def page(self) -> str:
        return self.size or ("slide" if self.figure == OVERVIEW else "page")

    @property
    def inches(self) -> tuple[float, float]:
        return SIZES[self.page]

    def grounded(self, scene: Scene) -> Scene:
        return replace(scene, palette=DARK if self.ground == "dark" else LIGHT)
