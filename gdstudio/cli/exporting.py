"""The options that write plots and tables. Plotting is imported only when one is used."""

from argparse import Action, ArgumentParser, HelpFormatter, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gdstudio.cli.progress import watched
from gdstudio.errors import InputError, check_range
from gdstudio.experiment.study import Study
from gdstudio.experiment.view import View
from gdstudio.notation import read_number, read_whole

if TYPE_CHECKING:
    from gdstudio.export.options import Options


class _Help(HelpFormatter):
    """Lists the choices from the tables of plotting, which only --help has to wait for."""

    def add_argument(self, action: Action) -> None:
        from gdstudio.export.options import KINDS, SIZES
        from gdstudio.export.tables import TABLES
        from gdstudio.figures.plots import OVERVIEW, PLOTS

        action.help = {
            "export": f"by its ending: .{' .'.join(KINDS)}",
            "figure": f"{', '.join([OVERVIEW, *PLOTS])}; for .csv: {', '.join(TABLES)}",
            "size": ", ".join(SIZES),
        }.get(action.dest, action.help)
        super().add_argument(action)


def add_exports(parser: ArgumentParser, figure: str = "overview") -> None:
    parser.formatter_class = _Help
    add = parser.add_argument_group("exports").add_argument
    add("--export", metavar="FILE", type=Path, action="append", default=[])
    add("--figure", metavar="NAME", default=figure)
    add("--frame", metavar="N", help="the step or epoch to draw (default: the last)")
    add("--count", choices=("step", "epoch", "evaluation"), help="what the loss plot counts")
    add("--shading", choices=("log", "linear", "relative"), help="the landscape's scale")
    add("--plane", metavar="A,B", help="two parameters to slice along, or: path")
    add("--size", metavar="NAME", default="")
    add("--dpi", metavar="N", help="pixels to the inch (default: 192; for animations 128)")
    add("--ground", metavar="NAME", default="light", help="light (default), dark or transparent")
    add("--bookmarks", action="store_true", help="a numbered picture for each bookmark")
    add("--script", metavar="NAME", default="numpy", help="for .py: numpy (default) or torch")

    add = parser.add_argument_group("animations").add_argument
    add("--animate", action="store_true", help="write a .png as numbered frames")
    add("--from", metavar="N", dest="first", default="0", help="the step or epoch to start at")
    add("--to", metavar="N", dest="last", help="the step or epoch to end at (default: the last)")
    add("--seconds", metavar="S", default="8", help="length, at 25 frames a second (default: 8)")
    add("--pacing", metavar="NAME", default="early", help="early (default) lingers there; or even")


def check_exports(args: Namespace) -> None:
    """Refuse what cannot be written, before anything is computed."""
    if (args.bookmarks or args.animate) and not args.export:
        raise InputError("Say where the pictures go, as in: --export plot.png")
    for path in args.export:
        from gdstudio.export.writing import check_export

        check_export(path, _options(args))
        read = (args.file, args.data, args.test, getattr(args, "compare", None))
        if path.resolve() in [given.resolve() for given in read if given]:
            raise InputError(f"Cannot export to {path}: that would replace the file being read.")


def write_exports(args: Namespace, study: Study, view: View) -> None:
    for path in args.export:
        from gdstudio.export.writing import export
        from gdstudio.figures.scene import Scene

        watched(export(path, Scene(study, view), _options(args)))


def _options(args: Namespace) -> "Options":
    from gdstudio.export.options import Options

    return Options(
        args.figure,
        args.size,
        None if args.dpi is None else read_whole(args.dpi, "resolution"),
        args.ground,
        bookmarks=args.bookmarks,
        animate=args.animate,
        first=read_number(args.first, "animation's start"),
        last=None if args.last is None else read_number(args.last, "animation's end"),
        seconds=read_number(args.seconds, "length in seconds"),
        pacing=args.pacing,
        script=args.script,
    )


def view_of(args: Namespace, view: View, names: tuple[str, ...]) -> View:
    frame = None if args.frame is None else read_number(args.frame, "frame")
    check_range(frame or 0, 0, 1e15, "frame")
    view = replace(
        view,
        playhead=frame,
        concealed=False,
        unit=args.count or view.unit,
        shading=args.shading or view.shading,
    )
    if args.plane is None:
        return view
    pair = tuple(name.strip() for name in args.plane.split(","))
    if args.plane != "path" and (len(pair) != 2 or len(set(pair) & set(names)) != 2):
        raise InputError(f"The plane must be path, or two of the parameters, not '{args.plane}'.")
    return replace(view, plane="path" if args.plane == "path" else pair)
