"""What a child process does with a job: check it, or start or resume its run. Doing so twice is harmless."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from filelock import Timeout

from harness.backends.hosted.cost import require_price
from harness.backends.hosted.endpoint import find_endpoint
from harness.backends.hosted.params import provider_warnings
from harness.backends.model_table import model_table
from harness.config import Config
from harness.environment import env_files_for_this_call, load_env_files
from harness.errors import BadInput, HarnessError, MissingKey, Stop
from harness.lab.reports.records import FAILED, FailureCheck
from harness.lab.suites.jobs import Job, spent
from harness.lab.suites.plan import require_same_settings
from harness.lab.suites.shared_state import SharedState
from harness.lab.suites.starts import open_session
from harness.plugins import described
from harness.runlog.files import MANIFEST
from harness.runlog.records import Event
from harness.runlog.run import Run
from harness.runlog.summary import summarize
from harness.session.approval import consent
from harness.session.players import is_hosted
from harness.session.playing import Session
from harness.session.resume import resume_run
from harness.session.stored_config import secrets_of
from harness.session.webhook import Webhook
from harness.text import dollars
from harness.tokens import tokenizer_for

TOTAL_COST = "max_total_cost"


@cache
def preload(hosted: bool = False, tokenizers: tuple[str, ...] = ()) -> None:
    """Load, in the fork server, what every run would load. Nothing here may start a thread or an emulator."""
    for module in ("consoles.gameboy", "games.errand.rom", "backends.solver.backend"):
        import_module(f"harness.{module}")
    for name in tokenizers:
        tokenizer_for({"tokenizer": name}).count("text")
    if hosted:
        from harness.backends.hosted.http import Exchange, complete, install_client

        import_module("harness.backends.hosted.backend")
        model_table()
        install_client()
        # litellm imports much at its first call. This one has no address, so it fails before any connection.
        request = {"model": "openai/none", "api_base": "none:", "api_key": "none", "messages": []}
        with contextlib.suppress(Exception):
            complete(request, Exchange(1))


def check_jobs(jobs: Sequence[Job], *, dry_run: bool = False) -> list[str]:
    """Set each job up as far as its first call, without writing or spending, and return the warnings."""
    warnings: list[str] = []
    for job in jobs:
        try:
            with _working_on(job) as config:
                warnings += _check(job, config, dry_run)
        except BadInput as error:
            raise BadInput(f"{job.arm}: {error}") from None
    return list(dict.fromkeys(warnings))


def _check(job: Job, config: Config, dry_run: bool) -> list[str]:
    if job.max_total_cost is not None and job.needs_costs and is_hosted(config.model):
        require_price(config, "max_total_cost")
    try:
        if dry_run and _needs_no_litellm(job, config):
            warnings = provider_warnings(find_endpoint(config, secrets_of(config, job.config_file)))
        else:
            with open_session(job, config, trial=True) as session:
                return session.warnings
    except MissingKey as error:
        if not dry_run:
            raise
        warnings = [str(error)]
    # A stand-in meets the checks that follow the player's. Those of `official` came before them.
    stand_in = config.model_copy(update={"model": "random", "params": {}})
    return warnings + _check(replace(job, official=False), stand_in, dry_run)


def _needs_no_litellm(job: Job, config: Config) -> bool:
    """Return True if a hosted model has no setting for litellm to check, so its slow import can be spared."""
    is_plain = all(key == "max_tokens" and isinstance(value, int) for key, value in config.params.items())
    return is_hosted(config.model) and is_plain and config.max_cost is None and not job.official


@contextlib.contextmanager
def _working_on(job: Job) -> Iterator[Config]:
    """Yield the job's config with its secrets, and with the user's approvals in force.

    Raise BadInput if a file has changed since the job was planned. A crash's message holds no secret.
    """
    with contextlib.suppress(OSError):  # every path is absolute, and only a .env file is looked for there
        os.chdir(job.working_folder)
    with env_files_for_this_call():
        load_env_files(Path(), job.suite_file.parent)
        config = job.full_config()
        if key := job.first_difference(job.read_settings(config), config):
            raise BadInput(
                f"The {key} here is not the one that the suite began with. Undo the edit, "
                "and on a cluster give every worker the same vharness and the same files."
            )
        try:
            with consent(approved=job.approved, may_ask=False):
                yield config
        except HarnessError:
            raise
        except (Exception, SystemExit) as error:
            hide = secrets_of(config, job.config_file).hide
            raise HarnessError(f"Unexpected {described(error, hide)}") from None


def play_job(job: Job, launch: str) -> None:
    """Start or resume the job's run, and play it until it stops or its suite's `launch` ends."""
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
        config = stack.enter_context(_working_on(job))
        if run:
            require_same_settings(run, job, config)
            keys = {"rom", "patch", "max_turns", "max_cost", "max_stall"} - job.found_by_hash
            session = resume_run(
                run,
                config.model_dump(include=keys),
                config=config,
                config_file=job.config_file,
                in_suite=True,
            )
        else:
            session = open_session(job, config)
        stack.enter_context(session)
        guard = SuiteGuard(job, launch, session)
        for event in run.events("turn") if run else ():
            guard.failures.add(event)
        if config.webhook:
            guard.webhook = stack.enter_context(Webhook(config.webhook, job.folder, session.manifest))
        session.play(guard.hear, guard.check)


class SuiteGuard:
    """A watch that holds one run to its suite's stop flag, total cap and scenario."""

    def __init__(self, job: Job, launch: str, session: Session) -> None:
        self.failures = FailureCheck(session.manifest.get("scenario"))
        self.webhook: Callable[[Event], None] = lambda event: None
        self._job, self._launch, self._loop, self._shared = job, launch, session.loop, SharedState(job.out)
        self._session, self._may_have_spent = session, True
        self._news: list[str] = []
        self._post()

    def hear(self, event: Event) -> None:
        """Take in an event that the run has stored, and publish the run's totals."""
        self.webhook(event)
        if event["type"] == "warning" or event["type"] == "notice":
            self._news = [*self._news[-4:], event["message"]]
        if event["type"] in ("reply", "turn", "wait"):
            self._may_have_spent = True
            self._post()
        if event["type"] == "turn":
            self.failures.add(event)
            self._stop_if_failed()  # here, so that a goal or a cap in the same turn does not hide it

    def check(self) -> None:
        """Raise Stop if the run must make no further call."""
        self._stop_if_failed()
        if not self._shared.is_active(self._launch):
            raise Stop("interrupted", "The suite was stopped.")
        cap = self._job.max_total_cost
        if cap is None or not self._job.provider:
            return
        if self._job.needs_costs and self._session.limits.cost_is_unbounded:
            raise Stop(
                "cost_unknown",
                "A reply came without its token counts or cost, so max_total_cost cannot be kept. "
                "Add `--max-total-cost none` to go on without it.",
            )
        # Reading every run's total is slow in a large suite, and once between two calls is enough.
        if self._may_have_spent and sum(map(spent, self._shared.posts().values())) >= cap:
            raise Stop(TOTAL_COST, f"The suite reached its cap of {dollars(cap)}.")
        self._may_have_spent = False

    def _stop_if_failed(self) -> None:
        if self.failures.failure:
            raise Stop(FAILED, self.failures.failure)

    def _post(self) -> None:
        earned = self._loop.referee.record.earned if self._loop.referee else []
        self._shared.post(self._job.name, vars(self._loop.totals), earned[-1] if earned else None, self._news)
