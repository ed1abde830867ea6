"""What one process does with a job: check it, or start or resume its run. Doing it twice does no harm."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import Timeout

from harness.config import Config
from harness.errors import BadInput, MissingKey, Stop
from harness.experiments.planning.job import Job, first_difference, settings_of, spent
from harness.experiments.planning.plan import require_same_settings
from harness.experiments.running.shared_state import SharedState
from harness.experiments.running.starts import open_session
from harness.reports.failure import FAILED, FailureCheck
from harness.runlog.files import MANIFEST
from harness.runlog.records import Event, Manifest
from harness.runlog.run import Run
from harness.runlog.summary import summarize
from harness.session.players import is_hosted
from harness.session.playing import Session
from harness.session.resume import resume_run
from harness.text import dollars

TOTAL_COST = "max_total_cost"
Listener = Callable[[Event], None]
MakeWebhook = Callable[[str, Path, Manifest], contextlib.AbstractContextManager[Listener]]


def check_jobs(jobs: Sequence[Job], *, need_keys: bool = True) -> list[str]:
    """Sets up each as far as its first call, without writing or spending. Returns the warnings."""
    warnings: list[str] = []
    for job in jobs:
        try:
            config = _unchanged_config(job)
            _require_price(job, config)
            try:
                session = open_session(job, config, trial=True)
            except MissingKey as error:
                if need_keys:
                    raise
                warnings.append(str(error))
                # A stand-in meets the checks that follow the key's. Those of `official` came before it.
                stand_in = config.model_copy(update={"model": "random", "params": {}})
                session = open_session(job.model_copy(update={"official": False}), stand_in, trial=True)
            with session:
                warnings += session.warnings
        except BadInput as error:
            raise BadInput(f"{job.arm}: {error}") from None
    return list(dict.fromkeys(warnings))


def _require_price(job: Job, config: Config) -> None:
    if job.max_total_cost is not None and is_hosted(config.model):
        from harness.backends.hosted.endpoint import split_model
        from harness.backends.hosted.prices import prices_for

        split_model(config)  # a mistyped name has no price either, and says so better
        if prices_for(config) is None:
            raise BadInput(
                f"max_total_cost needs a price, and none is known for {config.model}. Add it to the config "
                "in US dollars per million tokens, such as prices: {input: 3, cached: 0.3, output: 15}."
            )


def _unchanged_config(job: Job) -> Config:
    config = job.full_config()
    if key := first_difference(
        job.settings,
        settings_of(config, job.protocol, job.config, job.scenario, job.milestone, job.fork, job.edit),
    ):
        raise BadInput(
            f"The {key} here is not the one that the suite began with. Undo the edit, "
            "and on a cluster give every worker the same vharness and the same files."
        )
    return config


def play_job(job: Job, launch: str, make_webhook: MakeWebhook) -> None:
    shared = SharedState(job.out)
    if not shared.folder.is_dir():
        raise BadInput(f"This worker cannot see {job.out}. Put it on storage that every worker shares.")
    claim = shared.claim(job.name)
    while shared.is_active(launch):
        # A killed worker's process may still be storing its last reply.
        with contextlib.suppress(Timeout):
            claim.acquire(timeout=0.5)
            break
    else:
        return
    with contextlib.ExitStack() as stack:
        stack.callback(claim.release)
        run = Run(job.folder) if (job.folder / MANIFEST).exists() else None
        if run and job.is_finished(summarize(run)):
            return
        config = _unchanged_config(job)
        if run:
            require_same_settings(run, job)
            changes = config.model_dump(
                include={"rom", "patch", "max_turns", "max_cost", "max_stall"} - job.found_by_hash
            )
            session = resume_run(run, changes, config=config, config_file=job.config_file)
        else:
            session = open_session(job, config)
        stack.enter_context(session)
        monitor = RunMonitor(job, launch, session)
        for event in run.events("turn") if run else ():
            monitor.failures.add(event)
        if config.webhook:
            monitor.webhook = stack.enter_context(make_webhook(config.webhook, job.folder, session.manifest))
        session.play(monitor.hear, monitor.guard)


class RunMonitor:
    """Holds one run to what is true of the whole suite: its stop flag, its budget and its scenario."""

    def __init__(self, job: Job, launch: str, session: Session) -> None:
        self.failures = FailureCheck(session.manifest.get("scenario"))
        self.webhook: Listener = lambda event: None
        self._job, self._launch, self._loop, self._shared = job, launch, session.loop, SharedState(job.out)
        self._session = session
        self._post()

    def hear(self, event: Event) -> None:
        self.webhook(event)
        if event["type"] in ("reply", "turn", "wait"):
            self._post()
        if event["type"] == "turn":
            self.failures.add(event)
            self._stop_if_failed()  # here, so that a goal or a cap in the same turn does not hide it

    def guard(self) -> None:
        self._stop_if_failed()
        if not self._shared.is_active(self._launch):
            raise Stop("interrupted", "The suite was stopped.")
        cap = self._job.max_total_cost
        if cap is None or not self._job.provider:
            return
        if self._session.cost_is_unbounded:
            raise Stop(
                "cost_unknown",
                "A reply came without its token counts or cost, so max_total_cost cannot be kept. "
                "Add `--max-total-cost none` to go on without it.",
            )
        if sum(map(spent, self._shared.posts().values())) >= cap:
            raise Stop(TOTAL_COST, f"The suite reached its cap of {dollars(cap)}.")

    def _stop_if_failed(self) -> None:
        if self.failures.failure:
            raise Stop(FAILED, self.failures.failure)

    def _post(self) -> None:
        earned = self._loop.referee.record.earned if self._loop.referee else []
        self._shared.post(self._job.name, vars(self._loop.totals), earned[-1] if earned else None)
