"""Writes the model of pipelines.c: a node that clops lacks, a result of unknown length, and a node that waits for it."""

import sys

import onnx.parser

TEXT = """
<ir_version: 10, opset_import: ["" : 17]>
test (float[1, 3] x) => (float[n] twice) <float zero = {0}, int64[1] all = {-1}, int64[1] two = {2}> {
    scores = Atan(x)
    flat = Reshape(scores, all)
    mask = Greater(flat, zero)
    positive = Compress<axis = 0>(flat, mask)
    twice = Tile(positive, two)
}
"""

onnx.save(onnx.parser.parse_model(TEXT), sys.argv[1])
