from gdstudio.figures.marks import Axis, Figure
from gdstudio.figures.scene import Scene


def solid(scene: Scene) -> Figure:
    return Figure(Axis("", (0, 1)), Axis("", (0, 1)))
