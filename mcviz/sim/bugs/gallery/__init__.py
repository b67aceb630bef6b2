"""The models that come with mcviz. Each is NAME.bug in this folder, with its data in NAME.json."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from mcviz.core.dataset import Dataset
from mcviz.files.model_data import read_text

FOLDER = Path(__file__).parent


class Example(NamedTuple):
    title: str
    monitor: str
    watch: str


EXAMPLES = {
    "pumps": Example(
        "Pump failures",
        "total beta theta",
        "The paper's model, with no sampler written for it. The mean of total settles on the exact 6.49105. "
        "Drag alpha up, and the ten rates draw together.",
    ),
    "regression": Example(
        "Regression: stopping distances",
        "slope intercept sigma predicted mu",
        "The slope is about 3.9 feet for each mph. Drag slope.sd down to 0.3: the prior pulls the slope towards 0, "
        "and the intercept and sigma rise to make up for it.",
    ),
    "dose-response": Example(
        "Logistic dose-response: beetles",
        "ld50 slope level p",
        "Half the beetles die at a log dose of 1.772. Open Fit and drag slope.sd down to 1: the curve flattens, "
        "and misses the data at both ends.",
    ),
    "eight-schools": Example(
        "Eight schools",
        "mu tau theta",
        "School 1 measured 28, yet its effect is put at about 6. Drag tau.scale down to 0.1, and the eight effects "
        "become nearly one.",
    ),
    "change-point": Example(
        "Change point: coal-mining disasters",
        "change.year rate expected",
        "The rate falls from about three disasters a year to about one. The year of the change is a whole number, "
        "most likely 1892, and its law has more than one peak.",
    ),
    "mixture": Example(
        "Mixture: Old Faithful",
        "share short gap sigma density",
        "Each of 272 waits has a hidden label, short or long, that is sampled with the rest. About 64% are long, "
        "near 80 minutes, and the others near 55.",
    ),
    "survival": Example(
        "Censored survival: leukaemia",
        "hazard.ratio shape median.placebo median.treated weeks",
        "The treatment cuts the hazard of relapse to about a fifth. Twelve times are known only to exceed a limit, "
        "and Fit shows where the model puts them.",
    ),
    "random-effects": Example(
        "Random effects: dyestuff",
        "mu sigma.between sigma.within share.between batch",
        "About half of the variance lies between batches, but six batches say little. Drag between.scale down to 5, "
        "and their means draw together.",
    ),
}


def code_path(name: str) -> Path:
    return FOLDER / f"{name}.bug"


@cache
def data_of(name: str) -> Dataset:
    return read_text((FOLDER / f"{name}.json").read_text(encoding="utf-8"), f"{name}.json")
