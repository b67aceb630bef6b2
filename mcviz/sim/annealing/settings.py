"""Annealing's parameters and presets."""

from mcviz.core.experiment import Preset
from mcviz.core.params import Choice, Flag, Integer, Number
from mcviz.sim.annealing import problems
from mcviz.sim.annealing.schedule import SCHEDULES

STEPS = 4000  # At the default rate, the temperature has by then fallen by a factor of 55.
SPEED = 400.0
T0 = Number(
    "t0", "Temperature T₀", "Where cooling starts. Moving it scales the temperature, or sets it if that is manual.",
    3.0, 0, 1e15, slider=(0, 6),
)  # fmt: skip
RATE = Number(
    "rate", "Rate r", "Each step multiplies the temperature by this.",
    0.999, 0, 1, slider=(0.99, 1), marks={"fast": 0.99, "slow": 0.9999}, when=lambda p: p.schedule == "geometric",
)  # fmt: skip
ALGORITHM = Choice(
    "algorithm", "Rule", "The paper's rule proposes ±1 at random; the heat bath draws from the conditional law.",
    "metropolis", {"metropolis": "Metropolis", "heat-bath": "Heat bath"}, advanced=True,
)  # fmt: skip
PARAMS = (
    problems.PARAMS[0],
    Choice(
        "schedule", "Schedule", "How the temperature falls. A new one takes over where the old one is.",
        "geometric", SCHEDULES,
    ),
    T0,
    RATE,
    Integer(
        "duration", "Steps to zero", "How many steps the linear schedule takes from T₀ to zero.",
        3000, 1, 10**15, slider=(10, 100_000), log=True, when=lambda p: p.schedule == "linear",
    ),
    *problems.PARAMS[1:],
    ALGORITHM,
    Choice(
        "start", "Start", "The spins before the first step.",
        "random", {"random": "Random", "down": "All −1", "up": "All +1"}, effect="restart", advanced=True,
    ),
    Flag(
        "differences", "Mark differences", "Colour the spins that differ from the exact minimum orange.",
        True, effect="view", when=lambda p: p.problem not in ("uniform-field", "picture"),
    ),
)  # fmt: skip
PRESETS = {
    "paper": Preset(
        "The paper's problem",
        watch="Domains along the field swallow the rest, and as the flicker dies the energy meets the known minimum.",
        speed=200,
    ),
    "quench": Preset(
        "A quench gets stuck",
        {"size": 64, "field": 0.1, "start": "down", "rate": 0.5},
        "Cooled in a few steps, the spins freeze against the field, far above the minimum. Set the rate to 0.999 "
        "and press Reheat: now they find it.",
    ),
    "random-field": Preset(
        "Random field",
        {"problem": "random-field"},
        "The energy ends within 1% of the minimum, yet whole islands of spins still point the wrong way.",
    ),
    "picture": Preset(
        "Restore a picture",
        {"problem": "picture"},
        "15% of the pixels were inverted; under 2% stay wrong. Lower the field and reheat: fine detail melts away.",
    ),
    "spin-glass": Preset(
        "Spin glass",
        {"problem": "spin-glass", "size": 64},
        "No configuration satisfies every bond. The energy ends within 4% of the minimum while about half "
        "of the spins differ from it.",
    ),
    "equation-10": Preset(
        "Equation (10)",
        {"problem": "spin-glass", "couplings": "plus-minus", "size": 4, "t0": 6, "rate": 0.997},
        "Every state of 16 spins can be listed. As T falls, the exact law of the energy moves onto the minima.",
        steps=1200,
        speed=100,
        sheet="Equation (10)",
    ),
}
