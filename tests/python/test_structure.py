"""The package's own source."""

import ast
import graphlib
from pathlib import Path

import pytest
import wingbeat


def imports_of(source, modules):
    """The modules of the package that this imports, inside functions too."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            origin = ".".join(filter(None, ["wingbeat" if node.level else "", node.module]))
            names |= {f"{origin}.{alias.name}" if origin == "wingbeat" else origin for alias in node.names}
    own = {name.partition(".")[2] for name in names if name.partition(".")[0] == "wingbeat"}
    return {name if name in modules else "__init__" for name in own}


def check_no_circle(sources):
    modules = {*sources, "_native"}
    graphlib.TopologicalSorter({name: imports_of(text, modules) for name, text in sources.items()}).prepare()


def test_no_modules_import_each_other_in_a_circle():
    sources = {path.stem: path.read_text("utf-8") for path in Path(wingbeat.__file__).parent.glob("*.py")}
    assert "_torch_operator" in sources
    check_no_circle(sources)


@pytest.mark.parametrize(
    "statement", ["import wingbeat.a as x", "from wingbeat import a", "from wingbeat.a import x", "from . import a"]
)
def test_an_import_inside_a_function_closes_a_circle(statement):
    with pytest.raises(graphlib.CycleError):
        check_no_circle({"a": "from wingbeat import b", "b": f"def f():\n    {statement}"})
