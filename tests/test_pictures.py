"""Pictures as cameras and programs write them."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import CLOPS, assert_refused, assert_same, attempt, clops, on_each_device, result
from PIL import Image, ImageOps

RANDOM = np.random.default_rng(0)


@on_each_device
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P", "I;16"])
def test_png(device, mode):
    picture = Image.fromarray(RANDOM.integers(0, 256, (9, 70, 3), np.uint8))
    picture = (
        Image.fromarray(RANDOM.integers(0, 65536, (9, 70), np.uint16)) if mode == "I;16" else picture.convert(mode)
    )
    picture.save("in.png")
    clops(f"reverse in.png --axis 1 -o out.png --device {device}")
    assert_same(
        np.asarray(Image.open("out.png")), np.asarray(picture.convert("RGB") if mode == "P" else picture)[:, ::-1]
    )


@pytest.mark.parametrize(("mode", "progressive"), [("RGB", False), ("RGB", True), ("L", False), ("CMYK", False)])
def test_jpeg_is_read_the_way_up_that_a_viewer_shows(ramps, mode, progressive):
    exif = Image.Exif()
    exif[0x0112] = 6
    ramps.convert(mode).save("in.jpg", exif=exif, progressive=progressive)
    shown = np.asarray(ImageOps.exif_transpose(Image.open("in.jpg")).convert("L" if mode == "L" else "RGB"))
    found = result("reverse in.jpg --axis 1").astype(int)
    assert np.abs(found - shown.reshape(120, 90, -1)[:, ::-1]).mean() < 1


@pytest.mark.parametrize("name", ["in.jpg", "in.png"])
def test_truncated_pictures_are_refused(name):
    Image.fromarray(RANDOM.integers(0, 256, (64, 64, 3), np.uint8)).save(name)
    whole = Path(name).read_bytes()
    for length in [30, len(whole) // 2, len(whole) * 9 // 10]:
        Path(name).write_bytes(whole[:length])
        assert_refused(f"reverse {name} --axis 1", name, "truncated")


@pytest.fixture
def ramps():
    rows, columns = np.mgrid[:90, :120].astype(np.uint8)
    return Image.fromarray(np.dstack([2 * rows, 2 * columns, rows + columns]))


@pytest.mark.parametrize("name", ["in.jpg", "in.png", "in.npy"])
def test_a_pipe_gives_what_a_file_does(ramps, name):
    np.save(name, ramps) if name == "in.npy" else ramps.save(name)
    # The first bytes come alone, as from a slow network.
    slowly = f"{{ head -c 1 {name}; sleep 0.2; tail -c +2 {name}; }}"
    subprocess.run(f"{slowly} | {CLOPS} reverse /dev/stdin --axis 1 -o piped.npy", shell=True, check=True)
    assert_same(np.load("piped.npy"), result(f"reverse {name} --axis 1"))


@pytest.mark.parametrize("progressive", [False, True])
def test_padding_between_a_jpegs_headers_is_ignored(ramps, progressive):
    ramps.save("in.jpg", progressive=progressive)
    clean, expected = Path("in.jpg").read_bytes(), result("reverse in.jpg --axis 1")
    for marker in [b"\xff\xdb", b"\xff\xc4", b"\xff\xda"]:
        padded = clean.replace(marker, bytes(4) + marker, 1)
        Path("in.jpg").write_bytes(padded)
        assert_same(result("reverse in.jpg --axis 1"), expected)
        Path("in.jpg").write_bytes(padded[:-200])
        assert_refused("reverse in.jpg --axis 1", "truncated")


@pytest.mark.parametrize(
    "options",
    ["-sample 3x1", "-sample 1x3", "-sample 3x2", "-sample 4x1", "-sample 4x2", "-sample 1x4", "-arithmetic"],
)
def test_a_rare_form_of_jpeg_is_read_or_called_unsupported(ramps, options):
    ramps.save("in.ppm")
    subprocess.run(["cjpeg", *options.split(), "-outfile", "in.jpg", "in.ppm"], check=True)
    ran = attempt("slice in.jpg -o out.npy")
    if ran.returncode == 0:
        assert np.abs(np.load("out.npy").astype(int) - np.asarray(ramps)).mean() < 3
    else:
        assert ran.returncode == 1 and "unsupported form" in ran.stderr and "damaged" not in ran.stderr, ran.stderr
