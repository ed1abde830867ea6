"""The manual is true: its commands run or check out, its links lead somewhere, and its reference is current.

Blocks marked sh or python are run. Those marked bash need a key, a ROM or minutes, and are checked.
"""

import importlib.util
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

import harness
from harness.bundled import CONFIGS, PACKAGE
from harness.cli import main
from harness.config import Config
from harness.protocols import frozen
from tests.session.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "PROTOCOL.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
SHELL = pytest.mark.needs("bash", "cat", "seq")
# Other programs, whose flags are not ours to check.
OTHER_PROGRAMS = {
    "cd",
    "dask",
    "do",
    "done",
    "echo",
    "export",
    "for",
    "git",
    "kill",
    "source",
    "srun",
    "ssh",
    "uv",
    "uvx",
}
OTHER_PROGRAMS |= {"cat", "llama-server", "ollama", "pip", "vllm"}


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", text_of(page), re.M | re.S)
    return [text for kind, text in found if kind == language]


def commands(page, language):
    """Its lines, with a here-document as one."""
    text = "".join(blocks(page, language)).replace("\\\n", "")
    return [line for line in re.findall(r"^.*<<'END'\n(?s:.*?)^END$|^.+$", text, re.M) if line[0] != "#"]


def arguments_of(line):
    """Of a vharness command, and the file that it prints to; None for any other line."""
    if not (match := re.match(r"(?:uv run |\S*/bin/)?vharness (.*)", line)):
        return None
    arguments, _, file = match[1].partition(" > ")
    return shlex.split(arguments, comments=True), file.strip()


def pages_with(language):
    marks = {page: [SHELL] * any(not arguments_of(line) for line in commands(page, "sh")) for page in PAGES}
    found = [page for page in PAGES if blocks(page, language)]
    return [pytest.param(page, id=page.name, marks=marks[page] if language == "sh" else []) for page in found]


def carry_out(vharness, line):
    if not (command := arguments_of(line)):
        subprocess.run(["bash", "-ec", line], check=True)
        return
    printed = vharness(*command[0]).stdout
    if command[1]:
        Path(command[1]).write_text(printed, encoding="utf-8")


def resolve(arguments):
    command, rest = main, list(arguments)
    while isinstance(command, click.Group) and rest and not rest[0].startswith("-"):
        command = command.get_command(click.Context(command), rest.pop(0))
        assert command, arguments
    return command, rest


def check_command(line, page):
    """Raises unless what it names exists."""
    if found := arguments_of(line):
        command, rest = resolve(found[0])
        context = command.make_context("vharness", list(rest))
        assert context.args == []
        assert context.params.get("protocol") in (None, *frozen()) or "." in context.params["protocol"]
        for name in (word for word in rest if re.fullmatch(r"[\w.-]+\.yaml", word)):
            shown_elsewhere = name in re.sub(r"(?s)```bash.*?```", "", text_of(page))
            assert any(CONFIGS.rglob(name)) or shown_elsewhere, name
        return
    words = shlex.split(re.sub(r"^\s*(\w+=\S+\s*)*(uv run )?", "", line.partition("\n")[0]), comments=True)
    match words:
        case ["make", *targets]:
            assert all(f"\n{target}:" in text_of(REPOSITORY / "Makefile") for target in targets)
        case ["pytest", *rest]:
            assert all((REPOSITORY / word.partition("::")[0]).exists() for word in rest if "/" in word)
        case ["python", "-m", module, *_]:
            assert importlib.util.find_spec(module)
        case ["python", script, *_]:
            assert script == "-c" or (REPOSITORY / script).exists()
        case [program, *_]:
            assert program in OTHER_PROGRAMS


@pytest.mark.parametrize("page", pages_with("sh"))
@pytest.mark.slow
def test_the_commands_in_sh_blocks_run(vharness, page):
    for line in commands(page, "sh"):
        carry_out(vharness, line)


@pytest.mark.parametrize("page", pages_with("bash"))
def test_the_commands_in_bash_blocks_name_what_exists(page):
    for line in commands(page, "bash"):
        check_command(line, page)


WRONG = [
    "vharness rum",
    "vharness run --turns 3",
    "vharness run --config nowhere.yaml",
    "vharness run --protocol x",
]
WRONG += ["make nothing", "pytest tests/gone", "python -m benchmarks.gone", "vharnes run"]


@pytest.mark.parametrize("line", WRONG)
def test_a_wrong_command_would_be_noticed(line):
    with pytest.raises((AssertionError, click.UsageError)):
        check_command(line, PAGES[0])


def test_the_commands_within_sentences_name_what_exists():
    quoted = [(page, span) for page in PAGES for span in re.findall(r"(?<!`)`([^`]+)`(?!`)", text_of(page))]
    every_flag = set(re.findall(r"--[\w-]+", text_of(REPOSITORY / "docs/commands.md")))
    for page, span in quoted:
        if span.startswith("vharness "):
            command, rest = resolve(span.split()[1:])
            known = {flag for option in command.params for flag in option.opts} | {"--help", "--version"}
            assert {word for word in rest if word.startswith("--")} <= known, (page.name, span)
        elif re.match(r"(\w+=\S+ )*(uv run )?(make|pytest|python) ", span):
            check_command(" ".join(span.split()), page)
        elif span.startswith("--") and page.name not in (
            "providers.md",
            "cluster.md",
        ):  # which set up servers
            assert span.split()[0] in every_flag | {"--help"}, (page.name, span)


@pytest.mark.parametrize("page", pages_with("python"))
@pytest.mark.slow
def test_the_python_blocks_run(vharness, kimi, page):
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(block, names)


def test_the_readmes_runs_play_against_a_stand_in(vharness, kimi):
    shutil.copy(PACKAGE / "consoles/roms/testcard-gba.gba", "firered.gba")
    played = [line for line in commands(PAGES[0], "bash") if re.search(r"\blogs/", line)]
    for line in played:
        carry_out(vharness, re.sub(r"--max-turns \d+", "--max-turns 2", line))
    assert len(played) > 5 and len(vharness.json("runs")) > 1


@pytest.mark.needs("bash", "git", "uv")
@pytest.mark.slow
def test_the_pin_works_in_a_fresh_clone(tmp_path, kimi):
    if not (REPOSITORY / ".git").exists():
        pytest.skip("needs the repository's history")
    (pin,) = [block for block in blocks(PAGES[0], "bash") if "git tag" in block]
    assert re.search(r"\b[0-9a-f]{40}\b", pin)[0] in text_of(PAGES[1])
    clone, libraries = tmp_path / "clone", next(path for path in sys.path if path.endswith("site-packages"))
    subprocess.run(["git", "clone", "--quiet", "--no-tags", REPOSITORY, clone], check=True)
    shutil.copy(PACKAGE / "consoles/roms/testcard-gba.gba", clone / "firered.gba")
    # It borrows this environment's libraries, which saves a minute.
    borrow = (
        "uv venv ../frozen && uv pip install --python ../frozen --no-deps \\1\n"
        f"echo {libraries} > $(echo ../frozen/lib/*/site*)/lent.pth\n../frozen/bin/"
    )
    script = re.sub(r"uvx .*--from (\S+) ", borrow, pin).replace("--max-turns 2000", "--max-turns 1")
    script += "../frozen/bin/vharness protocol verify > verified.txt"
    plain = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "UV_PYTHON": sys.executable}
    subprocess.run(["bash", "-ec", script], cwd=clone, env=plain, check=True)
    (run,) = harness.table("runs", clone / "logs")
    assert (run["official"], run["protocol"], run["commit"] in pin) == (True, "blank-page-v1", True)
    assert text_of(clone / "verified.txt").split()[::2] == list(frozen())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "](" in text_of(page)], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            heads = re.findall(r"^#+ (.*)", text_of(path), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", head.lower()).replace(" ", "-") for head in heads], (
                target
            )


def test_the_command_reference_is_current():
    made = runpy.run_path(str(REPOSITORY / "docs/make_commands.py"))
    assert text_of(made["PAGE"]) == made["reference"](), "Run `make docs`."


def test_every_page_key_name_and_fingerprint_is_listed():
    readme, protocol = (text_of(page) for page in PAGES[:2])
    configuration, python = (text_of(REPOSITORY / f"docs/{name}.md") for name in ("configuration", "python"))
    assert [page.name for page in PAGES[1:] if page.name not in readme] == []
    assert [key for key in Config.model_fields if f"`{key}`" not in configuration] == []
    assert [name for name in harness.__all__ if not re.search(rf"`{name}\b", python)] == []
    assert [name for name, labels in frozen().items() if labels["fingerprint"] not in protocol] == []


def test_the_example_backend_plays_from_its_entry_point(vharness, tmp_path, monkeypatch):
    page = REPOSITORY / "docs/python.md"
    Path("pacer.py").write_text(next(block for block in blocks(page, "python") if "class Pacer" in block))
    Path("pacer-1.dist-info").mkdir()
    Path("pacer-1.dist-info/METADATA").write_text("Name: pacer\nVersion: 1\n")
    Path("pacer-1.dist-info/entry_points.txt").write_text("[vharness.backends]\npacer = pacer:Pacer\n")
    monkeypatch.syspath_prepend(tmp_path)
    for out, model in enumerate(["pacer", "pacer.py:Pacer"]):
        vharness("run", "--model", model, "--rom", "testcard-gb", "--max-turns", 2, "--out", out)
        assert vharness.json("show", out)["presses"] == 2
