"""The Gibbs tab's page: Figure 3 and its relatives, with the marginal histograms."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from mcviz.core.draws import DIVERGENT
from mcviz.engine.snapshot import RunSnapshot
from mcviz.plots import traces
from mcviz.plots.histogram import histogram_marks
from mcviz.plots.marks import Axis, Plot
from mcviz.plots.page import Page, Panel, RunView
from mcviz.plots.pages.gibbs import ladder
from mcviz.plots.pages.gibbs.plane import move_start, plane
from mcviz.sim.gibbs import COORDINATES, Params, gibbs_tau
from mcviz.sim.gibbs.samplers import GIBBS
from mcviz.sim.gibbs.settings import non_centred, sampler, target
from mcviz.stats.report import count


def _marginal(axis: int, name: str, view: RunView[Params]) -> Plot:
    aim, label = target(view.params), COORDINATES[name]
    laws = aim.laws()
    marks = histogram_marks(view.draws.kept(name, view.burn_in), laws[axis] if laws else None)
    return Plot(f"Marginal of {label}", marks, Axis(label, *aim.view()[axis]), Axis("density", 0))


def acceptance(run: RunSnapshot[Params]) -> str:
    """How many of the recorded proposals were accepted since the settings last changed."""
    (share, rows), method, draws = traces.accepted(run.draws), sampler(run.params), run.draws
    if (warm_up := draws.segments[-1].warm_up) and draws.length <= warm_up:
        return f"adapting, step {draws.length:,} of {warm_up:,}"
    since = " since the change" * bool(draws.start)
    if not (proposals := rows * method.moves):
        return f"no proposals{since or ' yet'}"
    if method.proposes == "swaps":
        return ladder.progress(run.picture, run.params)
    if method.proposes == "tree":
        ends = np.array([draws.first_row(0), run.trace.rows])
        diverged = int(np.diff(run.trace.sums(DIVERGENT, ends)).sum())
        return f"{diverged:,} of {rows:,} trajectories diverged{since}"
    return f"{share:.1%} of {proposals:,} proposal{'s' * (proposals > 1)} accepted{since}"


def _own_plane(view: RunView[Params]) -> Plot:
    """A pinned run that is centred has no place in it."""
    title = f"{sampler(view.params).title} in z"
    return plane(view, title, own=True) if non_centred(view.params) else Plot(title)


_OWN_PLANE = Panel("non-centred", "Non-centred", _own_plane, animated=True, click=partial(move_start, own=True))


class GibbsPage(Page[Params]):
    speed, opening = 2.0, "in-turn"
    titled_by = "sampler"
    notes = r"""
The **Gibbs sampler** (§3 of the paper) draws each coordinate in turn from its law given the other. For the
normal with correlation ρ that is

$$\theta_1 \mid \theta_2 \sim N(\rho\,\theta_2,\ 1 - \rho^2)$$

and likewise for θ₂. The contours enclose the stated probabilities, and older draws fade. Click to move the
start. As ρ nears 1 the moves shrink, and one independent draw costs τ steps:

$$\tau = \frac{1 + \rho^2}{1 - \rho^2}$$

Every sampler here is a case of **Metropolis-Hastings** (§2, equation 4). It proposes θ′ from q, draws a
uniform u, and moves if

$$u \leq \frac{P(\theta')}{P(\theta)} \times \frac{q(\theta \mid \theta')}{q(\theta' \mid \theta)}$$

Slow down, or press Step, to see each part. For Gibbs, q is proportional to P along the line, so the ratio is 1.
On other targets a slice step stands in for the exact draw.

- **Random walk** and **component-wise** steps are symmetric, so q cancels. Aim to accept 35% and 45%.
- The **independence** sampler proposes from one fixed normal, which must cover the target.
- **MALA** leans its step up the gradient. Aim to accept about 60%.
- **HMC** follows the gradient for several leapfrog steps; q is the law of its momentum.

Three samplers cure what defeats these. Each tunes itself in a warm-up, which no statistic uses.

**NUTS** doubles HMC's path, forwards or backwards in time, until it turns back. It draws one of the path's points, by
its weight exp(−energy). A path whose energy blows up has *diverged*, and warns of a region that the chain cannot enter.

**Adaptive Metropolis** is a random walk whose proposal learns the covariance of the chain's own past.

**Parallel tempering** runs a ladder of chains, from the target (β = 1) to a broad law R (β = 0):

$$P_\beta \propto P^{\beta} R^{1 - \beta}$$

Neighbours swap their points θ and θ′ with the Metropolis ratio below. Only the coldest rung is recorded.

$$\left(\frac{P(\theta') / R(\theta')}{P(\theta) / R(\theta)}\right)^{\beta - \beta'}$$

The funnel's cure is another **form**. Non-centred, the sampler moves z and θ₂, which are independent normals:

$$\theta_1 = z\,\exp(\theta_2 / 2)$$

Choose the target **Your own** to type a log-density in x and y.
"""

    def panels(self, p: Params) -> Sequence[Panel]:
        return (
            Panel("plane", "Target and path", plane, animated=True, click=move_start),
            *[_OWN_PLANE] * non_centred(p),
            *ladder.PANELS * (p.sampler == "tempering"),
            *(
                Panel(name, f"Marginal of {label}", partial(_marginal, axis, name), sheet="Marginals", heavy=True)
                for axis, (name, label) in enumerate(COORDINATES.items())
            ),
        )

    def headline(self, view: RunView[Params]) -> str:
        method = sampler(view.params)
        if method is GIBBS:
            return f"Gibbs: every draw is accepted. Exactly, τ = {count(gibbs_tau(view.params.rho))} steps."
        if method.certain:
            return f"{method.title}: a slice step stands in for each conditional draw."
        return f"{method.title}: {acceptance(view.snapshot)}."

    def readouts(self, view: RunView[Params]) -> Mapping[str, str]:
        method = sampler(view.params)
        return {} if method.certain or method.adapts else {"scale": traces.acceptance_readout(view.draws)}

    def warning(self, p: Params) -> str:
        if sampler(p).asymmetric and not p.hastings:
            return "Wrong on purpose: without the Hastings correction these draws are not from the target."
        return ""


PAGE = GibbsPage()
