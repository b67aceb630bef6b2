import os
import subprocess
import sys

import numpy as np

import mcviz
from mcviz.sim.sfc import next_word

SCRIPT = "import mcviz; run = mcviz.Run('two-state'); run.advance(999); print(run.trace['x'].sum())"


def ones(cache):
    ended = subprocess.run(
        [sys.executable, "-c", SCRIPT], env={**os.environ, "MCVIZ_CACHE": str(cache)}, capture_output=True, text=True
    )
    assert ended.stderr == ""
    return int(ended.stdout)


def test_a_damaged_or_unwritable_kernel_cache_is_survived(tmp_path):
    run = mcviz.Run("two-state")
    run.advance(999)
    assert ones(tmp_path) == run.trace["x"].sum()
    for pattern, junk in (("*.nbc", b"junk"), ("*.nbi", b"")):
        next(tmp_path.rglob(pattern)).write_bytes(junk)
        assert ones(tmp_path) == run.trace["x"].sum()
    (tmp_path / "file").touch()
    assert ones(tmp_path / "file") == run.trace["x"].sum()


def test_the_inlined_generator_is_numpys():
    theirs = np.random.SFC64(5)
    state = theirs.state["state"]["state"]
    for expected in theirs.random_raw(20):
        word, *state = next_word(*map(np.uint64, state))
        assert word == expected
