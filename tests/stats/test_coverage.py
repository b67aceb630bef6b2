"""The error bars keep their promise: over many seeds, mean ± 1.96 MCSE holds the exact value about 95% of the time."""

import numpy as np
import pytest

import mcviz

SEEDS = 500  # The share then has an sd of 1%.


@pytest.mark.parametrize(
    ("model", "settings", "quantity", "steps", "naive_at_most"),
    [
        ("two-state", {"preset": "sticky"}, "x", 15_000, 0.3),
        ("gibbs", {"rho": 0.95}, "theta1", 5000, 0.45),
        ("ising", {"size": 8, "temperature": 2.269185}, "energy", 6000, 0.95),
        ("coin", {}, "theta", 2000, 0.95),
        ("pumps", {}, "total", 1250, 0.95),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_intervals_cover(model, settings, quantity, steps, naive_at_most):
    covered, alarms = [], 0
    for seed in range(SEEDS):
        run = mcviz.Run(model, seed=seed, **settings)
        run.advance(steps)
        s = run.summary()[quantity]
        alarms += s.status not in ("ok", "too short")
        covered.append([abs(s.mean - s.exact) <= 1.96 * error for error in (s.mcse or 0, s.sd / np.sqrt(s.draws))])
    aware, naive = np.mean(covered, axis=0)
    print(f"{model}: {aware:.1%} with the MCSE, {naive:.1%} naively, {alarms} alarms")
    assert 0.91 <= aware <= 0.98
    assert alarms <= 2
    assert naive <= naive_at_most
