"""Gradient Descent Studio: watch gradient descent, step through it, and export the plots.

    results = gdstudio.fit([2, 5, 8, 12], [11, 21, 28, 42]).run(lr=[0.01, 0.5])
    results.runs[0].params, results.figure(), results.show()

Each name is imported when it is first used, so that the command line starts quickly.
"""

TYPE_CHECKING = False  # type checkers take it as true, and `typing` need not be imported
if TYPE_CHECKING:
    from gdstudio.api import Results, Run, Setup, fit, lesson, load, surface
    from gdstudio.autograd import Tensor, gradients, hessian, maximum, minimum, stack, where
    from gdstudio.errors import InputError

__all__ = [
    "InputError", "Results", "Run", "Setup", "Tensor", "fit", "gradients", "hessian", "lesson",
    "load", "maximum", "minimum", "stack", "surface", "where",
]  # fmt: skip

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name):
        from importlib import import_module

        for home in ("errors", "autograd", "api") if name in __all__ else ():
            if hasattr(module := import_module(f"gdstudio.{home}"), name):
                return getattr(module, name)
        raise AttributeError(f"module 'gdstudio' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
