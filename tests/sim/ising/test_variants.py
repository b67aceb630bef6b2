"""The antiferromagnet, and Kawasaki's exchanges."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcviz
from mcviz.plots import compose
from mcviz.plots.page import View
from mcviz.sim.ising import SPEC, moves
from tests.exactness import assert_frequencies, assert_mean
from tests.sim.ising.reference import METHODS, neighbour_sums

RULES = [{"algorithm": rule} | ({"order": order} if order else {}) for rule, order in METHODS]
EXCHANGES = [{"algorithm": "kawasaki", "partner": partner, "concentration": 0.4} for partner in ("neighbour", "any")]
CASES = [*((-1, rule) for rule in RULES), *((sign, rule) for sign in (1, -1) for rule in EXCHANGES)]


def measured(spins, p):
    """On the last two axes."""
    x = 2 * spins.astype(int) - 1
    terms = {
        "energy": -x * (p.coupling * neighbour_sums(x, p.boundary == "periodic") / 2 + p.field),
        "magnetisation": x,
        **({"staggered_magnetisation": x * (-1) ** np.indices(x.shape[-2:]).sum(axis=0)} if p.coupling < 0 else {}),
    }
    return {name: each.mean(axis=(-2, -1)) for name, each in terms.items()}


def enumerated(p):
    states = (np.arange(2 ** (p.size**2))[:, None] >> np.arange(p.size**2) & 1).reshape(-1, p.size, p.size)
    if p.algorithm == "kawasaki":
        states = states[states.sum(axis=(1, 2)) == round(p.concentration * p.size**2)]
    values = measured(states, p)
    weights = np.exp(-values["energy"] * p.size**2 / p.temperature)
    return values, weights / weights.sum()


@pytest.mark.parametrize(("coupling", "rule"), CASES, ids=str)
@pytest.mark.parametrize(("size", "boundary", "field"), [(2, "periodic", 1), (3, "periodic", 0.8), (3, "free", -0.5)])
def test_every_sampler_has_the_enumerated_law(coupling, rule, size, boundary, field):
    run = mcviz.Run(
        "ising", coupling=coupling, size=size, boundary=boundary, field=field, temperature=3.5, thin=41, **rule
    )
    run.advance(123_000)
    values, chances = enumerated(run.params)
    for name, levels in values.items():
        unique, which = np.unique(levels.round(9), return_inverse=True)
        seen = abs(run.trace[name][0, :, None] - unique).argmin(axis=1)
        if len(unique) > 1:
            assert_frequencies(np.bincount(seen, minlength=len(unique)), np.bincount(which, chances))


@pytest.mark.parametrize(("coupling", "rule"), [(-1, {}), (1, EXCHANGES[0]), (-1, EXCHANGES[0])], ids=str)
@pytest.mark.parametrize(
    ("size", "boundary", "field"),
    [(4, "periodic", 0), (3, "periodic", 0), (3, "free", 0), (3, "free", 1), (2, "free", 1)],
)
def test_the_exact_values_are_enumerated(coupling, rule, size, boundary, field):
    p = SPEC.resolve({"coupling": coupling, "size": size, "boundary": boundary, "field": field, **rule})
    (values, chances), known = enumerated(p), SPEC.exact(p)
    values |= {f"abs_{name}": abs(levels) for name, levels in values.items()}
    order = abs(values.get("staggered_magnetisation", values["magnetisation"]))
    wanted = {name: chances @ levels for name, levels in values.items()} | {
        "fraction_down": (1 - chances @ values["magnetisation"]) / 2,
        "specific_heat": size**2 * np.cov(values["energy"], aweights=chances, ddof=0) / p.temperature**2,
        "susceptibility": size**2 * np.cov(order, aweights=chances, ddof=0) / p.temperature,
        "binder": 1 - chances @ order**4 / 3 / (chances @ order**2 or 1) ** 2,
    }
    assert {"energy", "specific_heat", "magnetisation"} <= set(known)
    assert {name: each.mean for name, each in known.items()} == pytest.approx({name: wanted[name] for name in known})


@given(
    st.sampled_from(CASES),
    st.sampled_from([2, 5, 9, 24, 67, 130]),
    st.sampled_from(["periodic", "free"]),
    st.booleans(),
)
def test_a_row_describes_the_lattice(case, size, boundary, field):
    run = mcviz.Run(
        "ising", coupling=case[0], size=size, boundary=boundary, field=0.3 * field, start="random", **case[1]
    )
    run.advance(3)
    for name, value in measured(run.states[0].spins, run.params).items():
        assert run.trace[name][0, -1] == pytest.approx(value)


@pytest.mark.parametrize("algorithm", ["metropolis", "wolff", "swendsen-wang"])
def test_a_large_antiferromagnet_has_the_ferromagnet_s_energy_and_length(algorithm):
    run = mcviz.Run("ising", coupling=-1, size=36, temperature=3, algorithm=algorithm)
    run.advance({"metropolis": 100_000, "wolff": 400_000, "swendsen-wang": 10_000}[algorithm])
    assert_mean(run.trace["energy"][0, run.step // 10 :], SPEC.exact(run.params)["energy"].mean, resolves=0.002)
    length = run.result()["correlation_length"]
    assert abs(length.value - 1 / -(2 / 3 + np.log(np.tanh(1 / 3)))) < 4.5 * length.mcse


def test_a_cold_antiferromagnet_keeps_one_pattern_and_says_so():
    run = mcviz.Run("ising", coupling=-1, size=16, temperature=1.5, start="chequered")
    run.advance(20_000)
    statuses = {name: found.status for name, found in run.summary().items() if found.status != "ok"}
    assert statuses == {"staggered_magnetisation": "trapped"}


def test_exchanges_keep_the_share_up_in_every_chain_whatever_is_done():
    run = mcviz.Run("ising", size=10, chains=3)
    run.advance(5)
    run.set(algorithm="kawasaki", concentration=0.3)
    run.advance(5)
    run.act("paint", row=4, column=4, radius=2, spin="up")
    assert run.states[0].spins[3:6, 3:6].all()
    run.advance(5)
    assert (run.trace["magnetisation"][:, 5:] == -0.4).all()
    assert run.summary()["magnetisation"].exact == -0.4


def test_domains_that_are_still_growing_get_no_error_bar():
    run = mcviz.Run("ising", size=48, temperature=1.2, algorithm="kawasaki")
    run.advance(3000)
    assert (run.summary()["energy"].mcse, run.remedies()[0].values) == (None, {"partner": "any"})
    curve = compose.sheet(View(run.snapshot()), "domains").plots[0].marks[0]
    unlike = (run.states[0].spins != np.roll(run.states[0].spins, 1, 0)).mean()
    assert curve.y[-1] == pytest.approx(1 / unlike, rel=0.15)
    assert curve.y[-1] > 2 * curve.y[0]


@pytest.mark.parametrize(("coupling", "rule"), CASES, ids=str)
def test_the_move_that_is_explained_is_the_one_that_was_made(coupling, rule):
    run = mcviz.Run("ising", coupling=coupling, size=6, field=0.8, temperature=3, start="random", **rule)
    for _ in range(12):
        run.advance_explained(1)
        snapshot, p = run.snapshot(), run.params
        move, before, after = (
            moves.latest_move(snapshot.latest),
            *(s[0].spins for s in (snapshot.latest.before, run.states)),
        )
        if p.algorithm == "kawasaki":
            other = after.copy()
            other[move.first], other[move.second] = after[move.second], after[move.first]
            change = 36 * (measured(other, p)["energy"] - measured(after, p)["energy"])
            assert move.rise == pytest.approx(-change if move.u < move.chance else change)
        elif p.algorithm == "wolff":
            assert (before != after).any() == (move.u < np.exp(-2 * 0.8 * move.net / 3)) == (before != after)[move.seed]
        elif p.algorithm != "swendsen-wang":
            assert move.rise == pytest.approx(2 * move.spin * (0.8 - sum(move.neighbours)))
            assert move.flipped == (move.u < move.chance)
        assert len(compose.build(compose.all_panels(snapshot)[0], View(snapshot, slow=True)).account.lines) == 3


def test_at_tc_the_correlation_is_a_power_law_and_no_lattice_is_asked_for():
    run = mcviz.Run("ising", size=64, algorithm="wolff")
    run.advance(10_000)
    assert "infinite at Tc" in run.result()["correlation_length"].note
    plot = compose.sheet(compose.full_view(run.snapshot()), "power-law").plots[0]
    assert (plot.x.log, plot.y.log) == (True, True)
    guide, points = plot.marks[0], plot.marks[-1]
    assert points.y[:4] == pytest.approx(guide.y[:4], rel=0.08)
