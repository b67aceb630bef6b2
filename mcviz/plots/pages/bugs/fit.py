"""The fit plot: a monitored array with its band, against the data."""

from dataclasses import dataclass

import numpy as np

from mcviz.plots.marks import Axis, Band, Curve, Mark, Plot, Points
from mcviz.plots.page import Change, Point, RunView
from mcviz.plots.pages.bugs.contents import NO_DRAWS, Contents, contents, estimates, leader, subscripts
from mcviz.sim.bugs.outline import ancestors, measured_by
from mcviz.sim.bugs.settings import Params

INDEX, NOTHING = "index", "none"
_ELEMENTS, _OBSERVATIONS = 120, 2000  # That are drawn, evenly spread along x.
_SEPARATE = 40  # Elements up to which each has a bar of its own, unless they lie on a curve.
_NO_ARRAY = "Monitor an array, such as the mean of a regression, to see it against the data."


@dataclass(frozen=True)
class Fit:
    """All of the plot that does not depend on the draws."""

    name: str
    columns: list[str]
    x: np.ndarray
    x_label: str
    joined: bool
    observed: Points | None
    options: list[str]  # The data's arrays that match it.


def _matching(own: Contents, p: Params, name: str) -> dict[str, np.ndarray]:
    """The known arrays that have a value for each of its elements, in the order of its columns."""
    index = tuple(np.array([subscripts(column) for column in own.elements[name]]).T)
    whole = own.program.known(name)
    shape = tuple(int(axis.max()) + 1 for axis in index) if whole is None else whole.shape
    found = {}
    for other in dict.fromkeys([*own.nodes, *p.data.arrays]):
        values = own.program.known(other) if other in own.nodes else p.data[other]
        if values is not None and values.shape == shape and np.isfinite(values[index]).any():
            found[other] = values[index]
    return found


def _spread(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int))


@np.errstate(all="ignore")
def _fit(own: Contents, p: Params) -> Fit:
    def rank(name: str) -> tuple[bool, bool]:
        return not measured_by(own.nodes, name), own.nodes[name].role == "parameter"

    name = p.fit if p.fit in own.arrays else min(own.arrays, key=rank)
    known, columns, node = _matching(own, p, name), own.elements[name], own.nodes[name]
    against = [p.fit_y] if p.fit_y in known else [] if p.fit_y == NOTHING else measured_by(own.nodes, name)
    against = against if all(each in known for each in against) else []
    covariates = [each for each in ancestors(own.nodes, name) if each in known and each not in against]
    # An array that has no covariate may still have an axis among the data, such as years.
    covariates += [each for each in known if each not in own.nodes and (np.diff(known[each]) > 0).all()]
    along = max(covariates, key=lambda each: len(np.unique(known[each])), default=INDEX)
    along = p.fit_x if p.fit_x in known or p.fit_x == INDEX else along
    x = known.get(along, np.arange(1.0, len(columns) + 1))
    order = np.argsort(x, kind="stable")[: np.isfinite(x).sum()]
    observed = None
    if against:
        y, seen = known[against[0]] / np.prod([known[each] for each in against[1:]], axis=0), order
        seen, size = seen[_spread(len(seen), _OBSERVATIONS)], 7 if len(order) <= 120 else 3
        label = "observed " + " / ".join(against)
        observed = Points(
            x[seen], y[seen], size, "cross" if size > 3 else "dot", colour="c1", label=label, compared=False
        )
    # One covariate of several, or one with ties, gives a zigzag and not a curve.
    curve = along in covariates and len({*covariates} & own.nodes.keys()) <= 1 and node.role != "parameter"
    order = order[_spread(len(order), _ELEMENTS)]
    joined = curve or (along == INDEX and len(columns) > _SEPARATE and node.role != "parameter")
    return Fit(name, [columns[i] for i in order], x[order], along, joined, observed, list(known))


def chosen_fit(p: Params) -> Fit | None:
    own, key = contents(p), ("fit", p.fit, p.fit_x, p.fit_y)
    if own.arrays and key not in own.made:
        own.made[key] = _fit(own, p)
    return own.made.get(key)


def _missing(p: Params) -> str:
    """An array that the data measure, if none that is monitored is, and the user has chosen no other."""
    own = contents(p)
    if "measured" not in own.made:
        arrays = (name for name, node in own.nodes.items() if node.plates and node.role != "constant")
        own.made["measured"] = [name for name in arrays if measured_by(own.nodes, name)]
    measured = own.made["measured"]
    return "" if p.fit in own.arrays or set(measured) & set(own.arrays) else next(iter(measured), "")


def monitor_missing(view: RunView[Params], at: Point) -> Change | None:
    p = view.params
    return Change({"monitor": (*(p.monitor or contents(p).elements), name)}) if (name := _missing(p)) else None


def fit(view: RunView[Params]) -> Plot:
    if name := _missing(leader(view).params):
        return Plot("Fit", message=f"To see the fit, monitor {name}." + " Click here to do so." * (not view.thorough))
    if not (chosen := chosen_fit(leader(view).params)):
        return Plot("Fit", message=_NO_ARRAY)
    marks: list[Mark] = []
    if found := estimates(view, chosen.columns):
        low, *_, high = found.quantiles
        if chosen.joined:
            marks += [Band(chosen.x, low, high, label="95%"), Curve(chosen.x, found.mean, label="mean")]
        else:
            size = 7 if len(chosen.x) <= _SEPARATE else 4
            marks.append(Points(chosen.x, found.mean, size, y_bars=(low, high), label="mean, 95%"))
    marks += [chosen.observed] if chosen.observed else []
    title = f"Fit of {chosen.name}{found.remark if found else ''}"
    return Plot(title, marks, Axis(chosen.x_label), Axis(chosen.name), message="" if marks else NO_DRAWS)
