"""Threads, forks and memory that runs out."""

import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import clops
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx_graph import Graph


def run(script):
    whole = f"import os, resource, clops, numpy as np\n{script}"
    ran = subprocess.run([sys.executable, "-c", whole], capture_output=True, text=True, timeout=60, check=False)
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout.split()


def test_each_thread_hears_of_its_own_indices(gpu):
    table, turns = gpu.upload(np.float32([1, 2])), threading.Barrier(2)

    def gather(index):
        result = clops.gather(table, gpu.upload([index]))
        turns.wait()
        return result.numpy().tolist()

    with ThreadPoolExecutor(2) as threads:
        for _ in range(20):
            bad, good = threads.submit(gather, 7), threads.submit(gather, 1)
            assert isinstance(bad.exception(), IndexError) and good.result() == [2]


def test_threads_that_write_columns_take_turns():
    """Each run borrows all of the array but an element."""
    given, both = np.ones(1 << 21), np.zeros((1 << 21, 2))
    for _ in range(5):
        both[:] = 0
        worker = threading.Thread(target=clops.exp, args=(given,), kwargs={"out": both[:, 0]})
        worker.start()
        while not both[:: len(both) - 1, 0].any():
            pass
        clops.full(1, 7, "f8", out=both[9:10, 1])
        assert both[:: len(both) - 1, 0].all()
        worker.join()


def test_a_child_does_not_wait_for_a_pipeline_that_a_thread_was_running():
    assert run("""
import threading, warnings
warnings.simplefilter("ignore")
x, out = np.ones(1 << 25), np.zeros(1 << 25)
pipeline = clops.Pipeline(clops.exp, x)
threading.Thread(target=pipeline, args=(x,), kwargs={"out": out}).start()
while not out[0]:
    pass
if not (child := os.fork()):
    try:
        pipeline(x[:1])
    except RuntimeError:
        os._exit(0)
    # The run had ended, after all.
    os._exit(0 if out[-1] else 1)
print(os.waitpid(child, 0)[1])
""") == ["0"]


def test_a_forked_child_runs_and_drops_a_pipeline_with_threads():
    run("""
x = np.ones(1 << 20, "f4")
pipeline = clops.Pipeline(clops.negative, x, threads=2)
pipeline(x)
if not (child := os.fork()):
    is_right = (pipeline(x) == -1).all()
    del pipeline
    os._exit(0 if is_right else 1)
assert os.waitpid(child, 0)[1] == 0
""")


@pytest.mark.parametrize(
    "work",
    ["clops.Pipeline(lambda it: it + x, x)", "clops.Model(model)", "clops.Model(path)", "opened.cut().pipeline(x)"],
)
def test_memory_that_runs_out_raises(work, tmp_path):
    graph, path = Graph(), tmp_path / "model.onnx"
    path.write_bytes(graph.model(graph.Add(graph.input("x"), np.ones(20 << 20, "f4"))).SerializeToString())
    verdicts = run(f"""
path = {str(path)!r}
x, model, opened = np.ones(20 << 20, "f4"), open(path, "rb").read(), clops.Model(path)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for room in range(40, 400, 60):
    resource.setrlimit(resource.RLIMIT_AS, (used + (room << 20), -1))
    try:
        {work}
        print("fits")
    except MemoryError:
        print("raised")
""")
    assert verdicts[0] == "raised" and verdicts[-1] == "fits"


def test_a_small_result_takes_little_memory(gpu):
    volume = np.zeros((128, 128, 128), bool)
    volume[3, 4, 5] = True
    tensor = gpu.upload(volume)
    tracemalloc.start()
    found = clops.argwhere(volume), tensor[3].numpy(), tensor[:, 4, 5].numpy()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000
    for own, expected in zip(found, ([[3, 4, 5]], volume[3], volume[:, 4, 5])):
        assert_array_equal(own, expected)
    for device in (None, gpu):
        assert_array_equal(clops.argwhere(~volume[:9], device=device), np.argwhere(~volume[:9]))


def test_many_pieces_go_to_their_outputs():
    x, out = np.arange(40_000), np.empty((40_000, 1), int)
    clops.split(x, len(x), out=list(out))
    assert_array_equal(out[:, 0], x)
    with pytest.raises(ValueError, match="share memory"):
        clops.split(x, len(x), out=[*out[:-1], out[77]])
