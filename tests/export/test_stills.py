import re
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text
from PIL import Image

from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Bookmark
from gdstudio.experiment.view import View
from gdstudio.export import lettering
from gdstudio.export.bookmarks import deck_of
from gdstudio.export.options import SIZES, Options
from gdstudio.export.sheet import Sheet, Slide
from gdstudio.export.writing import export
from gdstudio.figures import marks
from gdstudio.figures.scale import Scale
from gdstudio.work import complete

SVG = "{http://www.w3.org/2000/svg}"
ODD = ("$a_1$ <b>&", "_hidden", "=1+1", r"@x \frac $", "学习率")
LONG = tuple(f"a very long name for a run, which goes on and on, number {i}" for i in range(20))
MARKS = (Bookmark(1, "First $step$", run=0), Bookmark(30, "Further on " * 20, run=1))


def texts(path):
    return [element.text for element in ElementTree.parse(path).iter(f"{SVG}text")]


def drawn(scene, options):
    sheet = Sheet.of(scene, options)
    complete(sheet.draw())
    return sheet


@pytest.mark.parametrize("size", SIZES)
def test_long_names_and_twenty_runs_stay_on_the_page_and_off_the_plots(rides, size):
    scene = rides(LONG, ("distance " * 9, "duration " * 9), 20, title="A long title " * 12)
    sheet = Sheet.of(scene, Options(size=size, dpi=96))
    with lettering.house_style():
        sheet.page.add_artist(sheet.caption(None))
        sheet.canvas.draw()
        written = [t for t in sheet.page.findobj(Text) if t.get_text() and t.get_visible()]
        boxes = [(t.get_text(), t.get_window_extent().padded(-1.5)) for t in written]
    assert sum(bool(re.search(r"…\D*\d+$", text)) for text, _ in boxes) >= 20
    for text, box in boxes:
        assert sheet.page.bbox.count_contains(box.corners()) == 4, text
        assert not any(box.overlaps(axes.bbox) for axes in sheet.page.axes), text
    assert not [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]
    assert min(min(axes.bbox.size) for axes in sheet.page.axes) > 48  # half an inch


def test_a_legend_says_how_many_names_it_had_no_room_for(rides, write):
    names = tuple(f"optimizer {i}" for i in range(40))
    found = texts(write("a.svg", rides(names, steps=2), "gradient", "column"))
    assert f"and {40 - len(set(found) & set(names))} more" in found


def test_a_legend_names_only_the_runs_that_are_drawn(rides, write):
    assert {"slow", "wild"} & set(texts(write("a.svg", rides(), "residuals"))) == {"slow"}


def test_names_stay_text_in_an_svg(rides, write):
    found = texts(write("a.svg", rides(ODD, ("$x$", "<y>\x00"), title="$5 & $6"), "fit"))
    assert {*ODD, "$x$", "<y>", "$5 & $6: step 100 of 100"} <= set(found)


def test_only_the_shading_of_a_drawing_is_pixels(rides, write):
    tree = ElementTree.parse(svg := write("a.svg", rides(), "landscape", dpi=40))
    assert len(list(tree.iter(f"{SVG}image"))) == 1
    assert any("stroke: #009e73" in path.get("style", "") for path in tree.iter(f"{SVG}path"))
    assert {"1,000", "start"} <= set(texts(svg))  # the first labels a contour

    pdf = write("a.pdf", rides(ODD), "loss").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/Subtype /Image" not in pdf
    assert b" TJ" in zlib.decompress(pdf.split(b"stream\n")[1])


def test_a_letter_that_our_font_lacks_comes_from_one_that_has_it():
    letter = "\N{MATHEMATICAL BOLD CAPITAL A}"  # matplotlib brings STIX
    ours, other, *_ = lettering.font(f"x{letter}", 10).get_family()
    has = [bool(get_font(findfont(name)).get_char_index(ord(letter))) for name in (ours, other)]
    assert has == [False, True] and "Last Resort" not in other


@settings(max_examples=25)
@given(st.text("aW i$.é", max_size=80), st.floats(40, 400))
def test_wrapped_text_fits_and_loses_nothing_unmarked(text, room):
    lines = lettering.wrapped(text, room, 3)
    assert len(lines) <= 3 and all(lettering.width_of(line) <= room for line in lines)
    assert "…" in "".join(lines) or "".join(lines).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("ground", "corner"), [("light", "ffffffff"), ("dark", "181c24ff"), ("transparent", "00")]
)
def test_a_picture_has_its_ground_and_size(rides, write, ground, corner):
    with Image.open(write("a.png", rides(), "loss", "column", 100, ground)) as image:
        assert image.size == (350, 320)
        assert bytes(image.getpixel((0, 0))).hex().endswith(corner)


def test_the_ball_is_where_one_step_of_descent_leads(rides):
    sheet = drawn(rides(view=View(playhead=1)), Options("landscape", "column"))
    sheet.canvas.draw()
    # From zero, the step is the rate times 2·mean(xy) for w, and times 2·mean(y) for b.
    x, y = sheet.page.axes[0].transData.transform((0.02 * 427.5, 0.02 * 51))
    pixels = np.asarray(sheet.canvas.buffer_rgba())
    assert bytes(pixels[len(pixels) - int(y), int(x)]).hex() == "009e73ff"


def test_an_image_is_not_warped_by_a_logarithmic_axis(rides):
    halves = np.array([[[255, 0, 0, 255], [0, 0, 255, 255]]], np.uint8)
    image = marks.Image(halves, ((1, 100), (0, 1)), smooth=False)
    figure = marks.Figure(marks.Axis("", (1, 100), Scale(True)), marks.Axis("", (0, 1)))
    sheet = Sheet([Slide(rides(), [[replace(figure, marks=[image])]])], Options("map", "column"))
    complete(sheet.draw()).canvas.draw()
    x, y = sheet.page.axes[0].transData.transform([(9, 0.5), (11, 0.5)]).astype(int).T
    assert np.asarray(sheet.canvas.buffer_rgba())[-y, x].tolist() == halves[0].tolist()


@pytest.mark.parametrize("figure", ["3d", "map", "gradient", "parameters"])
def test_the_other_plots_export_for_runs_of_no_steps(rides, write, figure):
    expected = "Gradient descent, 0 steps" if figure == "map" else "Step 0 of 0"
    assert expected in texts(write("a.svg", rides(steps=0), figure, "column", 40))


def test_matplotlibs_settings_neither_change_a_file_nor_are_changed(rides, write, tmp_path):
    plain = write("plain.svg", rides(), "loss").read_bytes()
    theirs = {"text.usetex": True, "axes.grid": True, "savefig.bbox": "tight", "font.size": 30}
    with matplotlib.rc_context(theirs), ThreadPoolExecutor(2) as pool:
        for _ in export(tmp_path / "a.svg", rides(), Options("loss")):
            assert {key: matplotlib.rcParams[key] for key in theirs} == theirs
        files = [tmp_path / "a.svg", *pool.map(lambda n: write(f"{n}.svg", rides(), "loss"), "bc")]
        assert {key: matplotlib.rcParams[key] for key in theirs} == theirs
    assert [file.read_bytes() == plain for file in files] == [True] * 3


def test_each_bookmark_is_a_numbered_picture_with_its_text(rides, write, tmp_path):
    write("talk.svg", rides(bookmarks=MARKS), "loss", bookmarks=True)
    first, second = sorted(tmp_path.iterdir())
    assert (first.name, second.name) == ("talk-1.svg", "talk-2.svg")
    assert {"First $step$", "Step 1 of 100"} <= set(texts(first))
    assert "Step 30 of 100" in texts(second) and " ".join(texts(second)).count("Further") == 20


@pytest.mark.parametrize("figure", ["overview", "parameters"])
def test_bookmarks_on_different_runs_share_their_axes(rides, figure):
    scene = rides(steps=40, model="poly:2", bookmarks=MARKS, view=View(plane="path"))
    deck = complete(deck_of(scene, options := Options(figure)))
    first, second = (
        [(a.bbox.bounds, a.get_xlim(), a.get_ylim()) for a in Sheet(deck, options, i).page.axes]
        for i in (0, 1)
    )
    assert first == second
    assert [slide.scene.selected.name for slide in deck] == ["slow", "wild"]
    np.testing.assert_array_equal(*(slide.scene.plane.basis for slide in deck))


def test_there_must_be_bookmarks_to_export_them(rides, write):
    with pytest.raises(InputError, match="no bookmarks"):
        write("a.png", rides(), bookmarks=True)


@pytest.mark.parametrize(("figure", "caption"), [("map", "Rides"), ("loss", "Rides: step 5 of 5")])
def test_a_caption_names_the_step_only_where_the_plot_depends_on_it(rides, figure, caption):
    sheet = Sheet.of(rides(steps=5, title="Rides"), Options(figure))
    assert sheet.caption(None).get_text() == caption
