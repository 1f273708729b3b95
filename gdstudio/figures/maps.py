from gdstudio.figures.marks import Axis, Figure
from gdstudio.figures.scene import Scene


def map_of_runs(scene: Scene) -> Figure:
    return Figure(Axis("", (0, 1)), Axis("", (0, 1)))
