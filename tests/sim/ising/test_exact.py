import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcviz.sim.ising import SPEC, counting, exact
from tests.sim.ising.reference import TABLE, boltzmann, energy


def known(**values):
    return SPEC.exact(SPEC.resolve(values))


@pytest.mark.parametrize(("size", "boundary", "temperature", "field", "values"), TABLE)
def test_the_table(size, boundary, temperature, field, values):
    answers = known(size=size, boundary=boundary, temperature=temperature, field=field)
    assert {name: answers[name].mean for name in values} == pytest.approx(values, abs=1e-7)


@given(st.integers(2, 3), st.booleans(), st.floats(0.2, 20), st.floats(-3, 3))
def test_counting_equals_brute_force(size, periodic, temperature, field):
    answers = known(size=size, boundary="periodic" if periodic else "free", temperature=temperature, field=field)
    states, p = boltzmann((size, size), periodic, temperature, field)
    e, m = energy(states, periodic, field), 2 * states.mean(axis=(1, 2)) - 1
    expected = {
        "energy": p @ e,
        "magnetisation": p @ m,
        "abs_magnetisation": p @ abs(m),
        "fraction_down": p @ (1 - m) / 2,
        "specific_heat": size**2 * p @ (e - p @ e) ** 2 / temperature**2,
        "susceptibility": size**2 * p @ (abs(m) - p @ abs(m)) ** 2 / temperature,
        "binder": 1 - p @ m**4 / (3 * (p @ m**2) ** 2),
    }
    assert {name: answer.mean for name, answer in answers.items()} == pytest.approx(expected, abs=1e-9)
    law = answers["energy"].law()
    assert law.p @ law.x**3 == pytest.approx(p @ e**3, abs=1e-8)
    assert answers["energy"].sd == pytest.approx(np.sqrt(p @ (e - p @ e) ** 2), abs=1e-9)


def test_the_largest_free_lattice_is_counted_whole():
    size = counting.LARGEST["free"]
    counts = counting.count_states(size, False)
    assert counts.sum() == pytest.approx(2.0 ** (size**2))
    assert (counts[0].sum(), counts[2, 1], counts[3, 1], counts[4, 1]) == (2, 4, 4 * (size - 2), (size - 2) ** 2)


@given(st.integers(2, counting.LARGEST["periodic"]), st.floats(0.01, 50))
def test_kaufman_equals_counting(size, temperature):
    answers = known(size=size, temperature=temperature)
    counted = answers["energy"].mean, answers["specific_heat"].mean
    assert exact.torus(size, temperature) == pytest.approx(counted, abs=1e-7)
    law, levels = exact.torus_energy_law(size, temperature), answers["energy"].law()
    assert law.p == pytest.approx(np.interp(law.x, levels.x, levels.p), abs=1e-8)


@pytest.mark.parametrize("temperature", [0.01, 0.36, 0.49, 0.51, 1, 2, 2.2, 2.35, 5, 100])
def test_a_large_torus_is_the_infinite_lattice(temperature):
    energy, heat = exact.torus(4095, temperature)
    assert energy == pytest.approx(exact.infinite_energy(temperature), abs=1e-11)
    assert heat == pytest.approx(exact.infinite_specific_heat(temperature), rel=1e-4, abs=1e-12)


def test_the_infinite_lattice():
    assert exact.infinite_energy(exact.CRITICAL) == pytest.approx(-(2**0.5))
    assert exact.infinite_magnetisation(np.array([0.01, 2, 2.27, 9])) == pytest.approx([1, 0.9113194, 0, 0])


@pytest.mark.parametrize(
    ("size", "temperature"),
    [(7, 0.01), (20, 1), (20, 2.4), (256, 1), (256, 1.33), (256, 2.269), (255, 1e6), (4096, exact.CRITICAL)],
)
def test_the_energy_law_has_kaufmans_moments(size, temperature):
    answer = known(size=size, temperature=temperature)["energy"]
    law = answer.law()
    assert law.p @ law.x == pytest.approx(answer.mean, abs=1e-8)
    assert np.sqrt(law.p @ (law.x - answer.mean) ** 2) == pytest.approx(answer.sd, rel=1e-4, abs=1e-12)


def test_nothing_is_claimed_that_is_not_known():
    assert not known(size=16, field=0.1)
    assert not known(size=4, ramp=0.1)
    assert set(known(size=16, boundary="free")) == {"magnetisation", "fraction_down"}
