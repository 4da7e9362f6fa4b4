"""`clops prepare` against OpenCV's and Pillow's separate calls, byte for byte.

OpenCV's AArch64 wheels differ from its x86-64 ones by up to 2, and clops follows the latter.
"""

import math
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
from command import assert_refused, assert_same, clops, on_each_device, result
from PIL import Image
from skimage import data as photographs

FORMATS = ["nv12", "nv21", "i420", "yuyv", "uyvy", "grey", "rgb", "bgr", "rgba", "bgra", "rgb565"]
FORMATS += ["nv16", "nv24", "i422", "i444", "p010", "nv15"]
FILTERS = ["bilinear", "nearest", "bilinear-aa", "bicubic-aa"]
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
PACKED = {"grey": (1, "GRAY"), "bgr": (3, "BGR"), "rgba": (4, "RGBA"), "bgra": (4, "BGRA"), "rgb565": (2, "BGR565")}


def in_ten_bits(name, samples):
    """The bytes of a plane, as V4L2's manual lays them out."""
    if name == "p010":
        return (samples << 6).astype("<u2").view(np.uint8)
    bits = np.pad(samples, [(0, 0), (0, -samples.shape[1] % 4)])[..., None] >> np.arange(10) & 1
    return np.packbits(bits.reshape(len(samples), -1), 1, "little")


def drawn_frame(random, name, width, height):
    """Random planes, and OpenCV's RGB and grey of them. It converts even sizes only, so those are cropped."""
    even_width, even_height = width + width % 2, height + height % 2

    def noise(*shape):
        return random.integers(0, 256, shape, np.uint8)

    if name in ("nv12", "nv21", "i420"):
        whole = noise(even_height * 3 // 2, even_width)
        grey, chroma = whole[:height, :width], whole[even_height:]
        planes = [grey, *chroma.reshape(2, even_height // 2, -1)] if name == "i420" else [grey, chroma]
        return planes, cv2.cvtColor(whole, getattr(cv2, f"COLOR_YUV2RGB_{name.upper()}"))[:height, :width], grey
    if name in ("yuyv", "uyvy"):
        whole = noise(height, even_width, 2)
        rgb, grey = (cv2.cvtColor(whole, getattr(cv2, f"COLOR_YUV2{to}_{name.upper()}")) for to in ("RGB", "GRAY"))
        return [whole.reshape(height, -1)], rgb[:, :width], grey[:, :width]
    if name in ("nv16", "nv24", "i422", "i444"):
        shared = 1 if name.endswith("4") else 2
        grey, chroma = noise(height, width), noise(height, -(-width // shared), 2)
        # OpenCV has these only as YUYV, so each pixel becomes a pair of that.
        u, v = chroma.repeat(shared, 1)[:, :width].transpose(2, 0, 1)
        rgb = cv2.cvtColor(np.dstack([grey, u, grey, v]).reshape(height, -1, 2), cv2.COLOR_YUV2RGB_YUYV)[:, ::2]
        return [grey, *([chroma.reshape(height, -1)] if name[0] == "n" else chroma.transpose(2, 0, 1))], rgb, grey
    if name in ("p010", "nv15"):
        deep = random.integers(0, 1024, (even_height * 3 // 2, even_width))
        whole = ((deep + 2) >> 2).clip(max=255).astype(np.uint8)
        planes = [in_ten_bits(name, it) for it in (deep[:height, :width], deep[even_height:])]
        return planes, cv2.cvtColor(whole, cv2.COLOR_YUV2RGB_NV12)[:height, :width], whole[:height, :width]
    size, source = PACKED.get(name, (3, None))
    whole = noise(height, width, size)
    rgb = cv2.cvtColor(whole, getattr(cv2, f"COLOR_{source}2RGB")) if source else whole
    return [whole.reshape(height, -1)], rgb, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def save_raw(planes, pitch=None, name=""):
    share = {"nv24": 2, "i420": 0.5, "i422": 0.5}.get(name, 1)
    pitches = [pitch, *[pitch and math.ceil(pitch * share)] * (len(planes) - 1)]
    gaps = [wanted - plane.shape[1] if wanted else 0 for plane, wanted in zip(planes, pitches, strict=True)]
    rows = [np.pad(plane, [(0, 0), (0, gap)]) for plane, gap in zip(planes, gaps, strict=True)]
    Path("in.raw").write_bytes(b"".join(plane.tobytes() for plane in rows))


def resized(picture, width, height, how):
    if how == "bilinear":
        return cv2.resize(picture, (width, height), interpolation=cv2.INTER_LINEAR)
    if how == "nearest":
        rows, columns = ((2 * np.arange(to) + 1) * n // (2 * to) for n, to in zip(picture.shape, (height, width)))
        return picture[rows][:, columns]
    # Given both axes at once, Pillow sometimes goes down first.
    method = Image.Resampling.BILINEAR if how == "bilinear-aa" else Image.Resampling.BICUBIC
    return np.asarray(Image.fromarray(picture).resize((width, len(picture)), method).resize((width, height), method))


def placed(picture, size, fit, how, fill=114, number=float):
    """Ultralytics' letterbox, or torchvision's Resize and CenterCrop. `number` is the type of the ratio."""
    sides = picture.shape[1::-1]
    if fit == "stretch":
        new = size
    elif fit in ("letterbox", "corner"):
        ratio = min(number(to) / side for to, side in zip(size, sides, strict=True))
        new = [max(round(side * ratio), 1) for side in sides]
    else:
        covering = max(Fraction(to, side) for to, side in zip(size, sides, strict=True))
        new = [int(side * (Fraction(int(fit[6:]), min(sides)) if fit[6:] else covering)) for side in sides]
    room_x, room_y = (max(to - side, 0) for to, side in zip(size, new, strict=True))
    borders = room_y // 2, (room_y + 1) // 2, room_x // 2, (room_x + 1) // 2
    borders = (0, room_y, 0, room_x) if fit == "corner" else borders
    picture = cv2.copyMakeBorder(resized(picture, *new, how), *borders, cv2.BORDER_CONSTANT, value=[fill] * 3)
    left, top = (round((side - to) / 2) for side, to in zip(picture.shape[1::-1], size, strict=True))
    return np.atleast_3d(picture[top : top + size[1], left : left + size[0]])


def drawn_size(random, most):
    return [int(random.choice([1, 2, *random.integers(3, most, 8)])) for _ in range(2)]


@on_each_device
@pytest.mark.parametrize("name", FORMATS)
def test_seeded_frames_equal_the_separate_calls(device, name):
    random = np.random.default_rng([FORMATS.index(name), device == "cpu"])
    for case in range(40 if device == "cpu" else 8):
        (width, height), size = drawn_size(random, 700), drawn_size(random, 400)
        planes, rgb, grey = drawn_frame(random, name, width, height)
        pitch = planes[0].shape[1] + int(random.integers(2, 40)) if random.random() < 0.5 else None
        save_raw(planes, pitch, name)
        how, fill, channels = FILTERS[case % 4], int(random.integers(256)), random.choice(["rgb", "bgr", "grey"])
        picture = {"rgb": rgb, "bgr": rgb[..., ::-1], "grey": grey}[channels]
        line = f"prepare in.raw --format {name} --frame {width}x{height} --size {size[0]}x{size[1]} --filter {how}"
        line += f" --fill {fill} --channels {channels} --device {device}" + (f" --pitch {pitch}" if pitch else "")
        if random.random() < 0.5:
            x, y = random.integers(width), random.integers(height)
            w, h = random.integers(width - x) + 1, random.integers(height - y) + 1
            picture, line = picture[y : y + h, x : x + w], f"{line} --crop {x},{y},{w},{h}"
        if turn := random.choice([0, 0, *TURNS]):
            picture, line = cv2.rotate(picture, TURNS[turn]), f"{line} --rotate {turn}"
        if random.random() < 0.3:
            picture, line = cv2.flip(picture, 1), f"{line} --mirror"
        fit = random.choice(["letterbox", "corner", "stretch", "cover", f"cover:{random.integers(1, 200)}"])
        assert_same(result(f"{line} --fit {fit}"), placed(picture, size, fit, how, fill), f"{line} --fit {fit}")


@on_each_device
@pytest.mark.parametrize(("width", "to"), [(16384, 1024), (16383, 2048), (16384, 16383), (3, 16384), (16381, 7)])
def test_the_longest_sides_round_their_weights_as_opencv_does(device, width, to):
    row = np.random.default_rng(to).integers(0, 256, (2, width, 3), np.uint8)
    for picture, size in (row, (to, 3)), (row.transpose(1, 0, 2).copy(), (3, to)):
        np.save("in.npy", picture)
        found = result(f"prepare in.npy --size {size[0]}x{size[1]} --fit stretch --device {device}")
        assert_same(found, cv2.resize(picture, size))


@on_each_device
@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_photographs_by_the_recipes(device, name):
    """The photographs come with scikit-image, which credits them."""
    photo = getattr(photographs, name)()
    Image.fromarray(photo).save("photo.png")
    yolo = placed(photo, (640, 640), "letterbox", "bilinear")
    found = result(f"prepare photo.png --size 640x640 --std 255 --to f32 --layout chw --device {device}")
    assert_same(found, yolo.transpose(2, 0, 1).astype("f4") / np.float32(255))

    mean, std = np.float32([123.675, 116.28, 103.53]), np.float32([58.395, 57.12, 57.375])
    line = f"prepare photo.png --size 224x224 --fit cover:256 --device {device}"
    line += " --mean 123.675,116.28,103.53 --std 58.395,57.12,57.375"
    for how in FILTERS[2:]:
        real = (placed(photo, (224, 224), "cover:256", how) - mean) / std
        assert_same(result(f"{line} --filter {how} --to f16"), real.astype("f2"))
        stored = (np.rint(real / np.float32(0.0187)) - 14).clip(-128, 127).astype("i1")
        assert_same(result(f"{line} --filter {how} --to i8 --quant 0.0187:-14"), stored)

    height, width = (side // 2 * 2 for side in photo.shape[:2])
    yuv = cv2.cvtColor(photo[:height, :width], cv2.COLOR_RGB2YUV_I420)
    save_raw([yuv])
    found = result(f"prepare in.raw --format i420 --frame {width}x{height} --size 320x256 --device {device}")
    assert_same(found, placed(cv2.cvtColor(yuv, cv2.COLOR_YUV2RGB_I420), (320, 256), "letterbox", "bilinear"))


@on_each_device
@pytest.mark.parametrize("fit", ["letterbox", "corner", "stretch", "cover", "cover:40"])
@pytest.mark.parametrize("dtype", ["i4", "f4"])
def test_boxes_equal_their_crops(device, fit, dtype):
    random = np.random.default_rng(len(fit))
    planes, rgb, _ = drawn_frame(random, "nv12", 301, 203)
    save_raw(planes)
    corners = random.uniform(-20, 250, (60, 2))
    boxes = np.hstack([corners, corners + random.uniform(-5, 120, (60, 2))]).astype(dtype)
    np.save("boxes.npy", boxes)
    line = f"prepare in.raw --format nv12 --frame 301x203 --boxes boxes.npy --size 48x31 --fit {fit} --device {device}"
    for box, found in zip(boxes, result(line), strict=True):
        x1, y1, x2, y2 = (max(whole(it), 0) for it, whole in zip(box, [math.floor] * 2 + [math.ceil] * 2, strict=True))
        crop = rgb[y1:y2, x1:x2]
        expected = placed(crop, (48, 31), fit, "bilinear", number=Fraction) if crop.size else np.full_like(found, 114)
        assert_same(found, expected, str(box))


@on_each_device
def test_the_area_filter_is_within_one_of_opencv(device):
    random = np.random.default_rng(0)
    sizes = [((90, 60), it) for it in [(30, 20), (45, 30), (180, 120), (31, 100), (200, 7), (90, 60)]]
    for (width, height), size in sizes + [(drawn_size(random, 300), drawn_size(random, 200)) for _ in range(20)]:
        planes, rgb, _ = drawn_frame(random, "nv12", width, height)
        save_raw(planes)
        line = f"prepare in.raw --format nv12 --frame {width}x{height} --size {size[0]}x{size[1]} --fit stretch"
        found = result(f"{line} --filter area --device {device}").astype(int)
        assert abs(found - cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)).max() <= 1, line


@on_each_device
@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
@pytest.mark.parametrize("is_full", [False, True])
def test_frames_for_an_encoder_are_within_one_of_their_standard(device, matrix, is_full):
    np.save("in.npy", noise := np.random.default_rng(0).integers(0, 256, (50, 91, 3), np.uint8))
    rgb = placed(noise, (70, 62), "letterbox", "bilinear").astype(float)
    red, blue = (0.299, 0.114) if matrix == "bt601" else (0.2126, 0.0722)
    luma = rgb @ [red, 1 - red - blue, blue]
    chroma = (rgb[..., [2, 0]] - luma[..., None]) / [2 - 2 * blue, 2 - 2 * red] * (1 if is_full else 224 / 255) + 128
    luma, chroma = luma if is_full else luma * 219 / 255 + 16, chroma.reshape(31, 2, 35, 2, 2).mean((1, 3))
    line = f"prepare in.npy --size 70x62 --matrix {matrix} --device {device}" + " --full-range" * is_full
    for channels, planes in ("nv12", chroma), ("i420", chroma.transpose(2, 0, 1)):
        assert abs(result(f"{line} --channels {channels}") - np.vstack([luma, planes.reshape(31, 70)])).max() <= 1


@on_each_device
def test_a_mosaic_keeps_the_rest_of_its_frame(device):
    random = np.random.default_rng(0)
    planes, _, _ = drawn_frame(random, "nv12", 64, 40)
    save_raw(planes)
    np.save("wall.npy", wall := random.integers(0, 256, (90, 100), np.uint8))
    line = f"prepare in.raw --format nv12 --frame 64x40 --size 64x40 --channels nv12 --into wall.npy --device {device}"
    wall[6:46, 34:98], wall[63:83, 34:98] = planes
    assert_same(result(f"{line} --at 34,6"), wall)
    assert_refused(f"{line} --at 33,6", "33", "even")
    assert_refused(f"{line} --at 38,6", "38", "100")
    assert_refused("prepare wall.npy --size 5x4 --channels i420", "5", "even")


@on_each_device
@pytest.mark.parametrize("channels", ["rgba", "bgra"])
def test_frames_for_a_display_are_opaque(device, channels):
    planes, rgb, _ = drawn_frame(np.random.default_rng(0), "nv12", 131, 40)
    save_raw(planes)
    expected = cv2.cvtColor(
        placed(rgb, (100, 50), "letterbox", "bilinear"), getattr(cv2, f"COLOR_RGB2{channels.upper()}")
    )
    line = f"prepare in.raw --format nv12 --frame 131x40 --size 100x50 --channels {channels} --device {device}"
    assert_same(result(line), expected)


def test_alpha_is_dropped_and_grey_is_repeated():
    noise = np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8)
    for pixels, channels in (noise, [0, 1, 2]), (noise[..., :2], [0, 0, 0]), (noise[..., 0], [0, 0, 0]):
        Image.fromarray(pixels).save("in.png")
        assert_same(result("prepare in.png --size 7x5"), noise[..., channels])


def test_refusals_name_their_numbers():
    Path("in.raw").write_bytes(bytes(100))
    np.save("boxes.npy", np.zeros((2, 4), "i8"))
    np.save("wide.npy", np.zeros((4, 4, 3), "u2"))
    grey = "prepare in.raw --format grey --frame 10x10 --size 4x4"
    assert_refused("prepare in.raw --format nv12 --frame 10x10 --size 4x4", "in.raw", "150", "100")
    assert_refused("prepare in.raw --format grey --frame 9x9 --size 4x4", "in.raw", "81", "100")
    assert_refused("prepare /dev/zero --format grey --frame 9x9 --size 4x4", "81", "more")
    assert_refused("prepare in.raw --format grey --frame 16385x1 --size 4x4", "16385", "16384")
    assert_refused("prepare wide.npy --size 4x4", "wide.npy", "u16")
    assert_refused(f"{grey} --pitch 9", "pitch of 9", "10")
    assert_refused(f"{grey} --crop 0,5,4,6", "y = 5", "10")
    assert_refused(f"{grey} --std 0", "deviation 0")
    assert_refused(f"{grey} --boxes boxes.npy", "boxes.npy", "i32 or f32")
    assert_refused(f"{grey} --boxes boxes.npy --filter bicubic-aa", "antialiased")
    for flags in "--to i8", "--to f32 --quant 1:0", "--mean 1,2", "--channels grey --std 1,2,3", "--fit cover:x":
        clops(f"{grey} {flags} -o out.npy", status=2)


@on_each_device
@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
@pytest.mark.parametrize("size", [(224, 224), (333, 257), (800, 640)])
def test_the_fast_filter_stays_near_bilinear(device, name, size):
    photo = getattr(photographs, name)()[:300, :450]
    options = f"--size {size[0]}x{size[1]} --fit stretch --filter bilinear-fast --device {device}"
    Image.fromarray(photo).save("photo.png")
    assert abs(result(f"prepare photo.png {options}").astype(int) - resized(photo, *size, "bilinear")).max() <= 2

    yuv = cv2.cvtColor(photo, cv2.COLOR_RGB2YUV_I420)
    save_raw([yuv])
    found = result(f"prepare in.raw --format i420 --frame 450x300 {options}").astype(int)
    assert abs(found - resized(cv2.cvtColor(yuv, cv2.COLOR_YUV2RGB_I420), *size, "bilinear")).mean() < 2
