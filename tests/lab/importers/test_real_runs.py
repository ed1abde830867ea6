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
    real_summaries,
    share_stalled,
    stalls_without_referee,
)

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not real_runs.HAVE_REAL_RUNS, reason=real_runs.WHERE)]


def test_firered(tmp_path):
    run = real_run(FIRERED, tmp_path)
    summary = summarize(run)
    assert [summary[key] for key in ("turns", "notes_versions", "handoffs")] == [2000, 68, 100]
    assert (round(summary["cost_usd"], 2), summary["output_tokens"]) == (73.50, 513_061)

    [ledges] = trace_losses(run)["findings"]
    assert (ledges["text"], ledges["turn"], ledges["back_name"]) == (
        "Don't hop ledges carelessly.",
        1060,
        "v64",
    )

    stalls = find_stalls(run)
    assert share_stalled(stalls, 850, 1100) >= 0.5
    assert share_stalled(stalls, 1, 500) == share_stalled(stalls, 1350, 1600) == 0


def test_the_stuck_run(tmp_path):
    run = real_run(STUCK, tmp_path)
    summary = summarize(run)
    assert [summary[key] for key in ("turns", "notes_versions", "handoffs")] == [3152, 42, 156]
    assert summary["cost_usd"] is summary["input_tokens"] is None
    stalls = find_stalls(run)
    assert share_stalled(stalls, 150, 3152) >= 0.8
    assert share_stalled(stalls, 1, 100) == 0


def test_summaries_in_prose_give_no_findings(tmp_path):
    traces = [trace_losses(run) for run in real_summaries(tmp_path)]
    assert [(traced["versions"], traced["findings"]) for traced in traces] == [(99, []), (100, [])]


def test_errand_is_clean_with_or_without_its_referee(tmp_path):
    run = real_run(ERRAND, tmp_path)
    assert trace_losses(run)["findings"] == find_stalls(run) == stalls_without_referee(run) == []
