from mcviz.workspace.steady_sizer import SteadySizer


def batches(sizer, count, step, wait=0.0):
    sizes = []
    for _ in range(count):
        sizes.append(sizer.batch(0.008))
        sizer.record(sizes[-1], wait + step * sizes[-1])
    return sizes


def test_waiting_for_another_thread_does_not_stop_a_run():
    sizer = SteadySizer()
    assert 790 <= batches(sizer, 9, 1e-5)[-1] <= 800
    assert min(batches(sizer, 50, 1e-5, wait=0.012)) >= 99


def test_steps_that_grow_dear_still_shrink_the_batch():
    sizer = SteadySizer()
    batches(sizer, 9, 1e-5)
    assert max(batches(sizer, 20, 0.01)[4:]) <= 2
