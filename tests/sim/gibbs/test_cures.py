import numpy as np
import pytest

import mcviz
from mcviz import InputError
from mcviz.files.replay import replay
from mcviz.files.saved import write
from mcviz.sim.gibbs import SPEC
from mcviz.sim.samplers.tempering import BETA, TAKEN, TRIED
from tests.exactness import assert_mean
from tests.sim.gibbs.laws import TO_UNIFORM
from tests.sim.gibbs.test_samplers import run

NEEDLE = "logaddexp(log(0.4/0.01^2) - ((x + 15)^2 + y^2)/2/0.01^2, log(0.6/9) - ((x - 15)^2 + (y - 10)^2)/18)"
WEIGHED = {  # A density, and its mass left of x = 0.
    "unequal weights": ("logaddexp(log(9) - ((x + 10)^2 + y^2)/2, -((x - 15)^2 + (y - 5)^2)/2)", 0.9),
    "unequal widths": (NEEDLE, 0.4),
    "islands": ("log((hypot(x + 20, y) < 1) + 3*(hypot(x - 30, y - 25) < 0.5))", 4 / 7),
    # P^β has no finite total from β = 2/3 down. Each mode has arctan(1/200)/π of its mass on the other side.
    "Cauchy tails": (
        "log(0.3*(1 + (x + 200)^2 + y^2)^-1.5 + 0.7*(1 + (x - 200)^2 + y^2)^-1.5)",
        0.3 + 0.4 * np.arctan(1 / 200) / np.pi,
    ),
}


@pytest.mark.parametrize("case", WEIGHED)
def test_tempering_weighs_distant_modes_by_default(case):
    text, share = WEIGHED[case]
    made = run(21_000, log_density=text, sampler="tempering")
    assert_mean(made.trace["theta1"][0, 1000:] < 0, share, resolves=0.015)


def test_the_tempering_preset_weighs_three_modes_by_heat_alone():
    made = run(10_000, preset="tempering")
    x, y = made.trace.array[0, 1000:, :2].T
    assert_mean(y > 3, 0.5, resolves=0.03)
    assert_mean((y < 3) & (x < 0), 0.2, resolves=0.03)
    assert (made.params.peaks, made.summary()["theta1"].status) == (False, "ok")
    rungs = made.states[0].rungs[: made.params.rungs - 1]
    assert np.ptp(rungs[:, TAKEN] / rungs[:, TRIED]) < 0.15
    made.set(sampler="nuts")
    made.advance(3000)
    assert np.ptp(made.trace.array[0, 10_000:, :2], axis=0).max() < 10


def test_a_peak_that_heating_loses_gets_no_error_bar_and_the_cure():
    made = run(10_000, log_density=NEEDLE, sampler="tempering", peaks=False)
    assert made.summary()["theta1"].mcse is None
    made.set(**made.remedies()[0].values)
    made.advance(10_000)
    assert made.summary()["theta1"].status == "ok"


@pytest.mark.parametrize("method", ["nuts", "adaptive", "tempering"])
def test_tuning_stops_with_the_warm_up_which_no_statistic_uses(method):
    def tuning():
        state = made.states[0]
        return np.r_[state.root.flat, state.size, state.control[0], state.rungs[:, :2].flat]

    made = run(99, sampler=method, adapt=100)
    before = tuning()
    made.advance(1)
    frozen = tuning()
    made.advance(150)
    assert not np.array_equal(before, frozen)
    assert np.array_equal(frozen, tuning())
    assert made.summary(burn_in=0)["theta1"].draws == 150
    made.set(rho=-0.9)
    made.advance(120)
    assert made.summary(burn_in=0)["theta1"].draws == 20
    assert not np.array_equal(frozen, tuning())


@pytest.mark.parametrize("settings", [{"preset": "adaptive"}, {"rho": -0.9999, "sampler": "adaptive"}])
def test_adaptive_metropolis_learns_the_ridge(settings):
    """The second starts 280 sds off it."""
    made = run(20_000, **settings)
    (a, b), (_, c) = made.states[0].covariance
    assert 0.5 < (1 - b * b / a / c) / (1 - made.params.rho**2) < 2
    assert 6 < made.summary()["theta1"].tau < 12


@pytest.mark.parametrize("method", ["gibbs", "hmc", "nuts"])
def test_the_non_centred_funnel_is_reported_as_the_funnel(method):
    made = run(30_000, target="funnel", form="non-centred", sampler=method)
    u, v = TO_UNIFORM["funnel"](*made.trace.array[0, 1000:, :2].T)
    for series, mean in (u, 1 / 2), (v, 1 / 2), (u**2, 1 / 3), (v**2, 1 / 3), (u**2 * v, 1 / 6):
        assert_mean(series, mean, resolves=0.01)
    assert SPEC.exact(made.params)["theta1"].sd == np.exp(2.25)
    made.set(form="centred")
    assert made.states[0].point == pytest.approx(made.trace.array[0, -1, :2])


@pytest.mark.parametrize("settings", [{"preset": "divergences"}, {"target": "funnel", "sampler": "hmc", "scale": 1.5}])
def test_divergences_withhold_the_error_bars_until_the_funnel_is_non_centred(settings):
    made = run(10_000, **settings)
    assert made.summary()["theta2"].status == "diverged"
    made.set(**made.remedies()[0].values)
    made.advance(10_000)
    assert made.params.form == "non-centred"
    assert "divergences" not in made.result()


@pytest.mark.parametrize("method", ["hmc", "nuts"])
def test_a_wall_is_not_a_divergence(method):
    assert not run(3000, log_density="log(x > 0) - x - y^2/2", sampler=method).trace["divergent__"][:, 1000:].any()


def test_nuts_has_stans_checks():
    made = run(200, sampler="nuts", adapt=0, scale=1e-4)
    assert made.result(0)["at_max_treedepth"].value > 100
    made = run(11_000, sampler="nuts", rho=0)
    assert_mean(made.trace["energy__"][0, 1000:], 2, resolves=0.03)  # Half for each coordinate and each momentum.


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"target": "two-modes", "sampler": "nuts"}, {"sampler": "tempering"}),
        ({"log_density": NEEDLE}, {"sampler": "tempering"}),
        ({"target": "funnel", "sampler": "mala"}, {"form": "non-centred"}),
        ({"rho": 0.99}, {"sampler": "nuts"}),
        ({"log_density": "-x^2/2 - (y - 3*x)^2*50", "sampler": "random-walk"}, {"sampler": "nuts"}),
        ({"preset": "small-steps"}, {"scale": 1.4, "stretch": 1}),
    ],
)
def test_the_first_remedy_is_the_cure(settings, cure):
    assert run(0, **settings).remedies()[0].values == cure


def test_flags_come_with_their_sampler_and_survive_saving(tmp_path):
    made = run(20, chains=2, adapt=15, target="funnel")
    first = made.trace.array.copy()
    for change in (
        {"sampler": "hmc"},
        {"sampler": "nuts"},
        {"sampler": "adaptive"},
        {"sampler": "tempering", "form": "non-centred"},
    ):
        made.set(**change)
        made.advance(10)
        made.save(tmp_path / "run.mcviz")
        opened = mcviz.load(tmp_path / "run.mcviz")
        for each in made, opened:
            each.advance(10)
        np.testing.assert_array_equal(opened.trace.array, made.trace.array)
    np.testing.assert_array_equal(replay(opened).trace.array, made.trace.array)
    assert np.array_equal(made.trace.array[:, :20, :3], first)
    assert np.flatnonzero(~np.isnan(made.trace["energy__"][0])).tolist() == list(range(40, 60))


def test_an_hmc_run_that_was_saved_without_its_flag_opens_replays_and_goes_on(tmp_path):
    made = run(500, target="funnel", sampler="hmc", scale=1.5)
    assert made.trace["divergent__"].any()
    old = made.contents()
    old |= {"quantities": old["quantities"][:3], "trace": old["trace"][..., :3]}
    write(old, tmp_path / "old.mcviz")
    opened = mcviz.load(tmp_path / "old.mcviz")
    assert np.array_equal(replay(opened).trace.array, old["trace"])
    for each in made, opened:
        each.advance(100)
    assert np.array_equal(replay(opened).trace.array[:, 500:], made.trace.array[:, 500:])


def test_a_damaged_ladder_is_refused():
    made = run(5, sampler="tempering")
    SPEC.check_state(made.states[0], made.params)
    made.states[0].rungs[2, BETA] = np.nan
    with pytest.raises(InputError):
        SPEC.check_state(made.states[0], made.params)


def test_a_sampler_that_is_learning_a_ridge_is_not_sent_back_to_gibbs():
    made = mcviz.Run("gibbs", preset="adaptive")
    made.advance(300)
    assert not made.snapshot().draws.remedies()
    made.advance(300)
    assert [remedy.label for remedy in made.snapshot().draws.remedies()] == ["Warm up for longer"]
