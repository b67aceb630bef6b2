"""A BUGS model as a run: its constants, its warm-up, its findings, and saving it."""

import numpy as np
import pytest
from scipy import stats

import mcviz
from mcviz import InputError
from mcviz.compiler import vector_code
from mcviz.compiler.loops import AGE, WARM_UP
from mcviz.files.replay import replay
from mcviz.sim.bugs import SPEC, program
from mcviz.sim.bugs.choice import Choice
from tests.exactness import assert_mean
from tests.sim.bugs.test_samplers import SAMPLERS, change_point, weak_hierarchy

MEAN = "model { for (i in 1:N) { y[i] ~ dnorm(mu, 1) } mu ~ dnorm(centre, weight) }"
DATA = {"y": [1.0, 2, 6], "N": 3, "centre": 0, "weight": 1}


def test_there_are_four_chains_and_the_warm_up_is_left_out():
    run = mcviz.Run("bugs", code=MEAN, data=DATA)
    run.advance(1500)
    assert run.trace["mu"].shape == (4, 1500)
    assert run.summary(burn_in=0)["mu"].draws == 4 * 500


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_posterior_follows_a_constant_without_compiling(monkeypatch, sampler):
    run = mcviz.Run("bugs", code=MEAN, data=DATA, sampler=sampler)
    run.advance(1200)
    monkeypatch.setattr(program, "Program", None)
    for change, mean, sd in (({"centre": 40.0}, 49 / 4, 0.5), ({"weight": 1e4}, (9 + 4e5) / 10_003, 0.01)):
        run.set(constants=change)
        run.advance(11_000)
        assert_mean(run.trace["mu"][:, -10_000:], mean, resolves=sd / 40)
        assert run.summary(burn_in=0)["mu"].draws == 40_000


@pytest.mark.parametrize(("constants", "words"), [
    ({"N": 2}, "sets a size"), ({"wieght": 2}, "weight"), ({"y": 2}, "single number"), ({"weight": -1}, "tau > 0"),
])  # fmt: skip
def test_a_constant_that_cannot_be_leaves_the_run_as_it_was(constants, words):
    run, twin = (mcviz.Run("bugs", code=MEAN, data=DATA) for _ in range(2))
    with pytest.raises(InputError, match=words):
        run.set(constants=constants)
    for each in (run, twin):
        each.advance(20)
    np.testing.assert_array_equal(run.trace.array, twin.trace.array)


def test_dic_is_that_of_the_exact_posterior():
    run = mcviz.Run("bugs", code=MEAN, data=DATA)
    assert run.result()["dic"].value is None
    run.advance(50_000)
    # The deviance is its least value plus 3(μ − 3)², and μ is normal with mean 9/4 and variance 1/4.
    excess = stats.ncx2(1, (3 - 9 / 4) ** 2 * 4, scale=3 / 4)
    least = -2 * stats.norm.logpdf(DATA["y"], 3).sum()
    for name, exact in (("pd", excess.var() / 2), ("dic", least + excess.mean() + excess.var() / 2)):
        found = run.result()[name]
        assert abs(found.value - exact) < 4.5 * found.mcse < 0.2


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("case", [weak_hierarchy, change_point])
def test_a_run_saved_while_it_adapts_goes_on_and_replays(tmp_path, case, sampler):
    whole, part = (mcviz.Run("bugs", sampler=sampler, chains=2, adapt=400, **case()[0]) for _ in range(2))
    whole.advance(600)
    for steps in (1, 3, 48, 77):
        part.advance(steps)
    part.save(tmp_path / "a.mcviz")
    program._ready.clear()
    opened = mcviz.load(tmp_path / "a.mcviz")
    opened.advance(600 - opened.step)
    np.testing.assert_array_equal(opened.trace.array, whole.trace.array)
    assert replay(opened).step == 600


@pytest.mark.parametrize(("then", "now"), [("gibbs", "gibbs"), ("gibbs", "joint"), ("joint", "gibbs")])
def test_a_run_saved_by_another_compiler_keeps_its_trace_and_goes_on_in_a_new_segment(tmp_path, monkeypatch, then, now):
    def choose(way):
        monkeypatch.setattr(program, "_ready", {})
        monkeypatch.setattr(Choice, "automatic", getattr(Choice, way))

    choose(then)
    run = mcviz.Run("bugs", code=MEAN, data=DATA)
    run.set(constants={"centre": 40.0})
    run.advance(1500)
    run._trial, run.states = "another", [state._replace(memory=np.zeros(3)) for state in run.states]
    run.save(tmp_path / "a.mcviz")
    choose(now)
    mcviz.load(tmp_path / "a.mcviz").save(tmp_path / "b.mcviz")
    opened = mcviz.load(tmp_path / "b.mcviz")
    np.testing.assert_array_equal(opened.trace.array, run.trace.array)
    opened.advance(6000)
    assert [segment.start for segment in opened.segments] == [0, 1500]
    assert_mean(opened.trace["mu"][:, 2500:], 49 / 4, resolves=0.01)


@pytest.mark.parametrize(("address", "value"), [(AGE, np.nan), (AGE, -1), (AGE, 0.5), (WARM_UP, 1e18)])
def test_a_saved_count_of_steps_is_checked(tmp_path, address, value):
    run = mcviz.Run("bugs", code=MEAN, data=DATA, sampler="nuts")
    run.states[0].memory[address] = value
    run.save(tmp_path / "a.mcviz")
    with pytest.raises(InputError, match="count of steps"):
        mcviz.load(tmp_path / "a.mcviz")


@pytest.mark.parametrize("sampler", SAMPLERS[1:])
@pytest.mark.parametrize("seed", range(4))
def test_no_other_saved_number_can_crash_or_hang_a_chain(sampler, seed):
    run, rng = mcviz.Run("bugs", sampler=sampler, chains=1, adapt=30, **change_point()[0]), np.random.default_rng(seed)
    run.advance(5)
    memory = run.states[0].memory[WARM_UP + 1 :]
    wrong = rng.random(len(memory)) < 0.3
    memory[wrong] = rng.choice([np.nan, np.inf, -np.inf, 0, -1, 1e300, 2**40], wrong.sum())
    SPEC.check_state(run.states[0], run.params)
    run.advance(60)
    assert run.trace.rows == 65


def test_more_data_need_no_more_machine_code():
    code = "model { for (i in 1:length(x)) { y[i] ~ dbern(ilogit(a + b*x[i])) } a ~ dnorm(0, 1); b ~ dt(0, 1, 3) }"
    rng, counts = np.random.default_rng(0), []
    for rows in (200, 20_000):
        mcviz.Run("bugs", code=code, data={"x": rng.normal(size=rows), "y": rng.integers(2, size=rows)}, sampler="nuts")
        counts.append(len(vector_code._functions))
    assert counts[0] == counts[1]


def test_gradients_that_overflow_leave_the_metric_alone():
    code = "model { for (i in 1:2) { v[i] ~ dexp(1); g[i] ~ df(v[i], 1e300) } }"
    run = mcviz.Run("bugs", code=code, data={"g": [1, 0.5]}, sampler="nuts", monitor="v")
    run.advance(1100)
    assert np.isfinite(run.trace["v"]).all()
