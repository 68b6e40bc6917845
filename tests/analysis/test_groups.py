"""``compare_filters`` against SciPy and statsmodels, and its error rate and power."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multivariate import test_mvmean_2indep as run_pooled_hotelling_test

import scenestats as ss
from scenestats.analysis.hypothesis_tests import run_hotelling_test

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")


def sample_runs(rng, run_count=5, filter_count=100, width=2.0, orientation=0.0, harmonic=2):
    def sample_table():
        angles = rng.vonmises(harmonic * orientation, 2, filter_count) / harmonic
        angles += 2 * np.pi / harmonic * rng.integers(harmonic, size=filter_count)
        values = rng.normal((3, width, 1.5), 0.3, (filter_count, 3))
        table = pd.DataFrame(values, columns=["length", "width", "frequency"])
        return table.assign(orientation=angles % np.pi, r2=0.9)

    return [sample_table() for _ in range(run_count)]


def test_linear_measures_match_scipy_on_run_means_with_any_labels():
    rng = np.random.default_rng(0)
    groups = {
        "a": sample_runs(rng, 3),
        7: sample_runs(rng, 4, 30),
        ("b", 1): sample_runs(rng, width=2.3),
    }
    tests = ss.compare_filters(groups, measures=["width", "length"])
    assert len(tests) == 6
    for test in tests.itertuples():
        means = ([run[test.measure].mean() for run in groups[g]] for g in (test.first, test.second))
        expected = stats.ttest_ind(*means, equal_var=False)
        assert test.p_corrected == pytest.approx(min(6 * expected.pvalue, 1))
        interval = np.array([test.low, test.high]) * test.difference / test.effect
        assert interval == pytest.approx(expected.confidence_interval())
        is_planted = test.measure == "width" and test.second == ("b", 1)
        assert test.differs == is_planted
        assert test.effect == pytest.approx(-1 * is_planted, abs=0.25)


def test_orientation_is_circular():
    rng = np.random.default_rng(0)
    groups = {"a": sample_runs(rng, orientation=0.15), "b": sample_runs(rng, orientation=-0.15)}
    tests = ss.compare_filters(groups, measures="orientation").iloc[0]
    assert tests["differs"] and tests["difference"] == pytest.approx(0.3, abs=0.06)
    assert tests["second_mean"] == pytest.approx(np.pi - 0.15, abs=0.05)
    rotated = {
        label: [run.assign(orientation=(run["orientation"] + 1) % np.pi) for run in runs]
        for label, runs in groups.items()
    }
    invariants = ["difference", "effect", "low", "high", "p"]
    actual = ss.compare_filters(rotated, measures="orientation").iloc[0]
    assert list(actual[invariants]) == pytest.approx(list(tests[invariants]), rel=1e-3)


def test_cardinal_and_oblique_filters_differ_in_their_axes_only():
    rng = np.random.default_rng(0)
    groups = {angle: sample_runs(rng, orientation=angle, harmonic=4) for angle in (0, np.pi / 4)}
    tests = ss.compare_filters(groups)
    assert list(tests["measure"][tests["differs"]]) == ["orientation_axes"]


def test_hotelling_test_equals_the_pooled_test_for_equal_covariances():
    first = np.random.default_rng(0).normal(size=(6, 2))
    expected = run_pooled_hotelling_test(first, first + 0.8).pvalue
    assert run_hotelling_test(first, first + 0.8, alpha=0.05)["p"] == pytest.approx(expected)


@pytest.mark.parametrize(("counts", "scale"), [((3, 3), 1), ((5, 5), 4), ((4, 10), 4)])
def test_hotelling_error_rate_with_unequal_variances(counts, scale):
    rng = np.random.default_rng(0)
    samples = (
        (rng.normal(0, scale, (counts[0], 2)), rng.normal(size=(counts[1], 2))) for _ in range(300)
    )
    rejections = sum(run_hotelling_test(*pair, alpha=0.05)["p"] < 0.05 for pair in samples)
    assert stats.binomtest(rejections, 300, 0.05, alternative="greater").pvalue > 0.01


def test_halves_of_one_set_differ_at_the_stated_rate_only_if_images_are_split():
    """An image is its mean filter width; a run's filters scatter about its images' mean."""
    rng = np.random.default_rng(0)

    def is_different(halves, split):
        groups = {
            index: [sample_runs(rng, 1, width=np.mean(part))[0] for part in split(half)]
            for index, half in enumerate(halves)
        }
        return ss.compare_filters(groups, measures="width")["differs"].item()

    trials = rng.normal(2, 0.4, (100, 2, 20))
    assert (
        sum(
            is_different(halves, lambda half: ss.split_images(half.tolist(), 4))
            for halves in trials
        )
        <= 10
    )
    assert sum(is_different(halves, lambda half: [half] * 4) for halves in trials[:20]) >= 8


def create_texture(rng, angle):
    """Occluding squares of random size and intensity, all rotated by ``angle``."""
    image = np.zeros((72, 72))
    rows, columns = np.indices(image.shape)
    for _ in range(120):
        offsets = (columns + 1j * rows - rng.uniform(0, 72, 2) @ (1, 1j)) * np.exp(-1j * angle)
        distances = np.maximum(np.abs(offsets.real), np.abs(offsets.imag))
        image += (rng.random() - image) * np.clip(rng.uniform(4, 12) - distances, 0, 1)
    return image + rng.normal(0, 0.02, image.shape)


def fit_runs(parts):
    options = {"filter_size": 6, "n_samples": 3000, "max_steps": 20}
    return [ss.FastICA(**options, random_state=seed).fit(part) for seed, part in enumerate(parts)]


def test_planted_rotation_is_found_from_images_and_halves_do_not_differ():
    rng = np.random.default_rng(0)
    sets = [[create_texture(rng, angle) for _ in range(10)] for angle in (0, 0, np.pi / 4)]
    groups = {
        name: fit_runs(ss.split_images(images, 5)) for name, images in zip("abc", sets, strict=True)
    }
    tests = ss.compare_filters(groups)
    assert not tests.query("second == 'b'")["differs"].any()
    planted = tests.query("second == 'c' and measure == 'orientation_axes'")
    assert list(planted["conclusion"]) == ["differs"] * 2
    np.testing.assert_allclose(planted["difference"].abs(), np.pi / 4, atol=0.1)
    assert planted["effect"].min() > 1
    shared = {"a": fit_runs([sets[0]] * 4), "c": groups["c"]}
    conclusion = ss.compare_filters(shared, measures="orientation_axes")["conclusion"].item()
    assert "only for these particular images" in conclusion


def test_one_run_gives_effects_and_a_message_but_no_test(caplog):
    rng = np.random.default_rng(0)
    tests = ss.compare_filters({"a": sample_runs(rng, 1, width=3), "b": sample_runs(rng)})
    assert tests["p"].isna().all() and not tests[["differs", "equivalent"]].any(axis=None)
    assert tests["effect"][1] > 3
    assert tests["conclusion"].str.contains("'a' has 1 usable run.*these fits only").all()
    assert "these fits only" in caplog.text


def test_equivalence_exclusions_and_tables_with_a_seed_column():
    rng = np.random.default_rng(0)
    runs = sample_runs(rng, 20)
    outliers = [run.assign(width=99, r2=0.5) for run in runs]
    table = pd.concat(run.assign(seed=index % 20) for index, run in enumerate(runs + outliers))
    tests = ss.compare_filters(
        {"a": table, "b": sample_runs(rng, 20), "c": outliers}, measures="width"
    )
    assert list(tests["first_runs"]) == [20] * 3 and tests["conclusion"][0] == "equivalent"
    assert "'c' has no usable filter" in tests["conclusion"][1]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda runs: {"a": runs}, {}, "two or more"),
        (lambda runs: {"a": runs, "b": []}, {}, "'b' is empty"),
        (lambda runs: {"a": runs, "b": runs * 2}, {}, "'b' has identical runs"),
        (lambda runs: {"a": runs, "b": [ss.MRF()]}, {}, "fit"),
        (lambda runs: {"a": runs, "b": runs}, {"measures": ["widht"]}, "'widht'"),
        (lambda runs: {"a": runs, "b": runs}, {"pairs": [("a", "c")]}, "pairs"),
        (lambda runs: {"a": runs, "b": runs}, {"alpha": 5}, "alpha"),
    ],
)
def test_invalid_groups_raise_input_error(change, options, message):
    with pytest.raises(ss.InputError, match=message):
        ss.compare_filters(change(sample_runs(np.random.default_rng(0))), **options)


def test_split_images_is_a_seeded_partition():
    parts = ss.split_images(range(11), 3)
    assert sorted(map(len, parts)) == [3, 4, 4] and sorted(np.concatenate(parts)) == list(range(11))
    assert parts == ss.split_images(range(11), 3) != ss.split_images(range(11), 3, random_state=1)
    with pytest.raises(ss.InputError, match="11 images cannot be split between 12"):
        ss.split_images(range(11), 12)
