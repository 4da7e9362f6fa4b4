"""Tensor operators for Arm SoCs: everything around the NPU, with the same bytes on the CPU and on a GPU.

Each function takes NumPy arrays, DLPack producers on the CPU, `Tensor`s on a device, or the `Value`s of a
`Pipeline`, and returns the same kind. `out=` names where the result goes, and `device=` where the work runs.
docs/python.md is the guide.
"""

from . import _arithmetic, _drawing, _indexed, _movement, _picture, _products, _selecting
from ._apply import set_threads
from ._arithmetic import *
from ._decoder import Decoder, Found
from ._device import Device, Tensor, devices
from ._drawing import *
from ._indexed import *
from ._movement import *
from ._onnx import Cut, Model
from ._picture import *
from ._pipeline import Pipeline
from ._products import *
from ._selecting import *
from ._value import Value

__all__ = ["Cut", "Decoder", "Device", "Found", "Model", "Pipeline", "Tensor", "Value", "devices", "set_threads"]
__all__ += _arithmetic.__all__
__all__ += _drawing.__all__
__all__ += _indexed.__all__
__all__ += _movement.__all__
__all__ += _picture.__all__
__all__ += _products.__all__
__all__ += _selecting.__all__
