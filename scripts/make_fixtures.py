"""Save a small run of every model, and a small part-finished batch of every study, for later releases to open.

Run it once for each release. Files that exist are kept unless --replace is given: those of a published
release must never change.
"""

import argparse
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from mcviz import InputError
from mcviz.core.params import Choice, Integer, Number, Numbers
from mcviz.engine import registry, saving
from mcviz.engine.run import Run
from mcviz.studies.batch import Batch, Study

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures"
SMALL = {"size": 8, "sizes": (4, 6), "temperatures": (2.0, 2.6), "steps": 200, "runs": 2, "rates": (0.8, 0.9)}


def small(spec, preset=None):
    declared = spec.declared(spec.preset(preset).values)
    changes = {}
    for param in declared:
        if param.name in SMALL:
            low = (param.item if isinstance(param, Numbers) else param).low
            changes[param.name] = SMALL[param.name] if isinstance(param, Numbers) else max(low, SMALL[param.name])
    return changes


def _another(param, value):
    if isinstance(param, Choice):
        options = list(param.options)
        return options[(options.index(value) + 1) % len(options)]
    if not isinstance(param, Number) or value is None:
        return value
    low, high = param.slider or (param.low, param.high)
    moved = value + 0.1 * (high - value) if value < high else (low + high) / 2
    return round(moved) if isinstance(param, Integer) else moved


def disturb(run, every=7):
    """What a user does to a run: each live number and choice is moved, and each action is tried."""
    for param in run.spec.declared(run.params):
        if param.effect == "live" and param.when(run.params):
            run.advance(every)
            with suppress(InputError):  # Not every combination is allowed.
                run.set(**{param.name: _another(param, run.params[param.name])})
    for action in run.spec.actions:
        run.advance(every)
        with suppress(InputError):
            run.act(action)
    run.advance(every)
    return run


def eventful(name, preset=None, **setup):
    return disturb(Run(name, preset=preset, **{"seed": 5, "chains": 2} | setup, **small(registry.model(name), preset)))


def part_finished(study):
    batch = Batch(study, study.resolve(small(study)), 5)
    batch.finish()
    batch.restore([*batch.results[:-1], None])
    return batch


def _layout(run):
    return [(name, array.dtype, array.ndim, not array.size) for name, array in saving.freeze(run).arrays.items()]


def experiments():
    for name in registry.MODELS:
        seen = []
        for preset in (None, *registry.model(name).presets):  # One for each kind of state that the model has.
            if _layout(run := eventful(name, preset)) not in seen:
                seen.append(_layout(run))
                yield f"{name}-{preset}" if preset else name, run
    for name in registry.STUDIES:
        if isinstance(study := registry.entry(name).spec, Study):
            yield name, part_finished(study)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true", help="rewrite this release's files, before it is published")
    replacing = parser.parse_args().replace
    folder = FIXTURES / version("mcviz")
    folder.mkdir(parents=True, exist_ok=True)
    for name, experiment in experiments():
        path = folder / f"{name}.mcviz"
        if replacing or not path.exists():
            experiment.save(path)
            print(f"{path.name}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
