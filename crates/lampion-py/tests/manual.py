"""Finding the manual's examples, and running those in Python."""

import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import lampion

ROOT = Path(__file__).parents[3]
COMMAND = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/lampion"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page: Path, language: str) -> list[str]:
    """The page's code in this language."""
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def shrunk(function: Callable[..., Any], **small: object) -> Callable[..., Any]:
    """`function`, with these keywords in place of its caller's."""
    return lambda *arguments, **keywords: function(*arguments, **keywords | small | {"spp": 4, "device": "cpu"})


def run_python(examples: list[str], **names: object) -> None:
    """Runs the examples in turn, at tiny sizes. They find `names`, and some probes."""
    names |= {"positions": [[0, 0, 1]], "normals": [[0, 0, 1]]}
    with ExitStack() as patches:
        for module, name in [(lampion, "render"), (lampion.distributed, "render"), (lampion.bake, "lightmaps")]:
            patches.enter_context(mock.patch.object(module, name, shrunk(getattr(module, name), size=(12, 8))))
        for name in ("probes", "grid"):
            patches.enter_context(mock.patch.object(lampion.bake, name, shrunk(getattr(lampion.bake, name))))
        for example in examples:
            exec(example, names)
