"""The examples in the manual and in the command's help."""

import base64
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

import numpy as np
import pytest
from manual import COMMAND, PAGES, ROOT, blocks, run_python

import lampion

Shell = Callable[[list[str]], None]

pytestmark = pytest.mark.filterwarnings("ignore::lampion.SceneWarning")


def stand_in_scene() -> str:
    """A wall under two lamps, with lightmap UVs and an animation, named as the examples expect."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]])
    arrays = [np.pad(corners, ((0, 0), (0, 1))), corners, np.array([[0], [1]]), np.eye(2, 3) / 10]
    data = [array.astype("<f4").tobytes() for array in arrays]
    kinds = {1: "SCALAR", 2: "VEC2", 3: "VEC3"}
    names = ["Wall", "Lamp", "Neon"]
    attributes = {"POSITION": 0, "TEXCOORD_0": 1, "TEXCOORD_1": 1}
    file = {
        "asset": {"version": "2.0"},
        "buffers": [
            {"byteLength": len(each), "uri": f"data:;base64,{base64.b64encode(each).decode()}"} for each in data
        ],
        "bufferViews": [{"buffer": index, "byteLength": len(each)} for index, each in enumerate(data)],
        "accessors": [
            {"bufferView": index, "componentType": 5126, "count": len(array), "type": kinds[array.shape[1]]}
            for index, array in enumerate(arrays)
        ],
        "materials": [{}, *[{"emissiveFactor": [1, 1, 1], "doubleSided": True}] * 2],
        "meshes": [{"primitives": [{"attributes": attributes, "material": index}]} for index in range(3)],
        "nodes": [{"name": name, "mesh": index, "translation": [index, 0, index]} for index, name in enumerate(names)],
        "scenes": [{"nodes": [0, 1, 2]}],
        "animations": [
            {
                "name": "Run",
                "samplers": [{"input": 2, "output": 3}],
                "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            }
        ],
    }
    return json.dumps(file)


@pytest.fixture
def desk(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Moves to a folder with the files that the examples take for granted."""
    monkeypatch.chdir(tmp_path)
    for name in ("city", "fox", "helmet", "level", "walk"):
        Path(f"{name}.glb").write_text(stand_in_scene())
    Path("probes.json").write_text(blocks(ROOT / "docs/baking.md", "json")[0])
    Path("studio.hdr").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n" + bytes([128] * 8))
    Path(".config/fish/completions").mkdir(parents=True)
    lampion.render(lampion.load("city.glb"), size=(12, 8), spp=2, layers=["albedo"], device="cpu").save("quick.exr")
    shutil.copy("quick.exr", "reference.exr")


@pytest.fixture
def shell(desk: None, tmp_path: Path, absent: Callable[[str], NoReturn]) -> Shell:
    """Runs scripts in which `lampion` makes tiny pictures."""
    if not COMMAND.exists():
        absent("the lampion command")
    launcher = tmp_path / "lampion"
    words = [sys.executable, "-S", Path(__file__).with_name("tiny_command.py"), COMMAND]
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    launcher.chmod(0o755)
    slurm = {"SLURM_CPUS_PER_TASK": "1", "SLURM_ARRAY_TASK_ID": "3"}
    environment = {**os.environ, **slurm, "HOME": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}

    def run(scripts: list[str]) -> None:
        if "-o city.exr" not in "".join(scripts):
            shutil.copy("quick.exr", "city.exr")
        for script in scripts:
            if "--denoise" in script and "LAMPION_OIDN" not in os.environ:
                absent("Open Image Denoise")
            done = subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, text=True)
            assert done.returncode == 0 and "error:" not in done.stderr, f"{script}\n{done.stderr}"

    return run


def commands_on(page: Path) -> list[str]:
    """Each block that runs `lampion`, without the lines that install it or submit it to a cluster."""
    scripts = [re.sub(r"(?m)^(cargo|sbatch|job=).*$", "", block) for block in blocks(page, "sh")]
    # The command's own tests follow the guide to the graph `mine`, on a GPU.
    return [script for script in scripts if re.search(r"\blampion \w", script) and not re.search(r"\bmine\b", script)]


def help_pages(*command: str) -> Iterator[tuple[str, str]]:
    """The name and the help of a command, and of each below it."""
    text = subprocess.run([COMMAND, *command, "--help"], check=True, capture_output=True, text=True).stdout
    yield " ".join(["lampion", *command]), text
    listed = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"(?m)^  (?!help )(\S+)", listed):
        yield from help_pages(*command, name)


@pytest.mark.parametrize("page", [page for page in PAGES if commands_on(page)], ids=lambda page: page.stem)
def test_the_manuals_commands_run(page: Path, shell: Shell) -> None:
    shell(commands_on(page))


def test_every_commands_help_has_examples_that_run(shell: Shell) -> None:
    pages = dict(help_pages())
    assert {"lampion render", "lampion graph new"} <= pages.keys()
    for name, text in pages.items():
        examples = text.partition("\nExamples:\n")[2]
        assert f"  {name} " in examples.replace("\n", " "), f"`{name} --help` has no example of itself"
        Path("city.exr").unlink(missing_ok=True)
        shell(examples.splitlines())


def test_bash_completes_a_flags_value(shell: Shell) -> None:
    ask = "COMP_WORDS=(lampion render --light-sampling fo); COMP_CWORD=3; _lampion lampion fo --light-sampling"
    shell([f'eval "$(lampion completions bash)"; {ask}; test "${{COMPREPLY[*]}}" = form-factor'])


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem)
def test_the_manuals_python_runs(page: Path) -> None:
    # `test_distributed.py` has a cluster for the rest.
    run_python([block for block in blocks(page, "python") if "distributed" not in block])


def test_the_manuals_rust_is_among_the_doctests() -> None:
    doctests = (ROOT / "crates/lampion/src/manual.rs").read_text()
    left_out = [page.name for page in PAGES if blocks(page, "rust") and f'/{page.name}"' not in doctests]
    # That page quotes a build script, and the code around what it generates.
    assert left_out == ["kernel-subset.md"]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_the_manuals_links_lead_somewhere(page: Path) -> None:
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)$", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], path
