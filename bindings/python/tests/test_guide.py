"""The guide's code runs, and its table names every function."""

import inspect
import re
from pathlib import Path

import clops

GUIDE = (Path(__file__).parents[3] / "docs/python.md").read_text()


def test_its_code_runs():
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)), names)  # noqa: S102
    assert names["cells"].tolist() == [[1, 0]]
    assert names["rows"][0, :4].tolist() == [30, 0, 60, 30]


def test_its_table_is_whole():
    functions = {name for name in clops.__all__ if inspect.isfunction(getattr(clops, name))}
    assert set(re.findall(r"`(\w+)`", GUIDE.partition("| Kind |")[2].partition("\n\n")[0])) == functions - {
        "devices",
        "set_threads",
    }
