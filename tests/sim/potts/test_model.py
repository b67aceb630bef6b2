import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mcviz
from mcviz.sim.potts import SPEC, exact, moves
from tests.exactness import assert_frequencies, assert_mean

ALGORITHMS = ["heat-bath", "wolff", "swendsen-wang"]


def measured(colours, q):
    """The energy and the order of lattices on the last two axes, sharing no code with mcviz."""
    energy = -sum((colours == np.roll(colours, 1, axis)).mean(axis=(-2, -1)) for axis in (-2, -1))
    commonest = np.max([(colours == each).mean(axis=(-2, -1)) for each in range(q)], axis=0)
    return energy, (q * commonest - 1) / (q - 1)


def transfer_energy(q, size, temperature):
    rows = np.array(list(itertools.product(range(q), repeat=size)))
    equal = (rows == np.roll(rows, 1, 1)).sum(axis=1)[:, None] + (rows[:, None] == rows).sum(axis=2)
    rest = np.linalg.matrix_power(weights := np.exp(equal / temperature), size - 1).T
    return -(equal * weights * rest).sum() / (weights * rest).sum() / size


@pytest.mark.parametrize(("q", "size"), [(2, 3), (3, 3), (4, 2), (10, 2)])
def test_the_exact_values_are_those_of_brute_force(q, size):
    states = np.array(list(itertools.product(range(q), repeat=size**2))).reshape(-1, size, size)
    e, m = measured(states, q)
    chances = np.exp(-e * size**2 / 0.9) / np.exp(-e * size**2 / 0.9).sum()
    wanted = {
        "energy": chances @ e, "order": chances @ m, "binder": 1 - chances @ m**4 / 3 / (chances @ m**2) ** 2,
        "specific_heat": size**2 * (chances @ e**2 - (chances @ e) ** 2) / 0.81,
        "susceptibility": size**2 * (chances @ m**2 - (chances @ m) ** 2) / 0.9,
    }  # fmt: skip
    known = SPEC.exact(SPEC.resolve({"q": q, "size": size, "temperature": 0.9}))
    assert {name: each.mean for name, each in known.items()} == pytest.approx(wanted)
    assert known["energy"].law().x @ known["energy"].law().p == pytest.approx(wanted["energy"])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("q", "size", "temperature"), [(3, 4, 1.1), (10, 3, 0.9), (6, 2, 1.5), (2, 5, 1.3)])
def test_the_energy_and_the_order_have_their_exact_laws(algorithm, q, size, temperature):
    run = mcviz.Run("potts", q=q, size=size, temperature=temperature, algorithm=algorithm, thin=40)
    run.advance(200_000)
    for name in ("energy", "order"):
        law = SPEC.exact(run.params)[name].law()
        levels = abs(run.trace[name][0, 10:, None] - law.x).argmin(axis=1)
        assert_frequencies(np.bincount(levels, minlength=len(law.x)), law.p)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("q", "size"), [(5, 4), (3, 5), (2, 37), (2, 70)])
def test_larger_lattices_have_the_exact_energy(algorithm, q, size):
    temperature = 1.15 * exact.critical(q)
    run = mcviz.Run("potts", q=q, size=size, temperature=temperature, algorithm=algorithm, start="random")
    run.advance(200_000 if algorithm == "wolff" else 200_000 // size)
    known = SPEC.exact(run.params)["energy"].mean if q == 2 else transfer_energy(q, size, temperature)
    assert_mean(run.trace["energy"][0, run.step // 10 :], known, resolves=0.01)


@given(st.integers(2, 10), st.sampled_from([2, 3, 8, 9, 17, 66, 131]), st.sampled_from([0.05, 0.8, 1e6]), st.data())
def test_a_row_describes_the_lattice(q, size, temperature, data):
    run = mcviz.Run("potts", q=q, size=size, temperature=temperature, start="random")
    for algorithm in data.draw(st.permutations(ALGORITHMS)):
        run.set(algorithm=algorithm)
        run.advance(data.draw(st.integers(0, 3)))
        before = run.snapshot().picture
        run.advance(1)
        after = run.snapshot().picture
        assert after.max() < q
        assert run.trace.array[0, -1] == pytest.approx([*measured(after, q), (before != after).mean()])


def test_the_phases_at_a_first_order_transition_are_baxter_s():
    phases = exact.coexistence(10)
    for start, known in (("ordered", phases.ordered), ("random", phases.disordered)):
        run = mcviz.Run("potts", q=10, size=128, temperature=exact.critical(10), start=start)
        run.advance(12_000)
        assert_mean(run.trace["energy"][0, 2000:], known, resolves=0.003)


@pytest.mark.parametrize(("start", "temperature"), [("ordered", 0.703), ("random", 0.7), ("ordered", 0.7012)])
def test_a_phase_that_is_metastable_or_only_one_of_two_gets_no_error_bar(start, temperature):
    run = mcviz.Run("potts", q=10, size=96, temperature=temperature, start=start)
    run.advance(8000)
    assert np.ptp(run.trace["energy"][0, 1600:]) < exact.coexistence(10).latent_heat / 2
    assert run.summary()["energy"].status == "trapped"
    assert [found.mcse for found in run.summary().values()] == [None] * 6


def test_a_rare_phase_that_was_hardly_met_gives_no_error_bar():
    run = mcviz.Run("potts", q=10, size=20, temperature=0.695, seed=2012)  # Its χ is five errors too low.
    assert run.summary()["energy"].status == "too short"
    run.advance(300_000)
    assert [found.mcse for found in run.summary().values()] == [None] * 6


def test_the_stable_phase_gets_its_error_bars():
    run = mcviz.Run("potts", q=10, size=40, temperature=0.68)
    run.advance(60_000)
    assert run.summary(names=["energy"])["energy"].status == "ok"


@pytest.mark.parametrize("size", [2, 3, 6, 7, 47])
def test_the_visit_that_is_explained_is_the_one_that_was_made(size):
    run, draws = mcviz.Run("potts", q=4, size=size, temperature=1.2, start="random"), []
    while len(draws) < 150:
        run.advance_explained(1)
        made, rise = run.snapshot().latest, 0
        for site in [*np.ndindex(size, size)][-150:]:
            visit, old, new = moves.latest_visit(made, site), made.before[0].colours[site], made.after[0].colours[site]
            weights = np.array([math.exp(visit.neighbours.count(colour) / 1.2) for colour in range(4)])
            assert visit.chances == pytest.approx(weights / weights.sum())
            order = [*(colour for colour in range(4) if colour != old), old]
            assert order[np.searchsorted(visit.chances[order].cumsum(), visit.u)] == new
            rise += visit.neighbours.count(old) - visit.neighbours.count(new)
            draws.append(visit.u)
        change = measured(made.after[0].colours, 4)[0] - measured(made.before[0].colours, 4)[0]
        assert size > 12 or rise == pytest.approx(change * size**2)
    assert stats.kstest(draws, "uniform").pvalue > 1e-4


def test_wolff_s_seed_is_in_its_cluster():
    run = mcviz.Run("potts", size=20, temperature=5, algorithm="wolff")
    for _ in range(30):
        run.advance_explained(1)
        made = run.snapshot().latest
        assert (made.before[0].colours != made.after[0].colours)[moves.wolff_seed(made)]
