"""Rides out an outage, but not a server that was never there."""

from collections.abc import Callable

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential, wait_random

from harness.backends.base import GamelessSetup, Setup, Wait
from harness.backends.hosted.faults import Transient
from harness.errors import Stop
from harness.loop import Reply

BACKOFF = wait_exponential(multiplier=0.5, max=60) + wait_random(0, 0.25)
FIRST_CONTACT_ATTEMPTS = 3
# After this many, a short Retry-After no longer holds the backoff down.
TRUSTED_ATTEMPTS = 5


class Retrier:
    def __init__(self, setup: Setup | GamelessSetup) -> None:
        self.max_wait, self.wait = setup.config.max_wait, setup.wait
        self.answered = setup.answered_before
        self._estimate_usd: Callable[[], float | None] = lambda: None
        self._doubts = 0  # this request's faults that may be lasting ones

    def persist(
        self, attempt: Callable[[], Reply], estimate_usd: Callable[[], float | None] = lambda: None
    ) -> Reply:
        self._estimate_usd, self._doubts = estimate_usd, 0
        retrying = Retrying(
            retry=retry_if_exception_type(Transient),
            wait=self.pause,
            before_sleep=self.log_and_sleep,
            sleep=lambda seconds: None,
        )
        reply = retrying(attempt)
        self.answered = True
        return reply

    def pause(self, state: RetryCallState) -> float:
        """The seconds until the next attempt. Raises Stop or Rejection if there is to be none."""
        try:
            return self._next_pause(state)
        except Stop:
            if fault_of(state).maybe_billed:
                self._tell(state, 0, last=True)
            raise

    def _next_pause(self, state: RetryCallState) -> float:
        fault, attempts = fault_of(state), state.attempt_number
        self.answered |= fault.alive or fault.if_lasting is not None
        if not self.answered and (fault.timed_out or attempts >= FIRST_CONTACT_ATTEMPTS):
            mend = "It has not served this run yet. Check api_base, the network, and that the server is up."
            if fault.timed_out and fault.maybe_billed:
                mend += " If the model is only slow, raise params.timeout."
            raise Stop("unreachable", f"{fault.cause}\n{mend}")
        spent = max(state.idle_for, state.seconds_since_start or 0)
        left, told = self.max_wait - spent, fault.retry_after
        if fault.if_lasting:
            self._doubts += 1
            if self._doubts > fault.retries or left <= (told or 0):
                raise fault.if_lasting
        if left <= 0:
            mend = f"Gave up after {spent:,.0f} s. Resume when the provider is back, or raise max_wait."
            raise Stop("outage", f"{fault.cause}\n{mend}")
        if told is not None and told > left:
            mend = f"It asks for a wait of {told:,.0f} s, more than max_wait allows. Resume after that."
            raise Stop("outage", f"{fault.cause}\n{mend}")
        if told is not None and attempts <= TRUSTED_ATTEMPTS:
            return told
        return min(left, max(told or 0, BACKOFF(state)))

    def log_and_sleep(self, state: RetryCallState) -> None:
        self._tell(state, state.upcoming_sleep)

    def _tell(self, state: RetryCallState, seconds: float, *, last: bool = False) -> None:
        fault = fault_of(state)
        estimate = self._estimate_usd() if fault.maybe_billed else None
        self.wait(
            Wait(seconds, fault.cause, state.attempt_number, fault.maybe_billed, estimate, fault.status, last)
        )


def fault_of(state: RetryCallState) -> Transient:
    fault = state.outcome.exception() if state.outcome else None
    assert isinstance(fault, Transient)
    return fault
