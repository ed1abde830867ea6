"""One writer at a time takes an output, and leaves all of it or none."""

import shutil
from pathlib import Path

import pytest

from harness.errors import BadInput
from harness.runlog.claim import whole_file, whole_folder
from tests.session.support import quick

RUN = ["run", "--model", "random", "--max-turns", 1, "--out"]


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.mark.slow
def test_whoever_comes_second_is_refused(vharness):
    with whole_folder(Path("out")) as place:
        (place / "first.txt").touch()
        assert "Another process" in vharness(*RUN, "out", *quick(), status=2).stderr
    assert names("out") == ["first.txt"]
    with whole_file(Path("a.gif")), pytest.raises(BadInput, match="Another"), whole_file(Path("a.gif")):
        pass


@pytest.mark.parametrize("existed", [True, False])
def test_a_failure_leaves_things_as_they_were(vharness, existed):
    if existed:
        Path("out").mkdir()
    with pytest.raises(KeyboardInterrupt), whole_folder(Path("out")) as place:
        (place / "half.txt").touch()
        raise KeyboardInterrupt
    assert list(Path().rglob("*")) == [Path("out")] * existed


def test_a_kill_at_any_step_leaves_no_run_and_the_retry_leaves_no_litter(vharness, monkeypatch):
    rename, moments = Path.rename, []

    def copy_first(path, target):
        moments.append(Path(shutil.copytree("out", f"killed-{len(moments)}")))
        return rename(path, target)

    with monkeypatch.context() as patch, whole_folder(Path("out")) as place:
        patch.setattr(Path, "rename", copy_first)
        for name in ("run.json", "a", "z"):
            (place / name).touch()
    assert len(moments) == 3 and not any((folder / "run.json").exists() for folder in moments)
    for folder in moments:
        (folder / "mine.txt").touch()
        assert "not empty" in vharness(*RUN, folder, *quick(), status=2).stderr
        (folder / "mine.txt").unlink()
        with whole_folder(folder) as place:
            (place / "retried").touch()
        assert names(folder) == ["retried"]
