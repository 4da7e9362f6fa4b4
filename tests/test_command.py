"""The command as users meet it, on files that NumPy and Pillow wrote."""

import json
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import CLOPS, assert_refused, assert_same, clops, on_each_device, result
from PIL import Image

RANDOM = np.random.default_rng(0)


@on_each_device
@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "<f2", ">f4", "<i8", ">f8"])
def test_npy_as_numpy_writes_it(device, dtype):
    array = (RANDOM.random((3, 4, 5)) * 100 - 1).clip(0).astype(dtype)
    for version, order in [((1, 0), "C"), ((2, 0), "F"), ((3, 0), "C")]:
        with open("in.npy", "wb") as file:
            np.lib.format.write_array(file, np.asarray(array, order=order), version)
        assert_same(
            result(f"reverse in.npy --axis -1,0 --device {device}"), array[::-1, :, ::-1].astype(dtype.strip("<>"))
        )


@on_each_device
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_rank_zero_and_empty(device, shape):
    np.save("in.npy", np.full(shape, -1.5))
    assert_same(result(f"floor in.npy --device {device}"), np.full(shape, -2.0))


def test_spellings_and_an_output_that_is_an_input():
    array = np.arange(6).reshape(2, 3)
    for axis in ["--axis -1", "--axis=-1", "--axis 0 --inner-first", "--axis 1,1"]:
        np.save("out.npy", array)
        assert_same(result(f"reverse out.npy {axis}"), array[:, ::-1])
    assert_same(result("slice out.npy --range -1=::-2 --range 0=1:"), array[1:, ::2])
    assert_same(result("stack out.npy out.npy --axis -1"), np.stack([array[1:, ::2]] * 2, -1))


@on_each_device
def test_concat_requantises(device):
    np.save("a.npy", np.array([-3, -1, 1, 3], np.int8))
    found = result(f"concat a.npy a.npy --axis -1 --quant 1:0 --quant 2:-1 --out-quant 2:0 --device {device}")
    assert_same(found, np.array([-2, 0, 0, 2, -2, 0, 2, 4], np.int8))
    np.save("b.npy", np.uint8([200]))
    assert_same(result(f"concat b.npy b.npy --axis 0 --quant 0.1:0 --quant 1:0 --device {device}"), np.uint8([20, 200]))


@on_each_device
def test_scatter_warns_or_fails_on_strays(device):
    np.save("i.npy", np.array([[-1], [1], [1], [9]]))
    np.save("u.npy", np.float32([1, 2, 4, 8]))
    line = f"scatter --zeros 3 --indices i.npy --updates u.npy --reduce add --device {device}"
    assert "--wrap-negative" not in clops(f"{line} --wrap-negative -o out.npy").stderr
    warning = clops(f"{line} -o out.npy").stderr
    assert "skipped 2" in warning and "--wrap-negative" in warning
    assert_same(np.load("out.npy"), np.float32([0, 6, 0]))
    assert_same(result(f"{line} --wrap-negative"), np.float32([0, 6, 1]))
    assert_refused(f"{line} --strict", "i.npy", "2 out of range")
    assert_same(result(f"{line.replace('add', 'min')} --only-updates"), np.float32([0, 2, 0]))


@on_each_device
def test_gather_fails_on_strays_unless_asked(device):
    np.save("i.npy", np.array([1, 7]))
    np.save("x.npy", np.float32([1, 2]))
    line = f"gather x.npy --indices i.npy --device {device}"
    assert_refused(line, "i.npy", "1 out of range", "--skip-out-of-range")
    assert_same(result(f"{line} --skip-out-of-range"), np.float32([2, 0]))


def test_a_decoders_rows_are_named_or_refused():
    stored = np.random.default_rng(0).integers(0, 256, (48, 16), "u1")
    stored.tofile("stored.nv12")
    np.vstack([stored[:24], stored[32:44]]).tofile("tight.nv12")
    flags = "--format nv12 --frame 16x24 --size 8x8 --pitch 16"
    assert_refused(f"prepare stored.nv12 {flags}", "stored.nv12", "give its rows")
    for layout in ["--rows 32", "--offsets 0,512"]:
        assert_same(result(f"prepare stored.nv12 {flags} {layout}"), result(f"prepare tight.nv12 {flags}"))


def test_a_named_device_never_falls_back():
    np.save("i.npy", np.array([[0]]))
    np.save("u.npy", np.ones(1))
    assert_refused(
        "scatter u.npy --indices i.npy --updates u.npy --reduce add --device opencl", "add on f64", "CPU only"
    )
    assert_refused("floor u.npy --device opencl:99", "opencl:99")


def with_header(text, length=None):
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", length or len(text)) + text.encode()


def test_bad_files_are_refused_with_their_name_and_cause():
    np.save("good.npy", np.ones((4, 4), np.float32))
    good, claim = Path("good.npy").read_bytes(), "{'descr': '<f4', 'fortran_order': False, 'shape': (%s)}\n"
    for contents, cause in [
        (b"", "empty"),
        (b"1,2,3\n", "not a .npy"),
        (good[:7], "truncated"),
        (good[:40], "truncated"),
        (good[:-1], "truncated"),
        (good + good, "only one"),
        (with_header(claim % "1000000, 1000000"), "truncated"),
        (with_header(claim % f"{2**40}, {2**40}"), "overflows"),
        (with_header(claim % "-1,"), "damaged"),
        (with_header(claim % ("1," * 9)), "rank 9"),
        (with_header("{", 2**32 - 1), "header claims"),
        (with_header("(" * 5000), "not supported"),
    ]:
        Path("bad.npy").write_bytes(contents)
        assert_refused("floor bad.npy", "bad.npy", cause)
    for array in [np.ones(2, complex), np.array(["text"]), np.array([None]), np.ones(2, "f4,i4")]:
        np.save("bad.npy", array)
        assert_refused("reverse bad.npy --axis 0", "bad.npy", "not supported")
    np.savez("both.npz", a=1)
    assert_refused("floor both.npz", "both.npz", "unzip")
    assert_refused("floor missing.npy", "missing.npy", "No such file")
    np.save("other.npy", np.ones((3, 4), np.float32))
    assert_refused("concat good.npy other.npy --axis 1", "other.npy", "expected extent 4 on axis 0, found 3")
    assert_refused("fill --shape 1000000,1000000,1000", "no memory")


def test_wrong_usage_exits_with_2():
    np.save("a.npy", np.ones(2, np.uint8))
    for line in [
        "floor a.npy",
        "tile a.npy -o b.npy",
        "floor a.npy -o b.npy --device tpu",
        "concat a.npy a.npy --axis 0 --quant 1:0 -o b.npy",
        "concat a.npy --axis 0 --quant 0:0 -o b.npy",
        "scatter a.npy --zeros 2 --indices a.npy --updates a.npy -o b.npy",
        "split a.npy --axis 0 -o b.npy -o b.npy",
        "split a.npy --axis 0 -o b.npy -o ./b.npy",
        "pad a.npy --pads 1:1 --value x -o b.npy",
        "fill --shape 2 --type f16 --value 1e9 -o b.npy",
        "fill --shape 2 --type qu8 -o b.npy",
        "cast a.npy --to qu8 -o b.npy",
        "cast a.npy --to f32 -o b.txt",
        "bench nothing",
    ]:
        clops(line, status=2)
    assert "a whole number, not '123.675'" in clops("quantize a.npy --quant 0.017:123.675 -o b.npy", status=2).stderr
    assert os.listdir() == ["a.npy"]


def test_an_output_may_be_a_link_to_a_file_that_does_not_exist_yet():
    np.save("a.npy", np.arange(4))
    os.mkdir("results")
    Path("results/link.npy").symlink_to("b.npy")
    clops("split a.npy --axis 0 -o results/link.npy -o results/b.npy", status=2)
    clops("reverse a.npy --axis 0 -o results/link.npy")
    assert Path("results/link.npy").is_symlink()
    assert np.load("results/b.npy").tolist() == [3, 2, 1, 0]


def test_split_writes_all_its_files_or_none():
    np.save("a.npy", np.arange(4))
    clops("split a.npy --axis 0 -o b.npy -o missing/c.npy", status=1)
    assert os.listdir() == ["a.npy"]


def test_peak_memory_is_near_the_size_of_the_tensors():
    size = 128 << 20
    np.save("in.npy", np.asfortranarray(np.ones((4096, size // 4 // 4096), ">f4")))
    # A new interpreter, because a child's peak starts at that of the process that forked it.
    measure = "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], check=True); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    words = [sys.executable, "-c", measure, CLOPS, "floor", "in.npy", "-o", "out.npy", "--device", "cpu"]
    assert int(subprocess.check_output(words)) * 1024 < 1.2 * 2 * size


def test_without_opencl_the_cpu_is_used():
    nothing = {"CLOPS_OPENCL_LIBRARY": "/nowhere/libOpenCL.so"}
    assert "matches the reference" in clops("demo", **nothing).stdout
    assert Image.open("clops-demo.png").size == (1095, 540)
    assert "/nowhere/libOpenCL.so" in json.loads(clops("devices --json", **nothing).stdout)["passed_over"][0]
    assert "no OpenCL device" in clops("check --device opencl", status=1, **nothing).stderr
    assert "no GPU" in clops("demo --device gpu", status=1, **nothing).stderr
    assert "libOpenCL" not in subprocess.check_output(["ldd", CLOPS], text=True)


def test_a_board_without_an_icd_loader():
    listing = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True)
    Path("libmali.so.1").symlink_to(next(line for line in listing.splitlines() if "libOpenCL.so.1" in line).split()[-1])
    for broken in ["libOpenCL.so.1", "libOpenCL.so"]:
        Path(broken).touch()
    board = {"LD_LIBRARY_PATH": os.getcwd()}
    assert json.loads(clops("devices --json", **board).stdout)["devices"][0]["library"] == "libmali.so.1"
    assert "matches the reference" in clops("demo --device opencl", **board).stdout


def test_a_library_that_hands_out_its_functions_as_a_pixels_does():
    Path("pixel.c").write_text("""
        #include <dlfcn.h>
        static void *real;
        void enableOpenCL(void) { real = dlopen("libOpenCL.so.1", RTLD_NOW); }
        void *loadOpenCLPointer(const char *name) { return real ? dlsym(real, name) : 0; }
    """)
    subprocess.run(["gcc", "-shared", "-fPIC", "pixel.c", "-o", "libOpenCL-pixel.so"], check=True)
    assert json.loads(clops("devices --json", CLOPS_OPENCL_LIBRARY="./libOpenCL-pixel.so").stdout)["devices"]


@pytest.fixture
def floor():
    np.save("in.npy", np.float32([1.5]))
    return "floor in.npy --device opencl"


def test_a_bundle_is_used_or_else_explained(floor):
    clops("precompile --operators floor --types f32 -o good.bundle")
    assert "warning" not in clops(f"{floor} --bundle good.bundle -o out.npy").stderr
    assert_refused("reverse in.npy --axis 0 --device opencl --bundle good.bundle", "bundle lacks the program copy")
    Path("cut.bundle").write_bytes(Path("good.bundle").read_bytes()[:-9])
    for bundle, word in [
        ("cut.bundle", "damaged"),
        (Path(__file__).parent / "suite/fixtures/version-1.bundle", "stale"),
    ]:
        assert word in clops(f"{floor} --bundle {bundle} -o out.npy").stderr
        assert_same(np.load("out.npy"), np.float32([1]))


def test_the_cache_survives_concurrent_runs_damage_and_a_read_only_home(floor, tmp_path):
    home = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "POCL_CACHE_DIR": str(tmp_path / "pocl")}
    runs = [subprocess.Popen([CLOPS, *floor.split(), "-o", f"{n}.npy"], env=os.environ | home) for n in range(3)]
    assert [run.wait() for run in runs] == [0] * 3
    (cached,) = (tmp_path / "cache/clops").iterdir()
    written = cached.stat().st_mtime_ns
    assert "warning" not in clops(f"{floor} -o out.npy", **home).stderr
    assert cached.stat().st_mtime_ns == written

    cached.write_bytes(b"junk")
    assert "damaged" in clops(f"{floor} -o out.npy", **home).stderr
    assert "warning" not in clops(f"{floor} -o out.npy", **home).stderr
    # Unlike permissions, a file in the folder's place stops root too.
    assert_same(result(floor, **home | {"XDG_CACHE_HOME": str(tmp_path / "in.npy")}), np.float32([1]))


@on_each_device
def test_check_and_bench(device):
    assert "Every result matches" in clops(f"check --device {device}").stdout
    report = json.loads(clops(f"bench --json --shrink 256 --device {device}").stdout)
    assert (len(report["results"]), report["shrink"]) == (61, 256)
    assert report["results"][0]["inputs"] == [[32, 8192]]
    assert report["device"].startswith("CPU") == (device == "cpu")
    assert all(row["microseconds"] > 0 and row["copy_microseconds"] > 0 for row in report["results"])


def test_blocks_of_classes_do_not_shrink():
    report = json.loads(clops("bench select-argmax-blocked --json --shrink 300 --device cpu").stdout)
    assert report["results"][0]["inputs"] == [[1, 6, 27, 80, 16]]


def test_random_layouts_follow_their_seed_and_the_worst_are_named():
    def report(seed):
        return clops(f"bench layout --device cpu --shrink 1024 --cases 24 --seed {seed}").stdout

    table, worst = report(1).split("The worst are:")
    names, worst_names, others = (set(re.findall(r"layout-\S+", text)) for text in (table, worst, report(2)))
    assert len(names) == 24
    assert len(worst_names) == 10 and worst_names < names
    assert not names & others
