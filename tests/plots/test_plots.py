"""What the figures hold, and what matplotlib finally draws."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import plotnine as p9
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgba
from matplotlib.text import Text

import pyroc_stan as pr
from pyroc_stan.present.plots.roc import thin
from tests.fits import fit_of, with_scope

pytestmark = pytest.mark.filterwarnings("error::plotnine.exceptions.PlotnineWarning")

STATUS = np.repeat([0, 1], 100)
Z = np.random.default_rng(0).normal(1.2 * STATUS)
SKEWED = np.exp(2 * Z)
CENSORED = ["<0.5" if x < 0.5 else ">100" if x > 100 else f"{x:.2f}" for x in SKEWED]
GRADES = ["none", "$a$", "mild", "severe"]
MARKERS = {
    "censored": (CENSORED, {"<0.5", ">100", "x (log scale)"}),
    "infinite": (np.where(np.abs(Z) > 2, Z * np.inf, Z), {"∞", "−∞", "x"}),
    "graded": (pd.cut(Z, [-9, 0, 1, 2, 9], labels=GRADES), set(GRADES)),
    "skewed with zeros": (np.where(Z < 0, 0, np.exp(4 * Z).round()), {"0", "x (log scale)"}),
    "heavy tails": (np.sinh(4 * Z), {"0", "x (log scale)"}),
    "huge integers": (2**60 + (20 * Z).astype(int), {"x (by rank)"}),
    "huge range": (np.append(Z[1:], 1e308), {"x (by rank)"}),
    "binary": (1 * (Z > 0.5), {"0", "1", "x"}),
}


def empirical(marker, name="x", status=STATUS, **options):
    return pr.fit(status, pd.Series(marker, name=name), model="empirical", seed=1, **options)


def drawn_text(figure):
    svg = io.BytesIO()
    (figure + p9.theme(svg_usefonts=True)).save(svg, format="svg", verbose=False)
    root = ElementTree.fromstring(svg.getvalue())
    return {node.text for node in root.findall(".//{*}text")}


def visible_lines(axes):
    return [line.get_xydata() for line in axes.lines if to_rgba(line.get_color())[3] > 0]


@pytest.fixture(scope="module")
def fit():
    return pr.fit("status", "ca199", pr.datasets.pancreas(), model="pcn", seed=1)


def test_roc_plot_draws_the_curve_the_steps_and_the_chance_line_in_a_square(fit):
    figure = fit.plot(level=0.8)
    pd.testing.assert_frame_equal(figure.data, fit.curve(level=0.8))
    canvas = figure.draw()
    canvas.draw_without_rendering()
    (axes,) = canvas.axes
    box = axes.get_window_extent()
    assert box.width == pytest.approx(box.height, rel=0.005)
    steps, curve = visible_lines(axes)
    np.testing.assert_allclose(steps, fit.empirical_curve())
    np.testing.assert_allclose(curve, figure.data[["fpr", "tpr"]])
    np.testing.assert_allclose(axes.collections[0].get_segments(), [[[0, 0], [1, 1]]])


def test_a_derived_curve_is_drawn_without_the_sample(fit):
    derived = with_scope(fit, observed=False)
    assert len(visible_lines(derived.plot().draw().axes[0])) == 1
    assert "share" not in derived.plot("placements").data


@pytest.mark.parametrize("band", [True, False])
def test_overlay_keeps_the_order_and_gives_each_auc(fit, band):
    other = empirical(Z)
    figure = pr.plot({"z": fit, "_a": other}, band=band, steps=True)
    assert figure.data["name"].cat.categories.tolist() == ["z", "_a"]
    assert {f"z: AUC {fit.auc():.3f}", f"_a: AUC {other.auc():.3f}"} <= drawn_text(figure)
    assert "n = 100 + 100; empirical curve" in drawn_text(figure)


def test_a_legend_counts_subjects_and_not_their_rows():
    pairs = empirical(Z, subject=np.arange(200) // 2)
    assert {"n = 50 + 50", "n = 100 + 100"} <= drawn_text(pr.plot({"a": pairs, "b": empirical(Z)}))


@pytest.mark.parametrize("name", [r"$\bad{$ <b>", r"=1+\$2 $ & %s"])
def test_users_text_stays_text(name):
    fit = empirical(Z, name, pd.Series(np.where(STATUS, name, "no"), name="s"), positive=name)
    assert f"ROC curve of {name} for s" in drawn_text(fit.plot())
    assert {name, f"Affected: s = {name}, n = 100"} <= drawn_text(fit.plot("distributions"))
    assert any(line.startswith(f"{name}: AUC") for line in drawn_text(pr.plot({name: fit})))


@pytest.mark.parametrize("kind", MARKERS)
def test_awkward_markers_lose_nobody_and_get_a_readable_axis(kind):
    marker, expected = MARKERS[kind]
    fit = empirical(marker)
    figure = fit.plot("distributions")
    np.testing.assert_allclose(figure.data.groupby("group")["share"].sum(), 1)
    assert expected <= drawn_text(figure)
    assert "Sensitivity" in drawn_text(fit.plot("thresholds"))


@pytest.mark.filterwarnings("ignore::pyroc_stan.DataWarning")
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_bars_hold_the_values_between_their_edges(direction):
    bars = empirical(CENSORED, direction=direction).plot("distributions").data
    bars = bars[bars["group"] == "affected"].set_index("label")
    values = SKEWED[STATUS == 1]
    assert bars.loc["<0.5", "share"] == np.mean(values < 0.5)
    assert bars.loc[">100", "share"] == np.mean(values > 100)
    assert bars.loc["<0.5", "right"] < 0.5 < 100 < bars.loc[">100", "left"]
    measured = values[(values >= 0.5) & (values <= 100)].round(2)
    for bar in bars.loc[""].itertuples():
        assert bar.share == np.sum((bar.left <= measured) & (measured < bar.right)) / 100


def test_threshold_plot_holds_the_observed_rates():
    table = empirical(-Z, direction="lower").plot("thresholds").data
    rows = table[table["measure"] == "Sensitivity"]
    expected = [np.mean(-Z[STATUS == 1] <= x) for x in rows["x"]]
    np.testing.assert_allclose(rows["estimate"], expected, atol=1e-12)


def test_placement_bars_are_the_histogram_of_the_placement_values():
    ahead = (Z[STATUS == 0] > Z[STATUS == 1, None]).sum(axis=1)
    expected = np.bincount(np.maximum(ahead - 1, 0) // 10, minlength=10) / 100
    figure = empirical(Z).plot("placements")
    np.testing.assert_allclose(figure.data["share"], expected, atol=1e-12)
    assert "Placement values of x" in drawn_text(figure)


def test_trace_shows_every_draw_and_marks_divergences(fit):
    diverging = np.zeros_like(fit.draws.auc)
    diverging[1, [4, 9]] = 1
    draws = replace(fit.draws, stats={**fit.draws.stats, "diverging": diverging})
    figure = fit_of(fit.sample, fit.method, draws).plot("trace")
    np.testing.assert_array_equal(figure.data.query("quantity == 'auc'")["value"], draws.auc.flat)
    (ticks,) = figure.draw().axes[0].collections
    assert [segment[0, 0] for segment in ticks.get_segments()] == [5, 10]


def test_check_plot_names_its_p_value(fit):
    check = fit.check()
    assert f"Posterior predictive p = {check.p_value:.2g}" in drawn_text(check.plot())


@pytest.mark.parametrize("kind", ["roc", "distributions", "placements", "thresholds"])
def test_a_figure_of_a_large_sample_is_small(kind):
    status = np.repeat([0, 1], 20_000)
    fit = empirical(np.random.default_rng(1).normal(status), status=status, draws=100)
    assert len(fit.plot(kind).data) < 4100


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(0.01, 2))
def test_thinning_moves_a_curve_by_a_thousandth_at_most(seed, evenness):
    steps = np.random.default_rng(seed).dirichlet(np.full(20_000, evenness), 2).T
    curve = pd.DataFrame(np.pad(steps.cumsum(axis=0), ((1, 0), (0, 0))), columns=["fpr", "tpr"])
    kept = thin(curve)
    heights = np.interp(curve.sum(axis=1), kept.sum(axis=1), kept["tpr"])
    assert np.abs(heights - curve["tpr"]).max() <= 0.001


LONG = "WWW Alkaline phosphatase (U/litre) at the first visit, MMM"
FIGURES = {
    "roc": lambda fit: fit.plot(),
    "distributions": lambda fit: fit.plot("distributions"),
    "thresholds": lambda fit: fit.plot("thresholds"),
    "precision": lambda fit: fit.plot("precision_recall", prevalence=0.1),
    "four": lambda fit: pr.plot({LONG + end: fit for end in "abcd"}),
    "decision": lambda fit: pr.plot({LONG: fit, "b": fit}, kind="decision", prevalence=0.1),
}


@pytest.mark.parametrize("kind", FIGURES)
def test_a_figure_is_whole_and_legible_in_a_journal_column(kind):
    canvas = FIGURES[kind](empirical(Z, LONG, draws=200)).draw()
    canvas.draw_without_rendering()
    assert 25.4 * canvas.get_figwidth() == pytest.approx(85)
    shown = [text for text in canvas.findobj(Text) if text.get_visible() and text.get_text()]
    assert min(text.get_fontsize() for text in shown) >= 7
    for text in shown:
        box = text.get_window_extent()
        assert canvas.bbox.contains(*box.min) and canvas.bbox.contains(*box.max), text
    assert 25.4 * canvas.axes[0].bbox.width / canvas.dpi > 55
    assert "n = 100" in (words := " ".join(t.get_text() for t in shown)) or "100 affected" in words


def test_four_curves_differ_in_colour_and_in_line_type(fit):
    (axes,) = pr.plot(dict.fromkeys("abcd", fit)).draw().axes
    assert len({line.get_color() for line in axes.lines}) == 4
    assert len({line.get_linestyle() for line in axes.lines}) == 4


def test_a_decision_curve_draws_the_table(fit):
    figure = fit.plot("decision", prevalence=0.1, risks=[0.3, 0.1])
    expected = fit.net_benefit(0.1, [0.1, 0.3])
    pd.testing.assert_frame_equal(figure.data.drop(columns="name"), expected)
    with pytest.raises(ValueError, match="different prevalences"):
        pr.plot({"a": fit, "b": empirical(Z)}, kind="decision", prevalence="sample")


def test_bad_arguments_are_refused(fit):
    with pytest.raises(ValueError, match="Did you mean 'thresholds'"):
        fit.plot("threshold")
    with pytest.raises(ValueError, match="level does not apply"):
        fit.plot("trace", level=0.9)
    with pytest.raises(ValueError, match="no trace"):
        empirical(Z).plot("trace")
    with pytest.raises(TypeError, match="fits by name"):
        pr.plot([fit])
    with pytest.raises(ValueError, match="name of its own"):
        pr.plot({1: fit, "1": fit})
    with pytest.raises(ValueError, match="28 curves"):
        pr.plot(dict.fromkeys(range(29), fit))
