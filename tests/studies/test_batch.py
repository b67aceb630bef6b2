import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcviz import InputError, Run
from mcviz.core.params import Integer, Values
from mcviz.studies.batch import Batch, Study, advancing, job_seed


class Params(Values):
    count = Integer("", "", 6, 1, 100, effect="restart")


class Means(Study):
    name = title = "means"
    params = Params
    fields = {"mean": float, "first": list}

    def jobs(self, p):
        return range(p.count)

    def work(self, p, job, seed):
        run = Run("two-state", seed=job_seed(seed, job))
        yield from advancing(run, 5000)
        return {"mean": float(run.trace["x"].mean()), "first": run.trace["x"][0, :3].astype(float).tolist()}


class Gated(Means):
    """Jobs after the first go on until the gate opens."""

    def __init__(self):
        self.gate, self.waiting = threading.Event(), threading.Event()

    def work(self, p, job, seed):
        while job and not self.gate.wait(0.001):
            self.waiting.set()
            yield
        return (yield from super().work(p, job, seed))


def begin(study=None, executor=None, seed=1):
    study = study or Means()
    return Batch(study, study.resolve({}), seed, executor)


def whole(**setup):
    batch = begin(**setup)
    batch.finish()
    return batch.results


def job_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("mcviz-job")]


@pytest.mark.parametrize("workers", [1, 5])
def test_results_do_not_depend_on_the_workers(workers):
    with ThreadPoolExecutor(workers) as pool:
        assert whole(executor=pool) == whole()
        assert pool.submit(int, "3").result() == 3
    assert not job_threads()


def test_jobs_and_seeds_have_streams_of_their_own():
    assert len({job_seed(seed, a, b) for seed in range(5) for a in range(5) for b in range(5)}) == 125
    assert whole(seed=2) != whole()


def test_rest_stops_jobs_midway_and_keeps_the_finished():
    study = Gated()
    batch = begin(study)
    while not (batch.step and study.waiting.is_set()):
        batch.advance()
    batch.suspend()
    for thread in job_threads():
        thread.join(10)
    assert not job_threads()
    assert batch.snapshot().finished == [(0, whole()[0])]
    study.gate.set()
    batch.finish()
    assert (batch.step, batch.results) == (6, whole())


def test_a_failing_job_raises_and_stops_the_others():
    class Failing(Gated):
        def work(self, p, job, seed):
            if job == 0:
                raise InputError("no")
            return (yield from super().work(p, job, seed))

    batch = begin(Failing())
    with pytest.raises(InputError, match="no"):
        batch.finish()
    assert batch.step == 0


def test_restored_results_are_not_computed_again():
    saved = json.loads(json.dumps(whole()))
    saved[0]["mean"], saved[3] = 7.0, None
    batch = begin()
    batch.restore({"results": saved})
    assert batch.step == 5
    batch.finish()
    assert (batch.results[0]["mean"], batch.results[1:]) == (7.0, whole()[1:])


@pytest.mark.parametrize(
    "result", [3, {}, {"mean": "1", "first": []}, {"mean": float("nan"), "first": []}, {"mean": 1.0, "first": [[]]}]
)
def test_damaged_results_are_refused(result):
    batch = begin()
    for saved in (result, [None], [None] * 5 + [result]):
        with pytest.raises(InputError, match="saved result"):
            batch.restore({"results": saved})
    assert batch.results == [None] * 6
