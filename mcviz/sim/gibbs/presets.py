"""The Gibbs tab's presets."""

from mcviz.core.spec import Preset

THREE_MODES = """# Three normal modes
a = -((x + 10)^2 + (y + 6)^2)/2;
b = -((x - 10)^2 + (y + 6)^2)/2;
c = -(x^2 + (y - 12)^2)/2;
log(0.2*exp(a) + 0.3*exp(b) + 0.5*exp(c))"""

PRESETS = {
    "in-turn": Preset(
        "One coordinate at a time",
        watch="Each step draws θ₁ given θ₂, then θ₂ given θ₁. It starts slowly and gathers speed, and the draws fill "
        "in the target.",
        speed=300, slow_start=True,
    ),
    "figure-3": Preset(
        "Figure 3",
        watch="Ten steps from (−2, −2). Each draws θ₁ given θ₂, then θ₂ given θ₁, so every move is parallel to an "
        "axis. Click anywhere to start again from there.",
        steps=10, speed=1,
    ),
    "high-correlation": Preset(
        "ρ = 0.99", {"rho": 0.99},
        "Gibbs creeps along the ridge: τ is near 100, and after 1,000 steps the table still distrusts the mean. "
        "Drag ρ down to see it recover.",
        steps=1000, speed=100,
    ),
    "small-steps": Preset(
        "Steps too small", {"sampler": "random-walk", "scale": 0.03},
        "Nearly every proposal is accepted, yet the chain has seen little of the target, and the table says so. "
        "Raise the step size until about a third are accepted.",
        steps=5000, speed=500,
    ),
    "large-steps": Preset(
        "Steps too large", {"sampler": "random-walk", "scale": 25},
        "Nearly every proposal lands where there is no mass, so the chain sits still for hundreds of steps, and "
        "the table distrusts it.",
        steps=5000, speed=500,
    ),
    "missed-mode": Preset(
        "A missed mode", {"target": "two-modes", "sampler": "random-walk", "scale": 0.6, "stretch": 1},
        "Each chain mixes well inside one mode, and alone would have R̂ near 1. Only their disagreement gives the "
        "other mode away. A step size of 5 lets them cross.",
        steps=20_000, speed=1000, chains=4,
    ),
    "no-hastings": Preset(
        "No Hastings correction", {"sampler": "independence", "hastings": False, "centre1": 1, "centre2": 1},
        "The chain mixes well and is wrong: it leans towards its proposal, centred on (1, 1), and disagrees with "
        "the exact mean. Turn the correction back on.",
        steps=10_000, speed=1000,
    ),
    "nuts": Preset(
        "NUTS doubles its path", {"target": "ring", "sampler": "nuts", "adapt": 0, "scale": 0.2},
        "The path doubles, forwards or backwards, until it begins to turn back, and the draw is one of its points. "
        "Shorten the step: the path takes more doublings, and goes about as far.",
        speed=1,
    ),
    "divergences": Preset(
        "Divergences in the funnel", {"target": "funnel", "sampler": "nuts", "halving": False},
        "The step that suits the funnel's mouth blows up in its neck. Diamonds mark where, and the table withholds "
        "its error bars. Set Form to Non-centred, and the divergences stop.",
        steps=20_000, speed=2000,
    ),
    "adaptive": Preset(
        "Learning the ridge", {"rho": 0.99, "sampler": "adaptive", "scale": 0.02, "adapt": 500},
        "The proposal starts as a small circle, and stretches along the ridge as the chain learns. After the warm-up "
        "it is frozen, and τ is near 8, where Gibbs has 100.",
        steps=5000, speed=50,
    ),
    "tempering": Preset(
        "Tempering weighs three modes", {"log_density": THREE_MODES, "sampler": "tempering"},
        "The modes are 20 sds apart or more, and hold 20%, 30% and 50% of the mass. Hot rungs cross freely, and swaps "
        "bring their points down the ladder. Choose NUTS, and the chain stays in one mode.",
        steps=10_000, speed=200,
    ),
}  # fmt: skip
