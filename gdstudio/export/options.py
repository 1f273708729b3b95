"""The choices behind an export."""

from collections.abc import Generator
from dataclasses import dataclass, replace

from gdstudio.errors import InputError, check_choice, check_range
from gdstudio.figures.palette import DARK, LIGHT
from gdstudio.figures.plots import OVERVIEW
from gdstudio.figures.scene import Scene

# In inches.
SIZES = {"slide": (10.0, 5.625), "page": (7.0, 5.0), "column": (3.5, 3.2), "square": (6.0, 6.0)}
_TALL_COLUMN = (3.5, 4.8)  # the overview's three plots need more room than one
GROUNDS = ("light", "dark", "transparent")
PACINGS = ("early", "even")
FRAME_RATE = 25  # a GIF's delays are whole hundredths of a second
IMAGES = ("png", "svg", "pdf")
MOVIES = ("gif", "mp4")
KINDS = (*IMAGES, *MOVIES, "csv", "py")

Progress = Generator[float | None, None, None]  # yields the share that is done, where it is known


@dataclass(frozen=True)
class Options:
    figure: str = OVERVIEW
    size: str = ""  # if empty: a slide for the overview, and a page for one plot
    dpi: int | None = None  # if None: 192, or 128 for an animation, which makes a slide 720p
    ground: str = "light"
    bookmarks: bool = False  # a numbered picture for each bookmark
    animate: bool = False  # a PNG then stands for numbered frames
    first: float = 0.0  # an animation's range, in the view's unit
    last: float | None = None
    seconds: float = 8.0
    pacing: str = "early"
    script: str = "numpy"

    def __post_init__(self) -> None:
        check_choice(self.size or "slide", SIZES, "size")
        check_choice(self.ground, GROUNDS, "ground")
        check_choice(self.pacing, PACINGS, "pacing")
        check_choice(self.script, ("numpy", "torch"), "kind of script")
        check_range(self.resolution, 30, 1200, "resolution")
        check_range(self.seconds, 0.2, 600, "length in seconds")
        check_range(self.first, 0, 1e15, "animation's start")
        if self.last is not None and not self.last >= self.first:
            raise InputError("The animation cannot end before it starts.")
        if self.bookmarks and self.animate:
            raise InputError("Bookmarks are exported as .png, .svg or .pdf, not as an animation.")

    @property
    def page(self) -> str:
        return self.size or ("slide" if self.figure == OVERVIEW else "page")

    @property
    def inches(self) -> tuple[float, float]:
        tall = (self.page, self.figure) == ("column", OVERVIEW)
        return _TALL_COLUMN if tall else SIZES[self.page]

    @property
    def resolution(self) -> int:
        return (128 if self.animate else 192) if self.dpi is None else self.dpi

    @property
    def pixels(self) -> tuple[int, int]:
        width, height = (int(inches * self.resolution + 1e-9) for inches in self.inches)
        return width, height

    @property
    def frames(self) -> int:
        return round(self.seconds * FRAME_RATE)

    def grounded(self, scene: Scene) -> Scene:
        return replace(scene, palette=DARK if self.ground == "dark" else LIGHT)
