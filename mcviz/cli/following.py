"""Printing the report again whenever followed files have grown, until Ctrl-C."""

import os
import sys
import time
from collections.abc import Sequence

from mcviz.cli.flags import complain
from mcviz.cli.job import Options
from mcviz.cli.outputs import Outputs
from mcviz.cli.progress import Stopper
from mcviz.engine.experiment import LOOK_SECONDS, Experiment

_CLEAR = "\x1b[H\x1b[2J"


def follow(experiment: Experiment, options: Options, inputs: Sequence[str]) -> int:
    """Ctrl-C is its usual end, at which the outputs are written."""
    # Windows' old console would print the codes themselves.
    in_place = sys.stdout.isatty() and not options["json"] and (os.name != "nt" or "WT_SESSION" in os.environ)
    outputs, said, new = None, "", True
    with Stopper() as stopper:
        while not stopper.asked:
            draws = experiment.snapshot().draws
            if new and draws and draws.quantities:
                print(_CLEAR if in_place else "\n" * bool(outputs), end="")
                (outputs := Outputs(experiment, options, inputs)).print()
                sys.stdout.flush()
            elif new and draws and said != (said := " ".join(draws.notes)) and not options["quiet"]:
                complain(said)
            time.sleep(LOOK_SECONDS)
            new = not stopper.asked and experiment.refresh()
        if not (outputs and draws and draws.quantities):
            complain("interrupted, with no draws")
            return 130
        outputs.write()
    return int(outputs.failed)
