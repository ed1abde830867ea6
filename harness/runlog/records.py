"""The types of a run's events and of its manifest, which docs/run-format.md describes.

They are plain dicts, as on disk. A key that a later release adds is optional, and unknown keys are kept.
"""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

# The type of what the referee logs in a turn.


class LoggedMember(TypedDict):
    species: str
    level: int
    hp: int
    max_hp: int


class Wipe(TypedDict):
    """The whole party fainted."""

    presses: int
    place: str


class Fault(TypedDict):
    """An adapter raised an exception, or returned no reading."""

    error: str
    file: str
    line: int


class RefereeReport(TypedDict, total=False):
    """Where the player is, and whatever was new in the turn."""

    map: str
    place: str
    x: int
    y: int
    mode: str
    path: list[list[Any]]  # each [map, x, y] stepped on
    milestones: dict[str, int]  # id to the presses so far
    inherited: list[str]
    facts: dict[str, str]
    events: list[dict[str, Any]]  # each has `id`, `presses` or `inherited`, and the game's own details
    showing: list[str]
    party: list[LoggedMember]  # these three are whole, on each turn that changed them
    bag: dict[str, int]
    money: int | None
    wipes: list[Wipe]
    faults: list[Fault]  # the session logs these as warnings instead


Json = dict[str, Any]
PlayerKind = Literal["model", "scripted", "plug-in", "human"]
Purpose = Literal["turn", "handoff"]


class StoredConfig(TypedDict):
    """The keys that readers rely on. The rest are those of `Config`, without secrets."""

    model: str
    seed: int | None
    max_turns: int | None
    max_cost: float | None
    rom: NotRequired[str | None]
    patch: NotRequired[str | None]
    game: NotRequired[str | None]
    gba_core: NotRequired[str | None]
    clock: NotRequired[Literal["running", "stopped"]]


if TYPE_CHECKING:
    Time = str
    Tokens = int
    Label = str
    Settings = Json
else:  # What is checked when a file is read. Plug-ins have logged null and 12.0 as counts.
    Time, Tokens, Label, Settings = datetime, float | None, str | None, StoredConfig


class Receipt(TypedDict, total=False):
    """What one call used. A missing count is 0; a missing cost is unknown."""

    input_tokens: Tokens  # cached reads and writes included
    cached_tokens: Tokens
    cache_write_tokens: Tokens
    output_tokens: Tokens  # reasoning included
    reasoning_tokens: Tokens
    cost_usd: float | None
    model: Label  # as the provider reported it
    finish: Label
    error: Label  # why the reply is empty or the request was rejected
    repairs: list[str]  # what the backend mended so that the request or the reply could pass
    written_names: list[str]  # the calls' names before that


class LoggedCall(TypedDict):
    id: str
    name: str
    arguments: str


class RunningTotals(TypedDict, total=False):
    """Null where an imported run's log does not say."""

    presses: int
    input_tokens: float | None
    cached_tokens: float | None
    output_tokens: float | None
    cost_usd: float | None


class Versions(TypedDict):
    vharness: str
    commit: str | None
    tag: str | None
    modified: bool | None
    loop_sha256: str | None
    emulator: str | None
    litellm: str | None
    python: str | None


class _Event(TypedDict):
    turn: int
    time: NotRequired[Time]  # the writer adds it


class _MayBeBilled(_Event, total=False):
    """A call was served, or may have been, and its reply is not in the log."""

    maybe_billed: bool
    estimate_usd: float | None


class StartEvent(_Event):
    type: Literal["start"]
    state: Json
    idle_frames: int
    inheriting: bool
    referee: NotRequired[RefereeReport]


class PromptEvent(_Event):
    type: Literal["prompt"]
    purpose: Purpose
    after: int
    message: Json


class ReplyEvent(_Event):
    type: Literal["reply"]
    purpose: Purpose
    text: str
    calls: list[LoggedCall]
    reasoning: str
    native: Json
    rejected: str | None
    receipt: Receipt
    tools_off: NotRequired[bool]
    calls_in_history: NotRequired[list[LoggedCall]]
    request: NotRequired[str]
    digest: NotRequired[str]


class ResultEvent(_Event):
    type: Literal["result"]
    id: str
    name: str
    text: str
    ok: bool
    tokens: NotRequired[int]  # of a rewrite that was refused for its size
    chars: NotRequired[int]


class NotesEvent(_Event):
    type: Literal["notes"]
    version: int
    tokens: int
    text: str
    source: NotRequired[Literal["user", "parent"]]  # of notes that the player did not write


class TurnEvent(_Event):
    type: Literal["turn"]
    buttons: list[str]
    frame: str | None  # null only in an imported run
    totals: RunningTotals
    referee: NotRequired[RefereeReport]


class HandoffEvent(_Event):
    """The conversation was cleared. The text is empty under a protocol with no handoff."""

    type: Literal["handoff"]
    text: str
    forced: bool
    dropped_turns: NotRequired[int]
    carried_over: NotRequired[bool]
    cut_from: NotRequired[int]  # its size in tokens before it was cut


class HaltEvent(_Event):
    type: Literal["halt"]
    reason: str


class WaitEvent(_MayBeBilled):
    type: Literal["wait"]
    seconds: float
    cause: str
    attempt: NotRequired[int]
    status: NotRequired[int | None]
    last: NotRequired[bool]  # no attempt follows


class WarningEvent(_Event):
    type: Literal["warning", "notice"]  # a notice is only shown, never logged
    message: str


class ResumeEvent(_MayBeBilled):
    type: Literal["resume"]
    config: Json  # only what changed
    versions: NotRequired[Versions]
    endpoint: NotRequired[str | None]
    referee_sha256: NotRequired[str | None]  # of an outside referee that has been edited


class StopEvent(_MayBeBilled):
    type: Literal["stop"]
    reason: str
    message: str


Event = (
    StartEvent
    | PromptEvent
    | ReplyEvent
    | ResultEvent
    | NotesEvent
    | TurnEvent
    | HandoffEvent
    | HaltEvent
    | WaitEvent
    | WarningEvent
    | ResumeEvent
    | StopEvent
)


class PlayerRecord(TypedDict):
    name: str
    kind: PlayerKind
    turns_before: int


class PatchRecord(TypedDict):
    name: str
    sha256: str
    unpatched_sha256: str


class RomRecord(TypedDict):
    name: str
    title: str
    console: str
    sha256: str  # after any patch
    stored: bool
    identity: str
    patch: NotRequired[PatchRecord]
    has_clock: NotRequired[bool]  # absent from the runs of the first release


class GameRecord(TypedDict):
    name: str
    version: list[int]  # the referee's, then the adapter's
    verified: bool
    ladder: dict[str, str]
    goal: str
    player_at: list[int]
    logs_party: NotRequired[bool]
    source: NotRequired[dict[str, str | None]]  # the spec and sha256 of a referee from outside the package


class StartRecord(TypedDict):
    kind: str
    sha256: NotRequired[str]
    name: NotRequired[str]  # of a scenario


class ParentRecord(TypedDict):
    run: str
    id: str
    turn: int
    continues: bool
    read_memory: bool


class ProtocolRecord(TypedDict):
    label: str
    fingerprint: str
    rehearsal: str | None
    yardstick: str | None
    source: str
    mapping: Json


class ImportRecord(TypedDict):
    source: str
    layout: str
    unknown: list[str]  # the summary's keys that the source does not tell


class SuiteLabels(TypedDict, total=False):
    suite: Json
    scenario: Json


class Manifest(SuiteLabels):
    format: int
    id: str
    created: Time | None
    official: bool
    config: Settings
    config_file: str | None
    player: PlayerRecord
    endpoint: str | None
    rom: RomRecord
    game: GameRecord | None
    start: StartRecord
    parent: ParentRecord | None
    files: dict[str, str]
    versions: Versions
    protocol: ProtocolRecord
    system: str
    tools: list[Json]
    imported: NotRequired[ImportRecord]
