"""Laying out one plot or the overview on a page, with its legend and caption."""

from collections.abc import Iterator, Sequence

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Page

from gdstudio.export.drawing import FONT, Panel, sample
from gdstudio.figures.marks import Entry, Mark, Playhead
from gdstudio.figures.placing import LETTER
from gdstudio.figures.plots import columns_of
from gdstudio.figures.scene import Scene
from gdstudio.work import Work


class Sheet:
    """The legend stands outside the axes, so it never covers data."""

    def __init__(self, scene: Scene, name: str, size: tuple[float, float]) -> None:
        self.scene, palette = scene, scene.palette
        self.page = Page(size, dpi=96, facecolor=palette.ground, layout="constrained")
        FigureCanvasAgg(self.page)
        columns = columns_of(name, scene)
        grid = self.page.add_gridspec(
            len(columns[-1]), len(columns), width_ratios=[4, 3][: len(columns)]
        )
        self.panels = [
            Panel(
                self.page.add_subplot(grid[row if len(column) > 1 else slice(None), i]),
                figure,
                palette,
            )
            for i, column in enumerate(columns)
            for row, figure in enumerate(column)
        ]
        keys = [entry for panel in self.panels for entry in panel.figure.key]
        self._legend([*scene.legend, *dict.fromkeys(keys)], size[0] * 96)
        self.caption = self.page.suptitle(
            " ",
            x=0.012,
            ha="left",
            color=palette.ink,
            size=FONT + 1,
            weight="bold",
            parse_math=False,
        )
        for _ in range(2):  # ticks depend on the room, and the room on the ticks
            self.page.get_layout_engine().execute(self.page)  # type: ignore[union-attr]
            for panel in self.panels:
                panel.measure()
        self.page.set_layout_engine("none")

    def reliefs(self) -> Work[list[Sequence[Mark]]]:
        """Each panel's field, as sharp as it gets."""
        reliefs: list[Sequence[Mark]] = []
        for panel in self.panels:
            reliefs.append(())
            field = panel.figure.field
            passes: Iterator[list[Mark] | None] = (
                field.survey(panel.viewport, 1.0) if field else iter(())
            )
            for relief in passes:
                reliefs[-1] = relief or reliefs[-1]
                yield
        return reliefs

    def draw(self, playhead: Playhead) -> Work[Page]:
        reliefs = yield from self.reliefs()
        for panel, relief in zip(self.panels, reliefs, strict=True):
            panel.draw_frame(relief, playhead)
        self.caption.set_text(self.scene.caption(playhead))
        return self.page

    def _legend(self, entries: list[Entry], width: float) -> None:
        if not entries:
            return
        widths = [LETTER * len(entry.text) + 52 for entry in entries]
        across = len(entries) if sum(widths) < width else max(1, int(width / max(widths)))
        legend = self.page.legend(
            [sample(entry) for entry in entries],
            [" "] * len(entries),  # matplotlib would drop a name that starts with an underscore
            loc="outside lower center",
            ncols=across,
            frameon=False,
            fontsize=FONT - 0.5,
            labelcolor=self.scene.palette.ink,
            columnspacing=1.3,
            handletextpad=0.5,
        )
        for text, entry in zip(legend.get_texts(), entries, strict=True):
            text.set(text=entry.text, parse_math=False)
