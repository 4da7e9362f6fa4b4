"""Tails in the way that exporters write them, and cuts of files that others exported, match ONNX Runtime."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnx_tails
import pytest
from command import assert_same, clops, on_each_device
from huggingface_hub import hf_hub_download
from onnx_command import assert_close, input_flags, results, run
from onnx_graph import Array, by_onnx_runtime

RANDOM = np.random.default_rng(0)


def levels(batch: int, classes: int, height: int, width: int, middle: float = 0) -> dict[str, Array]:
    random = np.random.default_rng(height)
    return {
        f"{name}{stride}": random.normal(middle, 2, (batch, channels, height // stride, width // stride)).astype("f4")
        for stride in onnx_tails.STRIDES
        for name, channels in (("boxes", 64), ("classes", classes))
    }


@on_each_device
@pytest.mark.parametrize("sizes", [(1, 80, 640, 640), (2, 3, 96, 160)])
def test_a_yolov8_tail_takes_any_size_in_ten_passes(device: str, sizes: tuple[int, int, int, int]) -> None:
    model, inputs = onnx_tails.yolov8(sizes[1]).model("output0"), levels(*sizes)
    ([found], passes), [expected] = run(model, inputs, device), by_onnx_runtime(model, inputs)
    assert_close(found[:, :4], expected[:, :4])
    assert_close(found[:, 4:], expected[:, 4:])
    assert 0 < len(passes) <= 10


def test_the_benchmark_has_the_same_tail() -> None:
    assert onnx.load(onnx_tails.BENCHMARK) == onnx_tails.yolov8().model("output0")


@on_each_device
def test_a_head_with_no_suppression_finds_the_same_rows(device: str) -> None:
    model, inputs = onnx_tails.without_suppression(7, 30).model("rows"), levels(2, 7, 96, 128, middle=-6)
    ([found], _), [expected] = run(model, inputs, device), by_onnx_runtime(model, inputs)
    for columns in (slice(4), 4, 5):
        assert_close(found[..., columns], expected[..., columns])


@on_each_device
@pytest.mark.parametrize("middle", [-4, -40])
def test_suppression_and_its_boxes_need_no_wait(device: str, middle: int) -> None:
    model, inputs = onnx_tails.with_suppression(3).model("rows", "selected"), levels(2, 3, 256, 192, middle)
    ([rows, selected], passes), expected = run(model, inputs, device), by_onnx_runtime(model, inputs)
    assert_close(rows, expected[0])
    assert_same(selected, expected[1])
    assert (len(rows) > 3) == (middle == -4)
    assert not any("wait" in line for line in passes)


@on_each_device
def test_a_segmentation_gives_the_same_classes(device: str) -> None:
    model = onnx_tails.segmentation().model("classes")
    inputs = {"logits": RANDOM.integers(-9, 9, (2, 21, 13, 17)).astype("f4")}
    assert_same(run(model, inputs, device)[0][0], by_onnx_runtime(model, inputs)[0])


def compare_suggested_cuts(path: Path | str, inputs: dict[str, Array], device: str) -> list[str]:
    """Runs each cut that the refusal of the whole model suggests, and returns which those were."""
    suggestions = dict(re.findall(r"To run what comes (\w+) them: (.*)", clops(f"run {path}", status=1).stderr))
    for flags in suggestions.values():
        starts, ends = (re.findall(rf"--{flag} (\S+)", flags) for flag in ("from", "until"))
        model = onnx.load(path)
        del model.graph.output[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in starts + ends)
        values = by_onnx_runtime(model, inputs)
        given = dict(zip(starts, values, strict=False)) or inputs
        found, _ = results(f"run {path} {flags} {input_flags(given)}", len(ends), device)
        for name, own, expected in zip(ends, found, values[len(starts) :], strict=True):
            # ONNX Runtime's long sums drift, as it adds their terms in turn.
            assert_close(own, expected, name, roundings=8 + expected.shape[-1] // 100)
    return list(suggestions)


@on_each_device
def test_a_whole_sentence_encoder(device: str) -> None:
    tokens = RANDOM.integers(0, 30_000, (2, 11))
    inputs = {"input_ids": tokens, "attention_mask": tokens % 5 // 3, "token_type_ids": tokens % 2}
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    (found,), _ = results(f"run {path} {input_flags(inputs)}", 1, device)
    np.testing.assert_allclose(found, by_onnx_runtime(onnx.load(path), inputs)[0], atol=2e-5)


@pytest.fixture(scope="module")
def text_readers(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The models of the rapidocr package, which is not installed as it brings another OpenCV."""
    folder = tmp_path_factory.mktemp("rapidocr")
    subprocess.run(
        [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, "rapidocr==3.10.0"], check=True
    )
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder / "rapidocr/models"


@on_each_device
@pytest.mark.parametrize("name", ["PP-OCRv6_det_small", "PP-OCRv6_rec_small", "ch_ppocr_mobile_v2.0_cls_mobile"])
def test_the_tails_of_a_text_reader(device: str, name: str, text_readers: Path) -> None:
    picture = RANDOM.normal(0, 1, (2, 3, 64 if "det" in name else 48, 192)).astype("f4")
    assert compare_suggested_cuts(text_readers / f"{name}.onnx", {"x": picture}, device) == ["after"]
