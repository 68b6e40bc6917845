"""The public plots draw the data that they are given, on any axes and with any labels."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

import scenestats as ss

LABELS = ["_forest", r"$\bad{$", 3, *"abcdef"]
RNG = np.random.default_rng(0)
COLUMNS = """length width frequency orientation nx ny speed direction_index red_green_share
blue_yellow_share""".split()  # noqa: SIM905
TABLES = {
    label: pd.DataFrame(RNG.random((36, len(COLUMNS))), columns=COLUMNS).assign(
        r2=[0.9] * 30 + [0.1] * 6, seed=np.arange(36) % 3
    )
    for label in LABELS
}
MODEL = ss.load(Path(__file__).parents[1] / "compatibility/format1/TopographicICA.npz")
TESTS = ss.compare_filters(dict(list(TABLES.items())[:3]), measures="width")


@pytest.mark.parametrize(
    ("name", "columns", "count"),
    [
        ("plot_polar", ["orientation", "frequency"], 30),
        ("plot_nx_ny", ["nx", "ny"], 30),
        ("plot_color_tuning", ["red_green_share", "blue_yellow_share"], 36),
        ("plot_motion_tuning", ["speed", "direction_index"], 36),
    ],
)
def test_scatter_plots_draw_every_group_with_its_label(name, columns, count):
    figure = getattr(ss.plots, name)(TABLES)
    figure.draw_without_rendering()
    (axes,) = figure.axes
    for line, table in zip(axes.lines, TABLES.values(), strict=False):
        assert set(map(tuple, line.get_xydata())) == set(map(tuple, table[columns][:count].values))
    assert len({line.get_color() for line in axes.lines[: len(LABELS)]}) == len(LABELS)
    texts = [text.get_text().replace(r"\$", "$") for text in axes.get_legend().get_texts()]
    assert texts[: len(LABELS)] == list(map(str, LABELS))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("plot_filters", [MODEL]),
        ("plot_polar", [MODEL]),
        ("plot_histograms", [{"a": [MODEL, TABLES[3]]}, "width"]),
        ("plot_nx_ny", [MODEL.basis_]),
        ("plot_map", [MODEL]),
        ("plot_training", [{"a": MODEL}]),
        ("plot_bow_tie", [MODEL, RNG.laplace(size=(40, 40))]),
        ("plot_effects", [TESTS]),
    ],
)
def test_plot_uses_given_axes_and_leaves_global_style(name, arguments):
    before = dict(mpl.rcParams.copy())
    figure, plot = Figure(), getattr(ss.plots, name)
    unused = figure.add_subplot(121)
    axes = figure.add_subplot(122, projection="polar" if name == "plot_polar" else None)
    assert plot(*arguments, ax=axes) is figure
    assert axes.has_data() and not unused.has_data()
    assert plot(*arguments).axes[0].has_data()
    figure.draw_without_rendering()
    assert dict(mpl.rcParams.copy()) == before


def test_histograms_count_every_usable_filter_and_wrap_orientation():
    table = pd.DataFrame({"orientation": [0.01, np.pi - 0.01, np.pi / 2, 1], "r2": [1, 1, 1, 0]})
    figure = ss.plots.plot_histograms(
        table.assign(frequency=[1, 2, 50, 1]), ["orientation", "frequency"]
    )
    orientations, frequencies = ([bar.get_height() for bar in axes.patches] for axes in figure.axes)
    assert (orientations[0], orientations[12]) == pytest.approx((200 / 3, 100 / 3))
    assert sum(frequencies) == pytest.approx(100)


def test_map_shows_units_in_row_order_and_degrees():
    (image,) = ss.plots.plot_map(TABLES[3]).axes[0].images
    np.testing.assert_allclose(image.get_array().ravel(), np.degrees(TABLES[3]["orientation"]))


def test_training_plot_shows_the_curve():
    (line,) = ss.plots.plot_training(MODEL).axes[0].lines
    curve = MODEL.training_curve_
    np.testing.assert_array_equal(line.get_xydata(), curve[curve[:, 0] > 0])


def test_bow_tie_selects_the_dependent_pair():
    responses = RNG.standard_normal((50_000, 4))
    responses[:, [1, 3]] *= RNG.exponential(size=(50_000, 1))
    (axes,) = ss.plots.plot_bow_tie(responses).axes
    assert {axes.get_xlabel(), axes.get_ylabel()} == {"Response 1 (SDs)", "Response 3 (SDs)"}
    widths = axes.images[0].get_array().sum(axis=0)
    assert min(widths[3], widths[-4]) > 3 * widths[15]


def test_colour_filters_keep_their_hue():
    filters = np.ones((2, 4, 4, 3)) * np.array([(2, -2, 0), (0, 0, 5)])[:, None, None]
    pixels = ss.plots.plot_filters(filters, columns=2).axes[0].images[0].get_array()
    assert pixels[0, [0, 5]].tolist() == [[255, 0, 128, 255], [128, 128, 255, 255]]


def test_frames_of_a_filter_share_one_scale_in_strips_and_animations(tmp_path):
    filters = np.ones((1, 4, 5, 5)) * np.array([-2, 0, 1, 2])[:, None, None]
    expected = [0, 128, 191, 255]
    pixels = ss.plots.plot_filters(filters).axes[0].images[0].get_array()
    assert pixels[0, ::6, 0].tolist() == expected
    ss.plots.save_animation(filters, tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as movie:
        frames = ImageSequence.Iterator(movie)
        assert [frame.convert("L").getpixel((0, 0)) for frame in frames] == expected


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("plot_polar", [TABLES], {"ax": Figure().subplots()}, "polar"),
        ("plot_histograms", [TABLES], {"ax": Figure().subplots()}, "9×4 Axes"),
        ("plot_color_tuning", [MODEL], {}, "red_green_share"),
        ("plot_map", [TABLES[3][:10]], {}, "square"),
        ("plot_training", [MODEL.filters_], {}, "no training curve"),
        ("plot_bow_tie", [MODEL], {}, "image"),
        ("plot_bow_tie", [np.ones((99, 2))], {"pair": (0, 1)}, "constant"),
        ("plot_filters", [MODEL], {"view": "weights"}, "view"),
        ("save_animation", [MODEL, "unwritten.gif"], {}, "one frame"),
    ],
)
def test_invalid_arguments_raise_input_error(name, arguments, options, message):
    with pytest.raises(ss.InputError, match=message):
        getattr(ss.plots, name)(*arguments, **options)


def test_overlaid_histograms_share_one_row():
    groups = {"a": pd.DataFrame({"speed": [1.0] * 3 + [3.0]}), "b": pd.DataFrame({"speed": [2.0]})}
    (axes,) = ss.plots.plot_histograms(groups, "speed", overlay=True).axes
    assert [line.get_ydata().max() for line in axes.lines] == [75, 100]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["a", "b"]
