"""The temperature scan's parameters."""

from mcviz.core.params import Choice, Integer, Number, Numbers, Values
from mcviz.sim.ising.exact import CRITICAL

_TEMPERATURES = tuple(round(2.1 + 0.025 * i, 3) for i in range(13))  # 2.1:2.4:13


class Params(Values):
    model = Choice("Model", "The lattice that is scanned. Another one brings its own temperatures and sweeps.",
                   "ising", {"ising": "Ising", "potts": "Potts"}, effect="restart")  # fmt: skip
    q = Integer("Colours q", "The Potts model's. Above 4, the transition is of first order.",
                3, 2, 10, effect="restart", when=model.among("potts"))  # fmt: skip
    sizes = Numbers("Sizes L", "The lattices' sides. Two or more give Tc, and three or more the exponents.",
                    (16, 32, 64), Integer("", "", None, 2, 1024, name="a size"), 8, effect="restart")  # fmt: skip
    temperatures = Numbers("Temperatures", "A list, or FIRST:LAST:COUNT for even spacing.", _TEMPERATURES,
                           Number("", "", None, 0.1, 100, name="a temperature"), 200, effect="restart")  # fmt: skip
    steps = Integer(
        "Sweeps per point", "Sweeps at each point, after a burn-in of a fifth as many. For Wolff, a "
        "sweep is the number of clusters that flips each spin about once.",
        10_000, 20, 10**7, slider=(100, 10**6), log=True, effect="restart",
    )  # fmt: skip
    algorithm = Choice("Algorithm", "Automatic takes clusters near Tc, and elsewhere ten heat-bath sweeps at a time.",
                       "auto", {"auto": "Automatic", "wolff": "Wolff", "swendsen-wang": "Swendsen-Wang",
                                "metropolis": "Metropolis", "heat-bath": "Heat bath"}, effect="restart")  # fmt: skip
    focus = Integer("Extra near crossing ×", "Points near the crossing, which decide Tc, run this many times as long.",
                    10, 1, 100, log=True, effect="restart", advanced=True)  # fmt: skip
    collapse_tc = Number("Trial Tc", "The Tc by which the data collapse shifts the temperatures.",
                         CRITICAL, 0.1, 100, slider=(2.1, 2.4), effect="view")  # fmt: skip
    collapse_nu = Number("Trial ν", "The data collapse stretches T − Tc by L^(1/ν).",
                         1.0, 0.2, 5, slider=(0.4, 1.6), effect="view")  # fmt: skip
    collapse_gamma_over_nu = Number("Trial γ/ν", "The data collapse divides χ by L to this power.",
                                    1.75, 0, 4, slider=(1.25, 2.25), effect="view")  # fmt: skip
    collapse_beta_over_nu = Number("Trial β/ν", "The data collapse multiplies the order by L to this power.",
                                   0.125, 0, 2, slider=(0, 0.3), effect="view")  # fmt: skip
