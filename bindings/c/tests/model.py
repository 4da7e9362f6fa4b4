"""Writes the models of pipelines.c."""

import sys

import onnx.parser

# A node that clops lacks, a result of unknown length, and a node that waits for it.
WAITING = """
<ir_version: 10, opset_import: ["" : 17]>
test (float[1, 3] x) => (float[n] twice) <float zero = {0}, int64[1] all = {-1}, int64[1] two = {2}> {
    scores = Atan(x)
    flat = Reshape(scores, all)
    mask = Greater(flat, zero)
    positive = Compress<axis = 0>(flat, mask)
    twice = Tile(positive, two)
}
"""

DETECTOR = """
<ir_version: 10, opset_import: ["" : 17]>
test (float[1, 5, 2] x) => (float[1, 5, 2] head) <float[5, 1] strides = {8, 8, 8, 8, 1}> {
    cells = Atan(x)
    head = Mul(cells, strides)
}
"""

for text, path in zip((WAITING, DETECTOR), sys.argv[1:], strict=True):
    onnx.save(onnx.parser.parse_model(text), path)
