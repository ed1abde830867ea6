"""The switches, the refusals, and what the frozen file pins."""

import typing
from pathlib import Path

import pytest

from harness.bundled import SUITES
from harness.protocols import load_protocol
from harness.runlog.run import open_run
from harness.session import rehearsal
from harness.yardsticks.assisted import kit, navigation, overlay
from harness.yardsticks.assisted.settings import AssistedSettings
from tests.games.carriers import advance, game_boy
from tests.games.images import BEDROOM, as_yellow
from tests.session.support import script, sent
from tests.yardsticks.assisted.support import ASSISTED, WAKE_UP, play, protocol, shown

# Words that only this aid puts in a request.
SIGNS = {
    "overlay": ["marked", "label"],
    "reading": ["reading", "Badges:"],
    "navigate": ["navigate_to"],
    "knowledge_base": ["knowledge"],
    "game_facts": ["Nurses"],
    "nicknames": ["nickname"],
}
SWITCHES = [name for name, field in AssistedSettings.model_fields.items() if field.annotation is bool]


def last_request(vharness, options):
    play(vharness, WAKE_UP, ["select"], options=options)
    return sent("r")[-1]


@pytest.mark.parametrize("aid", SIGNS)
@pytest.mark.slow
def test_an_aid_that_is_off_is_neither_given_nor_mentioned(vharness, aid):
    request = last_request(vharness, protocol(**{aid: False}))
    for other, signs in SIGNS.items():
        assert [sign in str(request) for sign in signs] == [other != aid] * len(signs), other
    pictures = [part for part in request["messages"][-1]["content"] if part["type"] == "image"]
    assert len(pictures) == (1 if aid == "overlay" else 2)
    assert ("update_notes" in request["system"]) == (aid == "knowledge_base")
    assert "{" not in request["system"] and "\n\n\n" not in request["system"]
    summary = vharness.json("show", "r")
    assert (summary["protocol"], open_run("r").manifest["protocol"]["yardstick"]) == ("unfrozen", "assisted")


def test_with_every_aid_off_a_turn_is_vision_only_but_for_the_opening_sentence(vharness):
    bare = protocol({"notes_budget": 1000}, **dict.fromkeys(SWITCHES, False))
    request = last_request(vharness, bare)
    play(vharness, WAKE_UP, ["select"], options=["--protocol", "blank-page-v1"], out="plain")
    plain = sent("plain")[-1]
    assert request.pop("system").partition(". ")[2] == plain.pop("system").partition(". ")[2]
    assert request == plain


def test_navigate_alone_still_says_where_the_player_is(vharness):
    rules = {"notes_shown": "never"}
    request = last_request(vharness, protocol(rules, overlay=False, reading=False))
    assert shown("r")[1].endswith("You are on tile (8, 3).\n")
    assert [tool["name"] for tool in request["tools"]] == ["press_buttons", "navigate_to"]
    assert "knowledge" not in str(request) and "notebook" not in str(request)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"navigat": False}, "Did you mean navigate?"),
        ({"overlay": "no thanks"}, "overlay: should be a valid boolean"),
        ({"overlay": 0}, "overlay: should be a valid boolean"),
        ({"stuck_turns": 0}, "stuck_turns: should be greater than"),
        ({"knowledge_text": "Nothing."}, "must hold {notes}"),
        ({"kind": "asisted"}, "Did you mean assisted?"),
    ],
)
def test_a_bad_setting_is_refused_by_run_and_by_freeze(vharness, monkeypatch, change, said):
    options = protocol(**change)
    assert said in vharness("run", *options, "--out", "r", status=2).stderr
    monkeypatch.setattr("harness.protocols.freeze", lambda *given: pytest.fail("it was frozen"))
    assert said in vharness("protocol", "freeze", "bad-v1", options[1], status=2).stderr
    assert not Path("r").exists()


@pytest.mark.parametrize(
    ("rom", "reason"),
    [
        (lambda: game_boy(as_yellow(BEDROOM), title="POKEMON YELLOW", colour=True), "game is yellow"),
        (advance, "game is firered"),
        (lambda: "testcard-gb", "no referee"),
    ],
)
@pytest.mark.slow
def test_other_games_are_refused_with_the_reason(vharness, rom, reason):
    refusal = vharness("run", *script(["a"]), "--rom", rom(), "--protocol", "assisted-v1", status=2)
    assert reason in refusal.stderr and not Path("logs").exists()


def test_it_is_never_official(vharness):
    assert "reads game memory" in vharness("run", "--protocol", "assisted-v1", "--official", status=2).stderr


@pytest.mark.slow
def test_the_rehearsal_ends_a_walk_in_every_way(monkeypatch):
    seen, walk_to = set(), navigation.Walk.to

    def watched(walk, target):
        seen.add(outcome := walk_to(walk, target))
        return outcome

    monkeypatch.setattr(navigation.Walk, "to", watched)
    assert rehearsal.verify_frozen("assisted-v1") is None
    assert seen == set(typing.get_args(navigation.WalkOutcome))


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        (overlay, "PURPLE", (0, 0, 0)),
        (kit, "_is_due", lambda turns, interval: False),
    ],
)
@pytest.mark.slow
def test_verify_catches_a_changed_kit(vharness, monkeypatch, module, name, value):
    monkeypatch.setattr(module, name, value)
    assert "the assisted kit" in vharness("protocol", "verify", "assisted-v1", status=1).stdout


@pytest.mark.slow
def test_the_suite_takes_away_every_aid_that_errand_can_use(vharness):
    whole, removed = ASSISTED.mapping["yardstick"], []
    planned = vharness("suite", "aids", "--model", "random", "--seeds", 1, "--dry-run").stdout
    for file in (SUITES / "aids").iterdir():
        assert file.stem in planned
        settings = load_protocol(str(file)).mapping["yardstick"]
        removed += [key for key in settings if settings[key] != whole.get(key)]
    assert sorted([*removed, "nicknames"]) == sorted(SWITCHES)
