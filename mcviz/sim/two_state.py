"""The two-state chain of §1: P(0→1) = α and P(1→0) = β.

With π₁ = α/(α+β) and λ = 1−α−β, P(xₙ=1) = π₁ + (x₀−π₁)λⁿ, and the autocorrelation at lag k is λᵏ.
As in the paper, one sequence of uniform numbers drives both the chain and the independent draws.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mcviz.core.draws import Exact, Law, Quantity
from mcviz.core.jit import kernel
from mcviz.core.model import Model
from mcviz.core.params import Integer, Number, Values
from mcviz.core.spec import Preset
from mcviz.core.transition import Transition
from mcviz.sim.sfc import coming_words, load, next_word, seed_streams, store

_ONE = 2**53  # Probabilities become integers on this scale, which holds 0 and 1 exactly.


class Params(Values):
    alpha = Number("α, from 0 to 1", "The probability of moving from state 0 to state 1.", 0.75, 0, 1)
    beta = Number("β, from 1 to 0", "The probability of moving from state 1 to state 0.", 0.25, 0, 1)
    start = Integer("Start x₀", "The state before the first step.", 0, 0, 1, effect="restart")
    replicates = Integer("Replicate chains", "How many chains give the frequency beside the exact P(xₙ = 1).",
                         1000, 1, 10**9, slider=(10, 100_000), log=True, effect="view", advanced=True)  # fmt: skip


class State(NamedTuple):
    x: np.ndarray  # The current state and the one before.
    stream: np.ndarray


@kernel
def _advance(x: np.ndarray, stream: np.ndarray, rise: int, stay: int, below: int, out: np.ndarray) -> None:
    """One step of the chain of the paper's §1 for each row of `out` (steps, 2), from a uniform u in [0, 2⁵³).

    The next state is [u < rise] from 0 and [u < stay] from 1, so rise = 2⁵³α and stay = 2⁵³(1 − β). The second column
    is the independent draw [u ≥ below]. `x` (2,) and `stream` (4, 1) are updated.
    """
    a, b, c, counter = load(stream)
    now = before = np.int64(x[0] != 0)
    flat = out.reshape(-1)
    for i in range(len(out)):
        word, a, b, c, counter = next_word(a, b, c, counter)
        u = np.int64(word >> np.uint64(11))  # Its top 53 bits.
        # Both outcomes are worked out first, so that no branch waits on the previous state.
        from_0, from_1 = np.int64(u < rise), np.int64(u < stay)
        before, now = now, from_0 ^ (now & (from_0 ^ from_1))
        flat[2 * i] = now
        flat[2 * i + 1] = u >= below
    if len(out):
        x[0], x[1] = now, before
    store(stream, (a, b, c, counter))


def latest_draw(made: Transition[Params]) -> float:
    """The uniform number of the first chain's step."""
    return (coming_words(made.before[0].stream, 1)[0] >> 11) / _ONE


def equilibrium(p: Params) -> float | None:
    """π₁, unless the chain never moves and so has no unique equilibrium."""
    return p.alpha / (p.alpha + p.beta) if p.alpha + p.beta else None


def probability_of_one(p: Params, start: int, n: np.ndarray) -> np.ndarray:
    """P(xₙ = 1) given x₀ = `start`."""
    limit = equilibrium(p) or 0.0
    return limit + (start - limit) * (1 - p.alpha - p.beta) ** n


def replicate_frequency(p: Params, start: int, steps: int, seed: int) -> np.ndarray:
    """The share of `p.replicates` independent chains in state 1 after 0, 1, … `steps` steps."""
    rng = np.random.default_rng([seed, 1])
    ones = [start * p.replicates]
    for _ in range(steps):
        # The chains are interchangeable, so it is enough to draw how many leave each state.
        ones.append(ones[-1] + rng.binomial(p.replicates - ones[-1], p.alpha) - rng.binomial(ones[-1], p.beta))
    return np.array(ones) / p.replicates


def classify(p: Params) -> str:
    """Whether the chain is ergodic and, if not, which condition fails."""
    if p.alpha == p.beta == 0:
        return "Reducible: neither state can be left, so there is no unique equilibrium."
    if p.alpha == 0 or p.beta == 0:
        trap = int(p.beta == 0)
        return f"Reducible: state {trap} can never be left, so state {1 - trap} is transient."
    if p.alpha == p.beta == 1:
        return "Periodic: it alternates with period 2, so the mean converges but P(xₙ = 1) does not."
    return "Ergodic: irreducible, recurrent and aperiodic."


class TwoState(Model[Params, State]):
    name = "two-state"
    title = "Two-state chain"
    dtype = np.uint8
    params = Params
    presets = {
        "memory": Preset(
            "A chain with a memory", {"alpha": 0.15, "beta": 0.05},
            "This chain tends to stay put, so as it gathers speed its mean wanders more than that of independent "
            "draws. Both reach 3/4.",
            speed=300, slow_start=True,
        ),
        "figure-1": Preset(
            "Figure 1",
            watch="The running mean settles at 3/4. Here λ = 0, so the chain does as well as independent draws.",
            steps=1000, speed=250,
        ),
        "sticky": Preset(
            "Sticky chain", {"alpha": 0.03, "beta": 0.01},
            "The limit is still 3/4, but the chain lingers: τ is near 49, and its MCSE is about seven times "
            "that of independent draws.",
            speed=2000,
        ),
        "alternating": Preset(
            "Nearly alternating", {"alpha": 0.9, "beta": 0.9},
            "Successive states tend to cancel, so τ is near 0.11 and the chain beats independent draws.",
            speed=500,
        ),
        "periodic": Preset(
            "Periodic", {"alpha": 1, "beta": 1},
            "The running mean reaches 1/2, yet P(xₙ = 1) swings between 0 and 1 for ever.",
            speed=2,
        ),
        "absorbing": Preset(
            "Absorbing state", {"alpha": 0.1, "beta": 0},
            "Once in state 1 the chain never leaves: it is reducible, and P(xₙ = 1) climbs to 1.",
            speed=4,
        ),
    }  # fmt: skip

    def quantities(self, p: Params) -> Sequence[Quantity]:
        return (
            Quantity("x", "x", "The state of the chain.", spacing=1),
            Quantity(
                "x_independent", "x, independent", "An independent draw from the equilibrium.", spacing=1, apart=True
            ),
        )

    def init(self, p: Params, rng: np.random.Generator, chain: int) -> State:
        return State(np.full(2, (p.start + chain) % 2, np.uint8), seed_streams(rng, 1))

    def advance(self, state: State, p: Params, rng: np.random.Generator, step: int, out: np.ndarray) -> None:
        limit = equilibrium(p)
        if limit is None:  # The law that a motionless chain keeps is the state that it is in.
            limit = float(state.x[0] != 0)
        rise, stay, below = round(p.alpha * _ONE), _ONE - round(p.beta * _ONE), _ONE - round(limit * _ONE)
        _advance(state.x, state.stream, rise, stay, below, out)

    def snapshot(self, states: Sequence[State], p: Params) -> tuple[int, ...]:
        return tuple(int(x != 0) for x in states[0].x)

    def exact(self, p: Params) -> Mapping[str, Exact]:
        limit = equilibrium(p)
        if limit is None:
            return {}
        law = partial(Law, np.array([0.0, 1.0]), np.array([1 - limit, limit]), discrete=True)
        sd = (limit * (1 - limit)) ** 0.5
        return {
            "x": Exact(limit, sd, law, lambda lags: (1 - p.alpha - p.beta) ** lags),
            "x_independent": Exact(limit, sd, law, lambda lags: 0.0**lags),
        }


SPEC = TwoState()
