"""The exact answers, against rational arithmetic and closed forms."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcviz
from mcviz.sim.markov import SPEC, chain_of


def chain(**values):
    return chain_of(SPEC.resolve(values))


def found(**values):
    return {name: each.value for name, each in mcviz.Run("markov", **values).result().items()}


def solve(rows, right):
    rows = [[*row, value] for row, value in zip(rows, right, strict=True)]
    for k in range(len(rows)):
        rows.insert(k, rows.pop(next(i for i in range(k, len(rows)) if rows[i][k])))
        pivot = [x / rows[k][k] for x in rows[k]]
        rows = [
            pivot if i == k else [x - row[k] * y for x, y in zip(row, pivot, strict=True)] for i, row in enumerate(rows)
        ]
    return np.array([row[-1] for row in rows], object)


WEIGHTS = st.sampled_from([0, 0, 0, 1, 1, 3, Fraction(1, 10**12), Fraction(1, 10**20)])


@st.composite
def matrices(draw):
    size = draw(st.integers(1, 5))
    rows = [draw(st.lists(WEIGHTS, min_size=size, max_size=size).filter(any)) for _ in range(size)]
    return np.array([[Fraction(x) / sum(row) for x in row] for row in rows], object)


@settings(max_examples=120)
@given(matrices())
def test_any_small_chain_agrees_with_rational_arithmetic(exact):
    own, size = chain(matrix=exact.astype(float)), len(exact)
    one = np.eye(size, dtype=int).astype(object)
    paths = [np.linalg.matrix_power(1.0 * (exact > 0), n) > 0 for n in range(16)]
    reach = np.any(paths, axis=0)
    for each in own.classes():
        first = each.states[0]
        assert each.states.tolist() == np.flatnonzero(reach[first] & reach[:, first]).tolist()
        assert each.closed == (reach[first].sum() == len(each.states))
        assert each.period == math.gcd(*(n for n, path in enumerate(paths) if path[first, first]))
    if (inside := ~own.recurrent()).any():
        rest = (one - exact)[np.ix_(inside, inside)]
        np.testing.assert_allclose(own.hitting_times(None)[inside], solve(rest, [1] * len(rest)).astype(float), 1e-12)
        ends = solve(rest, exact[np.ix_(inside, own.closed()[0].states)].sum(axis=1))
        np.testing.assert_allclose(own.absorption()[inside, 0], ends.astype(float), 1e-12)
    if len(own.closed()) > 1:
        assert (own.spectrum().gap, own.mixing_time()) == (0, None)
        return
    law = solve([*(one - exact).T[1:], [Fraction(1)] * size], [0] * (size - 1) + [1])
    np.testing.assert_allclose(own.stationary_laws()[0], law.astype(float), 1e-12)
    flows = law[:, None] * exact
    assert own.reversible() == bool((abs(flows - flows.T) <= flows / 10**9).all())
    for f, variance, tau in zip([np.arange(size).astype(object), *one], *own.spreads(), strict=True):
        f = f - law @ f
        assert variance == pytest.approx(float(law @ f**2), rel=1e-12, abs=0)
        if variance:
            g = solve(one - exact + law, f)
            assert tau == pytest.approx(float(2 * (law @ (f * g)) / (law @ f**2) - 1), rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_mixing_time_gap_and_laws_are_those_of_plain_powers(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.dirichlet(np.full(6, 0.2), 6) * (step := 0.5 ** (seed / 2)) + (1 - step) * np.eye(6)
    own = chain(matrix=matrix)
    law, approach = np.linalg.matrix_power(matrix, 10**6)[0], own.approach(2)
    powers = [np.linalg.matrix_power(matrix, n) for n in (own.mixing_time() - 1, own.mixing_time())]
    before, after = (abs(power - law).sum(axis=1).max() / 2 for power in powers)
    assert after <= 0.25 < before
    assert own.spectrum().gap == pytest.approx(1 - np.sort(abs(np.linalg.eigvals(matrix)))[-2])
    powers = np.array([np.linalg.matrix_power(matrix, int(n)) for n in approach.steps])
    np.testing.assert_allclose(approach.laws, powers[:, 2], atol=1e-12)
    np.testing.assert_allclose(approach.worst, abs(powers - law).sum(axis=2).max(axis=1) / 2, atol=1e-8)
    np.testing.assert_allclose(own.law_at(37, 2), np.linalg.matrix_power(matrix, 37)[2])
    rho = own.autocorrelation(3, np.arange(20_000))
    assert 2 * rho.sum() - 1 == pytest.approx(own.spreads()[1][3])


@pytest.mark.parametrize("tiny", [1e-5, 1e-12, 1e-40])
def test_a_narrow_gap_keeps_its_digits(tiny):
    slow = {"spectral_gap": 2 * tiny, "mixing_time": math.log(2) / (2 * tiny)}
    for matrix in ([[1 - tiny, tiny], [tiny, 1 - tiny]], [[tiny, 1 - tiny], [1 - tiny, tiny]]):
        assert found(matrix=matrix) == pytest.approx(slow, rel=max(1e-9, 10 * tiny), abs=0)
    round_trip = (1 - tiny) * np.eye(3) + tiny * np.roll(np.eye(3), 1, axis=1)
    assert found(matrix=round_trip)["spectral_gap"] == pytest.approx(1.5 * tiny, rel=max(1e-9, 10 * tiny), abs=0)


def streak(size, p):
    matrix = p * np.eye(size, k=1)
    matrix[:, 0], matrix[-1, -1] = 1 - p, p
    return matrix


@pytest.mark.parametrize(
    ("values", "gap", "steps"),
    [
        ({"matrix": [[1]]}, 1, 0),
        ({"matrix": [[0.75, 0.25], [0.25, 0.75]]}, 0.5, 1),  # A tie.
        ({"matrix": [[0, 1], [1, 0]]}, 0, None),
        ({"matrix": np.eye(3)}, 0, None),
        ({"matrix": [[0, 1, 0], [0, 0, 1], [0, 0, 1]]}, 1, 2),
        ({"matrix": streak(60, 0.9)}, 1, 14),  # Every other eigenvalue is 0, in one Jordan block.
        ({"kind": "ehrenfest", "states": 11}, 0, None),
        ({"kind": "bottleneck"}, None, 72),
    ],
)
def test_hard_chains_have_the_right_results(values, gap, steps):
    result = found(**values)
    assert result["mixing_time"] == steps
    assert gap is None or result["spectral_gap"] == pytest.approx(gap, abs=1e-12)


def test_gaps_that_a_general_solver_gets_wrong():
    assert chain(matrix=streak(60, 0.9), hold=0.5).spectrum().gap == pytest.approx(0.5)
    biased = 0.9 * np.eye(200, k=1) + 0.1 * np.eye(200, k=-1)
    biased[0, 0], biased[-1, -1] = 0.1, 0.9
    assert chain(matrix=biased).spectrum().gap == pytest.approx(1 - 0.6 * np.cos(np.pi / 200))


def test_a_gap_that_rounding_hides_is_not_claimed():
    mixed = streak(60, 0.9) @ (np.eye(60) + streak(60, 0.9)) / 2  # Its true gap is 1.
    _, gap, error = chain(matrix=mixed).spectrum()
    assert gap is None or abs(gap - 1) <= max(error, 1e-12)


def test_two_peaks_keep_their_weights_across_a_valley_below_the_smallest_number():
    up = np.r_[np.full(50, 1e-9), np.full(50, 0.5)]
    matrix = np.diag(up, 1) + np.diag(up[::-1], -1)
    law = chain(matrix=matrix + np.diag(1 - matrix.sum(axis=1))).stationary_laws()[0]
    assert law[[0, -1]] == pytest.approx([0.5, 0.5])


def test_the_presets_have_their_textbook_answers():
    ruin = chain(kind="ruin", states=11)
    assert (ruin.absorption()[3, 1], ruin.hitting_times(None)[3]) == pytest.approx((0.3, 21))
    assert ruin.hitting_times(10).tolist() == [np.inf] * 10 + [0]
    urn = chain(kind="ehrenfest", states=301, hold=0.5)
    np.testing.assert_allclose(urn.stationary_laws()[0], [math.comb(300, k) / 2**300 for k in range(301)], 1e-11)
    assert (urn.spectrum().gap, urn.hitting_times(0)[1]) == pytest.approx((1 / 300, 2 * (2**300 - 1)))
    assert not chain(kind="ring", up=0.9).reversible()


@pytest.mark.parametrize("proposal", ["ring", "line", "uniform", "matrix"])
def test_metropolis_hastings_balances_its_target(proposal):
    weights = np.array([3, 1e-9, 1, 7, 0])
    given = {"matrix": np.random.default_rng(1).dirichlet(np.ones(5), 5)} if proposal == "matrix" else {}
    own = chain(weights=weights, **(given or {"proposal": proposal}))
    np.testing.assert_allclose(own.stationary_laws(), [weights / weights.sum()], 1e-12)
    np.testing.assert_allclose(own.matrix.sum(axis=1), 1)
    assert own.reversible()
    assert chain(weights=[0.1] * 4).closed()[0].period == 2
