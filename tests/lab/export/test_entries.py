"""An entry holds nothing private, verifies alone, and is safe to open whoever made it."""

import json
import shutil
import stat
import zipfile
from pathlib import Path

import pytest

from harness.lab.export import entries, folder
from harness.runlog.run import Run
from harness.session.replay import Given
from harness.session.verify import verify_runs
from tests.session.support import contents, edit_log, quick
from tests.session.test_claims import edit_manifest
from tests.session.test_notebooks import EXAMPLE, play_own


@pytest.fixture
def run(vharness):
    vharness("run", "--model", "random", *quick(), "--max-turns", 4, "--out", "logs/mine/a")
    return Path("logs/mine/a")


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("entry.zip", "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return "entry.zip"


@pytest.mark.slow
def test_a_zip_leaves_out_what_a_replay_rebuilds(vharness, run):
    vharness("run", "--model", "scribe", "--seed", 3, "--load", 7, "--max-turns", 2, "--out", "logs/mine/b")
    vharness("fork", "logs/mine/b", "--turn", 1, "--max-turns", 1, "--out", "logs/mine/fork")
    assert "3 runs" in vharness("export", "logs/mine", "mine.zip").stdout
    with zipfile.ZipFile("mine.zip") as archive:
        names = archive.namelist()
        assert not any(str(Path.cwd()).encode() in archive.read(name) for name in names)
    assert [name for name in names if name.startswith("b/")] == ["b/events.jsonl", "b/run.json"]

    folders = entries.unpack_entry(Path("mine.zip"), Path("opened"))
    assert [verdict.problem for verdict in verify_runs(folders, Given(entry=True))] == [None] * 3
    for rebuilt in folders:
        original = Path("logs/mine", rebuilt.name)
        assert (rebuilt / "cartridge.rom").read_bytes() == (original / "cartridge.rom").read_bytes()
        assert {p.name for p in rebuilt.glob("frames/*")} == {p.name for p in original.glob("frames/*")}


@pytest.mark.slow
def test_one_bad_run_fails_a_folder_and_its_zip_and_the_rest_are_still_checked(vharness, run):
    shutil.copytree(run, "logs/mine/b")
    edit_log(run, {"type": "turn", "turn": 2}, lambda turn: turn.update(frame="0" * 64))
    vharness("export", "logs/mine", "mine.zip")
    Path("prompts.py").write_text("raise SystemExit('A worker imported from the working folder.')")
    for place in ("logs/mine", "mine.zip"):
        runs = vharness.json("verify", place, status=1)["runs"]
        assert [(one["run"], one["verified"], one["turn"]) for one in runs] == [
            (f"{place}/a", False, 2),
            (f"{place}/b", True, None),
        ]


def test_a_zip_that_was_unpacked_by_hand_verifies_and_stays_untouched(vharness, run):
    vharness("export", run, "one.zip")
    shutil.unpack_archive("one.zip", "here")
    before = contents("here")
    assert vharness.json("verify", "here/a")["turns"] == 4
    assert contents("here") == before


def test_no_path_in_an_entry_is_followed(vharness, run):
    Path("elsewhere").mkdir()
    shutil.move(run / "cartridge.rom", "elsewhere/game.gb")
    edit_manifest(run, config__rom=str(Path("elsewhere/game.gb").absolute()), rom__stored=False)
    vharness("verify", run)
    shutil.make_archive("entry", "zip", run)
    assert "--rom" in vharness("verify", "entry.zip", status=2).stderr
    assert "1 of 1 run passed" in vharness("verify", "entry.zip", "--rom", "elsewhere/game.gb").stdout


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"../run.json": "{}"}, "outside"),
        ({"a/../../run.json": "{}"}, "outside"),
        ({"/run.json": "{}"}, "outside"),
        ({"..\\run.json": "{}"}, "outside"),
        ({"C:/run.json": "{}"}, "outside"),
        ({link("a/events.jsonl"): "../../.env"}, "link"),
        ({"a/run.json": "{}", "a/events.jsonl": bytes(2_000_000)}, "unpacks to over"),
        ({"a/run.json": "{}", "a/./run.json": "{}"}, "Cannot unpack"),
        ({"player.py": ""}, "no runs"),
    ],
)
def test_an_unsafe_zip_is_refused(vharness, monkeypatch, members, words):
    monkeypatch.setattr(entries, "SMALL_BYTES", 1_000_000)
    assert words in vharness("verify", zipped(members), status=2).stderr


def test_other_unreadable_entries_are_refused(vharness, run):
    assert "deflate" in vharness("verify", zipped({"run.json": "{}"}, zipfile.ZIP_BZIP2), status=2).stderr
    Path("text.zip").write_text("Not a zip.")
    for name in ("text.zip", "absent.zip"):
        assert "Cannot unpack" in vharness("verify", name, status=2).stderr
    (run / "probes.jsonl").symlink_to(Path("quick.yaml").absolute())
    with pytest.raises(entries.BadInput, match="link"):
        entries.unpack_entry(run.parent, Path("opened"))
    assert "link" in vharness("export", run, "copy", status=1).stderr


PRIVATE = ("gpu7", "10.1.2.3", "tenant-alpha", "open-sesame", "pass-phrase", "MY_OWN_KEY", "from-the-future")


@pytest.mark.parametrize("target", ["copy", "copy.zip"])
@pytest.mark.slow
def test_an_export_of_a_released_run_holds_only_known_settings_and_no_private_host(vharness, kimi, target):
    vharness("run", "--config", "kimi-k3.yaml", *quick(), "--max-turns", 1, "--out", "r")
    base = "https://gpu7.corp:8443/tenant-alpha/v1?code=open-sesame"
    params = {"temperature": 0.5, "extra_headers": {"X-Gateway-Pass": "pass-phrase"}}
    stored = {"api_base": base, "params": params, "api_key_env": "MY_OWN_KEY", "later": "from-the-future"}
    suite = {"settings": {"params": params}, "sweep": {"api_base": base}}
    edit_manifest(
        "r", endpoint="gpu7.corp:8443", suite=suite, **{f"config__{k}": v for k, v in stored.items()}
    )
    said = (
        f"GPU7.corp:8443 refused pass-phrase and open-sesame at {base}, via 10.1.2.3:80 and http://gpu7b/x."
    )
    edit_log("r", {"type": "stop"}, lambda stop: stop.update(message=said))

    vharness("export", "r", target)
    if target.endswith(".zip"):
        shutil.unpack_archive(target, "copy")
    everything = b"".join(contents("copy").values()).lower()
    assert [word for word in PRIVATE if word.lower().encode() in everything] == []
    manifest = json.loads(next(Path("copy").rglob("run.json")).read_text())
    assert manifest["config"]["params"]["temperature"] == 0.5
    vharness("verify", target)


def test_a_failed_export_leaves_nothing_and_can_be_tried_again(vharness, run, monkeypatch):
    def fail(*arguments):
        assert not Path("copy/run.json").exists()  # so a kill here leaves nothing that could verify
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(folder, "write_tables", fail)
        vharness("export", run, "copy", status=1)
    assert not Path("copy").exists()
    vharness("export", run, "copy")
    assert Run("copy").manifest["exported"]["turns"] == 4


def test_an_entry_never_runs_a_notebook_design_even_an_approved_one(vharness):
    play_own(vharness, ["a"], ["a"], source=f"open('loaded', 'w')\n{EXAMPLE}")
    vharness("export", "r", "r.zip")
    Path("loaded").unlink()
    assert "an entry may not" in vharness("verify", "r.zip", "--trust", status=2).stderr
    assert not Path("loaded").exists()
