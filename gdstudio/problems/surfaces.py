"""A gallery of functions to minimize, each with its known minima."""

from dataclasses import dataclass

Point = tuple[float, ...]


@dataclass(frozen=True)
class Classic:
    title: str
    formula: str
    start: Point
    window: tuple[tuple[float, float], ...]  # the range worth looking at, for each parameter
    minima: tuple[Point, ...]  # the lowest ones; none if the surface falls for ever


_SQUARE = ((-5.0, 5.0), (-5.0, 5.0))

GALLERY = {
    "bowl": Classic(
        "Bowl",
        "((x cos(turn) + y sin(turn))² + stretch·(y cos(turn) - x sin(turn))²) / 2",
        (-4.0, 1.5),
        _SQUARE,
        ((0.0, 0.0),),
    ),
    "rosenbrock": Classic(
        "Rosenbrock's valley",
        "(1 - x)² + 100(y - x²)²",
        (-1.5, 2.0),
        ((-2.0, 2.0), (-1.0, 3.0)),
        ((1.0, 1.0),),
    ),
    "himmelblau": Classic(
        "Himmelblau's four minima",
        "(x² + y - 11)² + (x + y² - 7)²",
        (-0.5, -0.5),
        _SQUARE,
        (
            (3.0, 2.0),
            (-2.805118086952745, 3.131312518250573),
            (-3.779310253377747, -3.2831859912861696),
            (3.5844283403304917, -1.8481265269644036),
        ),
    ),
    "beale": Classic(
        "Beale's function",
        "(1.5 - x + x y)² + (2.25 - x + x y²)² + (2.625 - x + x y³)²",
        (1.0, 1.5),
        ((-4.5, 4.5), (-4.5, 4.5)),
        ((3.0, 0.5),),
    ),
    "saddle": Classic(
        "Saddle",
        "x² - y² + y⁴/4",
        (-1.8, 0.001),
        ((-2.2, 2.2), (-2.2, 2.2)),
        ((0.0, 2**0.5), (0.0, -(2**0.5))),
    ),
    "plateau": Classic("Plateau", "1 - exp(-(x² + y²)/2)", (-3.0, 2.0), _SQUARE, ((0.0, 0.0),)),
    "rastrigin": Classic(
        "Rastrigin's egg crate",
        "20 + x² - 10cos(2π x) + y² - 10cos(2π y)",
        (-3.3, 2.7),
        _SQUARE,
        ((0.0, 0.0),),
    ),
    "ackley": Classic(
        "Ackley's funnel",
        "20 - 20exp(-0.2sqrt((x² + y²)/2)) + e - exp((cos(2π x) + cos(2π y))/2)",
        (-3.3, 2.7),
        _SQUARE,
        ((0.0, 0.0),),
    ),
    # Its slope is (x + 2)(x - 0.5)(x - 1.5): a deep minimum at -2 and a shallow one at 1.5.
    "curve": Classic(
        "One-parameter curve", "x⁴/4 - 1.625x² + 1.5x + 6", (-3.2,), ((-3.5, 3.0),), ((-2.0,),)
    ),
}
