"""Two runs published by Qingze Hu, and a model's run of Errand. The expected readings are model-labelled."""

import pytest

from harness.lab.notes.trace import trace_losses
from harness.runlog.summary import summarize
from tests.lab.importers import real_runs
from tests.lab.importers.real_runs import (
    ERRAND,
    FIRERED,
    STUCK,
    find_stalls,
    real_run,
    share_stalled,
    stalls_without_referee,
)

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not real_runs.HAVE_REAL_RUNS, reason=real_runs.WHERE)]


@pytest.mark.slow
def test_firered(tmp_path):
    run = real_run(FIRERED, tmp_path)
    summary = summarize(run)
    assert [summary[key] for key in ("turns", "notes_versions", "handoffs")] == [2000, 68, 100]
    assert (round(summary["cost_usd"], 2), summary["output_tokens"]) == (73.50, 513_061)

    findings = trace_losses(run)["findings"]
    assert len(findings) <= 10
    assert {finding["pattern"] for finding in findings} == {"relearned"}
    lost = {(finding["last_in"], finding["back_name"]): finding["text"] for finding in findings}
    assert "ledges" in lost["h51", "v64"]
    assert "gatehouse east/south" in lost["v39", "h62"]

    stalls = find_stalls(run)
    assert share_stalled(stalls, 850, 1100) >= 0.5
    assert share_stalled(stalls, 1, 500) == share_stalled(stalls, 1350, 1600) == 0


@pytest.mark.slow
def test_the_stuck_run(tmp_path):
    run = real_run(STUCK, tmp_path)
    summary = summarize(run)
    assert [summary[key] for key in ("turns", "notes_versions", "handoffs")] == [3152, 42, 156]
    assert summary["cost_usd"] is summary["input_tokens"] is None
    stalls = find_stalls(run)
    assert share_stalled(stalls, 150, 3152) >= 0.8
    assert share_stalled(stalls, 1, 100) == 0


def test_errand_is_clean_with_or_without_its_referee(tmp_path):
    run = real_run(ERRAND, tmp_path)
    assert trace_losses(run)["findings"] == find_stalls(run) == stalls_without_referee(run) == []
