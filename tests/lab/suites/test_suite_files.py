from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("threads")
UNPRICED = {"model": "openai/unheard-of", "api_base": "http://127.0.0.1:9/v1"}


def names(vharness, *arguments):
    return [run["name"] for run in vharness.json("suite", *arguments, "--dry-run")["runs"]]


def test_the_grid_goes_seed_by_seed(vharness, suite):
    models = ["random", {"model": "random", "name": "Again!"}]
    file = suite(models=models, protocol=None, protocols=["quick.yaml", "no-notes-v1"], seeds=[7, 3])
    arms = ["random+quick", "random+no-notes-v1", "again+quick", "again+no-notes-v1"]
    assert names(vharness, file) == [f"{arm}/seed-{seed}" for seed in (7, 3) for arm in arms]
    assert not Path("logs").exists()


@pytest.mark.parametrize(("written", "seeds"), [("3", "012"), ("4-6", "456"), ("5, 2", "52"), ("[8]", "8")])
def test_ways_to_write_seeds(vharness, written, seeds):
    text = f"Models: random\r\nSeeds: {written}\r\nMax-Turns: 2,000\r\nROM: testcard-gb\r\n"
    Path("mine.yaml").write_text(text, encoding="utf-16")
    assert "".join(name[-1] for name in names(vharness, "mine")) == seeds


@pytest.mark.slow
def test_the_bundled_comparison_is_forecast_without_a_key(vharness):
    plan = vharness.json("suite", "notes-rule.yaml", "--dry-run", "--jobs", 10, "--max-turns", 2000)
    assert len(plan["runs"]) == 30
    assert plan["forecast"]["turns"] == 60_000
    assert 100 < plan["forecast"]["cost_usd"] < plan["forecast"]["uncached_cost_usd"]
    assert plan["forecast"]["seconds"] == pytest.approx(5 * 2000 * 30, rel=0.01)  # six at a time
    assert "MOONSHOT_API_KEY" in vharness("suite", "notes-rule", "--dry-run").stderr


def test_flags_replace_the_models_and_an_unknown_price_is_not_zero(vharness, suite):
    assert names(vharness, "demo", "--model", "random", "--seeds", 1) == ["random+working/seed-0"]
    plan = vharness.json("suite", suite(models=["random", UNPRICED]), "--dry-run")
    assert plan["forecast"]["cost_usd"] is None


def test_prices_do_not_follow_an_entry_that_swaps_the_model(vharness, suite):
    Path("cheap.yaml").write_text("model: openai/cheap\nprices: {input: 0.001, output: 0.001}")
    file = suite(models=["kimi-k3", {"config": "cheap.yaml", "model": "moonshot/kimi-k3"}])
    first, second = (run["forecast"]["cost_usd"] for run in vharness.json("suite", file, "--dry-run")["runs"])
    assert first == second > 0


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"models": ["random", "kimi-k3.yaml"]}, "MOONSHOT_API_KEY"),
        ({"models": ["random", UNPRICED], "max_total_cost": 5}, "max_total_cost needs a price"),
        ({"models": ["random", "solver"]}, "plays only Errand"),
        ({"models": ["random", "random"]}, "listed twice"),
        ({"models": ["random", "kimi-k4.yaml"]}, "Did you mean kimi-k3.yaml"),
        ({"models": [{"model": "random", "max_turn": 3}]}, "Did you mean max_turns"),
        ({"models": None}, "names no models"),
        ({"protocol": None, "protocols": ["blank-page-v1", "checklist"]}, "Did you mean checklist-v1"),
        ({"protocols": ["blank-page-v1"]}, "not both"),
        ({"rom": "missing.gb"}, "missing.gb"),
        ({"seeds": [1, 1]}, "seed twice"),
        ({"seeds": 0}, "a count from 1"),
        ({"seeds": [0, 200_000]}, "idle frames"),
        ({"sedes": 3}, "line 6: unknown key sedes. Did you mean seeds?"),
        ({"sweep": {"notes_budgt": [1, 2]}}, "Did you mean notes_budget"),
        ({"sweep": {"temperature": [0, 1]}}, "write params.temperature"),
        ({"sweep": {"notes_budget": 250}}, "a list of values"),
        ({"sweep": {"notes_budget": [250, "many"]}}, "in the sweep"),
        ({"sweep": {"notes_budget": [250, "250"]}}, "two arms the name"),
        ({"sweep": {"max_buttons": list(range(1, 99))}, "seeds": 9999}, "over 100,000 runs"),
        ({"notes_budget": 250}, "It is a protocol's"),
        ({"baseline": "randum"}, "Did you mean random"),
        ({"baseline": "random"}, "no arm can be set against"),
        ({"compare": [["a", "b", "c"]]}, "pairs of arms"),
        ({"outcome": "dolars"}, "Did you mean dollars"),
        ({"outcome": "recall", "rom": "errand"}, "Only Ledger has recall"),
        ({"outcome": "survival"}, "needs `edits`"),
        ({"official": True}, "needs a frozen protocol"),
        ({"official": True, "protocol": "blank-page-v1"}, "needs a real model"),
        ({"official": True, "protocol": None, "sweep": {"max_buttons": [1, 2]}}, "once max_buttons is swept"),
        ({"rom": "ledger", "difference": 15, "spread": 12}, "write 15 points as 0.15"),
        ({"rom": "ledger-2", "max_turns": 200}, "No player can finish seed 0 in 200 turns"),
        ({"rom": "ledger", "max_turns": 400, "goal": "first_question"}, "Remove the goal"),
        ({"rom": None, "game": "firered"}, "--rom FILE"),
        ({"max_turns": None}, "sets no max_turns"),
        ({"milestone": "badge"}, "no referee"),
        ({"rom": "errand", "goal": "parcel", "milestone": "badge"}, "before the milestone"),
        ({"scenarios": ["doormat"], "goal": "parcel"}, "Remove goal"),
        ({"scenarios": ["stale-notes"], "protocol": "no-notes-v1"}, "no notebook"),
    ],
)
def test_a_fault_in_any_arm_is_found_before_anything_is_written(vharness, suite, keys, words):
    assert words in vharness("suite", suite(**keys), status=2).stderr
    assert not Path("logs").exists()


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("start: {solver: parcl}", "Did you mean parcel"),
        ("start: {solver: badge}", "Choose a later goal"),
        ("start: {solver: parcel, talk_to: nobody}", "nobody called"),
        ("start: {solver: parcel, state: a.state}", "one of solver, state and run"),
        ("start: {slover: parcel}", "Did you mean solver"),
        ("start: {run: somewhere}", "run and turn together"),
        ("start: parcel", "key: value"),
        ("fail: {enters: loge}", "Did you mean lodge"),
        ("fail: {reaches: rival}", "cannot also be"),
        ("handoff: It is {password}.", "only a solver start"),
        ("handoff_after: 9", "below max_turns"),
        ("notes: gone.txt", "no notes file"),
    ],
)
def test_a_faulty_scenario(vharness, suite, lines, words):
    Path("mine.yaml").write_text(f"rom: errand\ngoal: rival\nmax_turns: 9\n{lines}\n")
    assert words in vharness("suite", suite(scenarios=["mine.yaml"]), status=2).stderr
    assert not Path("logs").exists()


def test_a_dry_run_without_a_key_refuses_what_the_suite_would(vharness, suite):
    file = suite(models=["kimi-k3.yaml"], rom="errand", goal="parcel", milestone="badge")
    assert "before the milestone" in vharness("suite", file, "--dry-run", status=2).stderr
    file = suite(models=["kimi-k3.yaml"], protocol="blank-page-text-v1", official=True)
    assert "MOONSHOT_API_KEY" in vharness("suite", file, "--dry-run").stderr


def test_a_dry_run_loads_litellm_only_to_check_a_setting(vharness, suite, monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", "a-key-0123456789")
    with monkeypatch.context() as patch:
        patch.setattr("harness.backends.hosted.params.load_litellm", None)
        assert "A new Kimi account" in vharness("suite", suite(models=["kimi-k3"]), "--dry-run").stderr
    file = suite(models=[{"config": "kimi-k3", "params": {"mock_response": "Hello."}}])
    assert "switch of litellm's" in vharness("suite", file, "--dry-run", status=2).stderr
