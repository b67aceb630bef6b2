"""The temperature scan's parameters."""

from mcviz.core.params import Choice, Integer, Number, Numbers, Values

_TEMPERATURES = tuple(round(2.1 + 0.025 * i, 3) for i in range(13))  # 2.1:2.4:13


class Params(Values):
    sizes = Numbers("Sizes L", "The lattices' sides. The curves of two or more cross near Tc.",
                    (16, 32, 64), Integer("", "", None, 2, 1024, name="a size"), 8, effect="restart")  # fmt: skip
    temperatures = Numbers("Temperatures", "A list, or FIRST:LAST:COUNT for even spacing.", _TEMPERATURES,
                           Number("", "", None, 0.1, 100, name="a temperature"), 200, effect="restart")  # fmt: skip
    steps = Integer(
        "Sweeps per point", "Sweeps at each point, after a burn-in of a fifth as many. For Wolff, a "
        "sweep is the number of clusters that flips each spin about once.",
        10_000, 20, 10**7, slider=(100, 10**6), log=True, effect="restart",
    )  # fmt: skip
    algorithm = Choice("Algorithm", "Automatic takes Wolff near Tc, and elsewhere ten heat-bath sweeps at a time.",
                       "auto", {"auto": "Automatic", "wolff": "Wolff", "swendsen-wang": "Swendsen-Wang",
                                "metropolis": "Metropolis", "heat-bath": "Heat bath"}, effect="restart")  # fmt: skip
    focus = Integer("Extra near crossing ×", "Points near the crossing, which decide Tc, run this many times as long.",
                    10, 1, 100, log=True, effect="restart", advanced=True)  # fmt: skip
