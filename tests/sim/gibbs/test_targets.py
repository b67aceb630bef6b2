from math import exp, inf, nan, sin, sqrt

import numpy as np
import pytest
from matplotlib.path import Path
from scipy import integrate, stats

import mcviz
from mcviz import InputError
from mcviz.sim.gibbs import SPEC
from mcviz.sim.gibbs.analysis import analysis
from mcviz.sim.gibbs.samplers import LABELS
from mcviz.sim.gibbs.settings import target
from tests.exactness import SIGMAS, assert_mean
from tests.sim.gibbs.laws import FROM_UNIFORM, exact_draws

NORMAL = "-(x^2 - 1.4*x*y + y^2)/(2*0.51)"
HALF = sqrt(0.5)


def named(name):
    return target(SPEC.resolve({"target": name}))


def typed(text):
    return target(SPEC.resolve({"log_density": text}))


def assert_moments(found, expected):
    for (mean, sd), (true_mean, true_sd) in zip(found, expected, strict=True):
        assert mean == pytest.approx(true_mean, rel=1e-15, abs=1e-5 * (1 if true_sd == inf else true_sd), nan_ok=True)
        assert sd == pytest.approx(true_sd, rel=1e-5, abs=0)


@pytest.mark.parametrize("name", list(FROM_UNIFORM)[1:])
def test_closed_forms_agree_with_quadrature(name):
    assert_moments(analysis(named(name).formula).moments, named(name).moments())


@pytest.mark.parametrize("name", FROM_UNIFORM)
def test_contours_enclose_what_they_state(name):
    draws = exact_draws(name, 20_000)
    contours = named(name).contours()
    assert [contour.probability for contour in contours] == [0.5, 0.9, 0.99]
    for share, x, y in contours:
        loops = [loop[~np.isnan(loop[:, 0])] for loop in np.split(np.c_[x, y], np.flatnonzero(np.isnan(x)))]
        inside = sum(Path(loop).contains_points(draws) for loop in loops) % 2
        assert abs(inside.mean() - share) < SIGMAS * sqrt(share * (1 - share) / len(draws))


@pytest.mark.parametrize("name", FROM_UNIFORM)
def test_marginals_match_exact_draws(name):
    for law, draws in zip(named(name).laws(), exact_draws(name, 100_000).T, strict=True):
        below = integrate.cumulative_trapezoid(law.p, law.x, initial=0) + (draws < law.x[0]).mean()
        assert below[-1] > 0.98
        # 2.5/√n is Kolmogorov's bound at one in 100,000.
        assert abs(np.sort(draws).searchsorted(law.x) / len(draws) - below).max() < 2.5 / sqrt(len(draws))


def test_a_typed_normal_agrees_with_the_built_in_one():
    ours = typed(NORMAL)
    assert_moments(ours.moments(), [(0, 1), (0, 1)])
    assert ours.laws()[0].p == pytest.approx(stats.norm.pdf(ours.laws()[0].x), rel=1e-5)
    for found, exact in zip(ours.contours(), named("normal").contours(), strict=True):
        assert found.x.max() == pytest.approx(exact.x.max(), rel=0.01)
    # Tempering's reference comes from the quadrature for one, and from the known sds for the other.
    for method in (name for name in LABELS if name not in ("gibbs", "tempering")):
        runs = [
            mcviz.Run("gibbs", sampler=method, scale=0.5, stretch=1, adapt=0, **p)
            for p in ({}, {"log_density": NORMAL})
        ]
        for run in runs:
            run.advance(300)
        assert runs[1].params.target == "custom"
        assert runs[1].trace.array == pytest.approx(runs[0].trace.array, abs=1e-9)


def test_the_example_agrees_with_scipy():
    total, first, second = (
        integrate.quad(lambda x, k=k: x**k * exp(sin(3 * x) - x * x / 2), -12, 12)[0] for k in range(3)
    )
    expected = [(first / total, sqrt(second / total - (first / total) ** 2)), (0, 1)]
    assert_moments(named("custom").moments(), expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("log(x^2 + y^2 < 1)", [(0, 0.5), (0, 0.5)]),
        ("log(0 < y < x < 1)", [(2 / 3, sqrt(1 / 18)), (1 / 3, sqrt(1 / 18))]),
        ("-0.5*log(x) - x + log(y) - y", [(0.5, HALF), (2, sqrt(2))]),
        ("log(abs(x - 1000.5) < 0.01) - y^2", [(1000.5, 0.01 / sqrt(3)), (0, HALF)]),
        ("-x^2/2 + log(abs(y - x) < 0.1)", [(0, 1), (0, sqrt(1 + 0.01 / 3))]),
        ("-x^2/2 + log(abs(y - 2*x) < 0.03)", [(0, 1), (0, sqrt(4.0003))]),
        ("-x + log(x > 0) + log(abs(y - x) < 0.5)", [(1, 1), (1, sqrt(13 / 12))]),
        ("-(x - 1e9)^2/2 - (y + 123456*7)^2/2e-6", [(1e9, 1), (-864192, 0.001)]),
        ("-(x + 1e10)^2/2 + log(abs(y - 22/3) < 0.1)", [(-1e10, 1), (22 / 3, 0.1 / sqrt(3))]),
        ("-(x/1e-9)^2/2 - (y/1e8)^2/2", [(0, 1e-9), (0, 1e8)]),
        ("-(x - y)^2/2e-8 - x^2/2", [(0, 1), (0, 1)]),
        ("log(exp(-(x - 500)^2 - y^2) + exp(-x^2 - y^2))", [(250, sqrt(62500.5)), (0, HALF)]),
        ("log(cosh(x)) - x^2 - y^2 + 1e6", [(0, sqrt(0.75)), (0, HALF)]),
        ("-2.5*log(1 + x^2 + y^2)", [(0, 1), (0, 1)]),
        ("-2*log(1 + x^2 + y^2)", [(0, inf), (0, inf)]),
        ("-log(1 + x^2) - y^2", [(nan, inf), (0, HALF)]),
    ],
)
def test_hard_densities_get_their_moments(text, expected):
    assert_moments(typed(text).moments(), expected)


@pytest.mark.parametrize(
    ("text", "means"),
    [
        ("log(abs(3*x - 22) < 0.3) - y^2", (22 / 3, 0)),
        ("log((x^2 + y^2 < 1) + ((x + y - 100)^2 + (x - y - 38)^2 < 2))", (34.5, 15.5)),
        ("log((x^2 + y^2 < 1) + (x^2 - 440*x + 48400 + y^2 < 1))", (110, 0)),
        ("log(exp(-x^2 - y^2) + exp(-(x/3 - 1111)^2*9 - (2*y + 777)^2/4))", (1666.5, -194.25)),
        ("log(exp(-x^2 - y^2) + 1e6*exp(-((3*x - 1.1)^2 + (3*y - 2)^2)*1e6/9))", (1.1 / 6, 1 / 3)),
        ("log(exp(-x^2 - y^2) + 1e-7*exp(-(x/7 - 1e6)^2*49 - y^2))", (0.7, 0)),
    ],
)
def test_islands_and_spikes_are_found_where_the_formula_does_not_name_them(text, means):
    for (mean, sd), expected in zip(typed(text).moments(), means, strict=True):
        assert mean == pytest.approx(expected, abs=1e-5 * sd)


@pytest.mark.parametrize("method", LABELS)
@pytest.mark.parametrize(
    ("text", "mean", "sd"),
    [
        ("log(x) - x + log(y > 0) - y", (2, 1), (sqrt(2), 1)),
        ("-((x - 5e6)/1e3)^2/2 - ((y + 1)/1e-6)^2/2", (5e6, -1), (1e3, 1e-6)),
    ],
)
def test_defaults_sample_bounded_far_and_tiny_densities(text, mean, sd, method):
    run = mcviz.Run("gibbs", log_density=text, sampler=method, chains=2)
    run.advance(40_000)
    for axis, (low, high) in enumerate(target(run.params).view()):
        z = (run.trace.array[:, 500:, axis] - mean[axis]) / sd[axis]
        assert_mean(z, 0, resolves=0.06)
        assert low < mean[axis] < high < low + 10 * sd[axis]
    assert np.isfinite(target(run.params).code.over(run.trace["theta1"], run.trace["theta2"])).all()


@pytest.mark.parametrize("text", ["-(x^2 + y^2)/2 + 3*sin(20*x*y)", "-0.9*log(x) - x - y^2"])
def test_no_exact_value_where_the_quadrature_is_in_doubt(text):
    run = mcviz.Run("gibbs", log_density=text)
    run.advance(10)
    assert not run.snapshot().draws.exact()
    assert not target(run.params).laws()
    assert {contour.probability for contour in target(run.params).contours()} == {None}
    assert "cannot be trusted" in run.result()["theta1_exact"].note


@pytest.mark.parametrize(("power", "says"), [(1, "too heavy"), (1.12, "cannot be trusted")])
def test_heavy_tails_are_named(power, says):
    run = mcviz.Run("gibbs", log_density=f"-{power}*log(1 + x^2) - y^2")
    run.advance(5000)
    heavy, light = run.summary(names=["theta1", "theta2"]).values()
    assert (heavy.exact, heavy.mcse, heavy.status, light.exact) == (None, None, "heavy tails", 0)
    assert [says in finding.note for finding in run.result().values()] == [True]


def test_a_flat_density_has_one_contour_holding_everything():
    assert [contour.probability for contour in typed("log(x^2 + y^2 < 1)").contours()] == [1]


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"log_density": "-x^2 - z"}, "character 8"),
        ({"log_density": "0"}, "cannot be normalised"),
        ({"log_density": "-x^2"}, "fast enough in y"),
        ({"log_density": "x^2 + y^2"}, "cannot be normalised"),
        ({"log_density": "-log(1 + x^2 + y^2)"}, "cannot be normalised"),
        ({"log_density": "-(x - 0.37*y)^2"}, "cannot be normalised"),
        ({"log_density": "log(abs(y - x) < 0.1)"}, "cannot be normalised"),
        ({"log_density": "-(y - x^2)^2"}, "endless ridge"),
        ({"log_density": "-log(abs(x - 1)) - x^2 - y^2"}, "infinite spike"),
        ({"log_density": "log(exp(x)) - y^2"}, "overflows"),
        ({"log_density": "sqrt(-1 - x^2)"}, "no mass"),
        ({"log_density": "1e17 - x^2 - y^2"}, "rounding"),
        ({"log_density": "-(x - 1e13)^2 - y^2"}, "within ±1e"),
        ({"log_density": "log(x) - x - y^2", "start1": -1}, "outside the target's support"),
    ],
)
def test_a_refusal_changes_nothing(changes, says):
    run, twin = mcviz.Run("gibbs"), mcviz.Run("gibbs")
    with pytest.raises(InputError, match=says):
        run.set(**changes)
    run.advance(5)
    twin.advance(5)
    assert (run.params, run.events) == (twin.params, [])
    assert np.array_equal(run.trace.array, twin.trace.array)


def test_every_chain_enters_a_new_support_far_from_the_others():
    run = mcviz.Run("gibbs", chains=8)
    run.advance(3)
    run.set(log_density="log(hypot(x - 700, y + 90) < 1)")
    points = np.array([state.point for state in run.states]) @ [1, 1j]
    assert (abs(points - (700 - 90j)) < 1).all()
    assert np.sort(abs(points[:, None] - points))[:, 1].min() > 0.4
