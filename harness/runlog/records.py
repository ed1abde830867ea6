"""The types of a run's events and of its manifest, which docs/run-format.md describes.

They are plain dicts, as on disk. A key that a later release adds is optional, and unknown keys are kept.
"""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]
PlayerKind = Literal["model", "scripted", "plug-in", "human"]
Purpose = Literal["turn", "handoff"]
CapChoice = Literal["default", "chosen"]  # whether vharness set `max_cost`, or the user set or lifted it


class LoggedMember(TypedDict):
    """One member of the player's party."""

    species: str
    level: int
    hp: int
    max_hp: int


class Wipe(TypedDict):
    """A moment at which the whole party fainted."""

    presses: int
    place: str


class Fault(TypedDict):
    """An exception that a game's adapter raised, or its failure to return a reading."""

    error: str
    file: str
    line: int


class RefereeReport(TypedDict, total=False):
    """The referee's account of a turn: where the player is, and whatever was new."""

    map: str
    place: str
    x: int
    y: int
    mode: str
    path: list[list[Any]]  # each [map, x, y] stepped on
    milestones: dict[str, int]  # by milestone: the presses made up to it
    inherited: list[str]
    new_game: bool  # the player began a new game, so nothing that was inherited holds any longer
    facts: dict[str, str]
    events: list[dict[str, Any]]  # each has `id`, `presses` or `inherited`, and the game's own details
    showing: list[str]
    party: list[LoggedMember]  # party, bag and money are logged in full whenever they change
    bag: dict[str, int]
    money: int | None
    wipes: list[Wipe]
    faults: list[Fault]  # the session logs these as warnings instead


class StoredConfig(TypedDict):
    """The config keys that readers rely on. The rest are those of `Config`, without secrets."""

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
else:  # Files are checked against these types when read. Plug-ins have logged null and 12.0 as counts.
    Time, Tokens, Label, Settings = datetime, float | None, str | None, StoredConfig


class Receipt(TypedDict, total=False):
    """A record of what one call used. A missing count is 0, and a missing cost is unknown."""

    input_tokens: Tokens  # cached reads and writes included
    cached_tokens: Tokens
    cache_write_tokens: Tokens
    output_tokens: Tokens  # reasoning included
    reasoning_tokens: Tokens
    cost_usd: float | None
    prices: dict[str, float | None]  # the rates that gave the cost: input, output, cached and cache_write
    cost_reported: bool  # the cost is a gateway's own figure, so there are no prices
    cost_is_upper_bound: bool  # cache hits were priced as fresh input, since no cached rate is known
    model: Label  # as the provider reported it
    provider: Label  # the host that a router such as OpenRouter chose for this call
    refusal: Label  # the category of a refusal by the model
    finish: Label
    error: Label  # why the reply is empty or the request was rejected
    repairs: list[str]  # what the backend had to fix in the request or the reply
    written_names: list[str]  # the calls' names as the model wrote them, before any repair


class LoggedCall(TypedDict):
    """A tool call, with its arguments as the text that the player wrote."""

    id: str
    name: str
    arguments: str


class RunningTotals(TypedDict, total=False):
    """The run's totals after a turn. A figure is null where an imported run's source does not tell it."""

    presses: int
    input_tokens: float | None
    cached_tokens: float | None
    output_tokens: float | None
    cost_usd: float | None


class Versions(TypedDict):
    """The versions of the code that played a run."""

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
    """An event that can record a call which may have been billed, although no reply is logged."""

    maybe_billed: bool
    estimate_usd: float | None


class StartEvent(_Event):
    """The first event of a log. A fork's `state` is what it inherits."""

    type: Literal["start"]
    state: Json
    idle_frames: int
    inheriting: bool
    referee: NotRequired[RefereeReport]


class PromptEvent(_Event):
    """A user message, which is sent after the first `after` messages of the conversation."""

    type: Literal["prompt"]
    purpose: Purpose
    after: int
    message: Json


class ReplyEvent(_Event):
    """The player's answer to one call."""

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
    """The answer to one tool call."""

    type: Literal["result"]
    id: str
    name: str
    text: str
    ok: bool
    tokens: NotRequired[int]  # the size of a rewrite that was refused as too long
    chars: NotRequired[int]


class NotesEvent(_Event):
    """A new version of the notebook."""

    type: Literal["notes"]
    version: int
    tokens: int
    text: str
    source: NotRequired[Literal["user", "parent"]]  # present if the player did not write these notes
    imported_from: NotRequired[str]  # the file or commit that an imported version came from


class TurnEvent(_Event):
    """The end of a turn, with its buttons and the screen after them."""

    type: Literal["turn"]
    buttons: list[str]
    frame: str | None  # null only in an imported run
    totals: RunningTotals
    referee: NotRequired[RefereeReport]


class HandoffEvent(_Event):
    """A clearing of the conversation. The text is empty under a protocol with no handoff."""

    type: Literal["handoff"]
    text: str
    forced: bool
    dropped_turns: NotRequired[int]
    carried_over: NotRequired[bool]
    cut_from: NotRequired[int]  # its size in tokens before it was cut


class HaltEvent(_Event):
    """The loop's request that the run stop."""

    type: Literal["halt"]
    reason: str


class WaitEvent(_MayBeBilled):
    """A failed attempt to reach the model, and the wait before the next."""

    type: Literal["wait"]
    seconds: float
    cause: str
    attempt: NotRequired[int]
    status: NotRequired[int | None]
    last: NotRequired[bool]  # the retries have run out


class WarningEvent(_Event):
    """A message for the user, which the player never sees."""

    type: Literal["warning", "notice"]  # a notice is only shown, never logged
    message: str


class ResumeEvent(_MayBeBilled):
    """The point at which a stopped or killed run went on."""

    type: Literal["resume"]
    config: Json  # only what changed
    versions: NotRequired[Versions]
    endpoint: NotRequired[str | None]
    cost_cap: NotRequired[CapChoice]
    referee_sha256: NotRequired[str | None]  # the new hash of an outside referee that was edited


class StopEvent(_MayBeBilled):
    """The point at which a run stopped, with the reason."""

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
    """The player of a run."""

    name: str
    kind: PlayerKind
    turns_before: int


class PatchRecord(TypedDict):
    """The patch that was applied to the ROM."""

    name: str
    sha256: str
    unpatched_sha256: str


class RomRecord(TypedDict):
    """The cartridge that a run played."""

    name: str
    title: str
    console: str
    sha256: str  # after any patch
    stored: bool
    identity: str
    patch: NotRequired[PatchRecord]
    has_clock: NotRequired[bool]  # absent from the runs of the first release


class GameRecord(TypedDict):
    """The referee that scored a run, with its ladder of milestones."""

    name: str
    version: list[int]  # the referee's, then the adapter's
    verified: bool
    ladder: dict[str, str]
    goal: str
    player_at: list[int]
    logs_party: NotRequired[bool]
    source: NotRequired[dict[str, str | None]]  # the spec and sha256 of a referee from outside the package


class StartRecord(TypedDict):
    """The state of the game at which a run began."""

    kind: str
    sha256: NotRequired[str]
    name: NotRequired[str]  # the scenario's name, if the run started from one


class ParentRecord(TypedDict):
    """The run and turn from which a run was forked."""

    run: str
    id: str
    turn: int
    continues: bool
    read_memory: bool


class ProtocolRecord(TypedDict):
    """The protocol that a run was played under, with all its rules."""

    label: str
    fingerprint: str
    rehearsal: str | None
    yardstick: str | None
    source: str
    mapping: Json


class ImportRecord(TypedDict):
    """The origin of a run that another harness played."""

    source: str
    layout: str
    unknown: list[str]  # the summary's keys that the source does not tell


class ExportRecord(TypedDict):
    """What an export held when it was made, so that `verify` can tell if its end was lost."""

    lines: int
    turns: int
    seed: int | None  # the world's seed, from which a built-in cartridge is made again
    frames: bool  # false in a zip, which leaves out what a replay rebuilds


class SuiteLabels(TypedDict, total=False):
    """The entries that a suite adds to the manifests of its runs."""

    suite: Json
    scenario: Json


class Manifest(SuiteLabels):
    """The contents of run.json, which is written once, when the run starts."""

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
    cost_cap: NotRequired[CapChoice]
    keeps_timers: NotRequired[bool]  # GBA only; the first release reset cascaded timers at each state load
    imported: NotRequired[ImportRecord]
    exported: NotRequired[ExportRecord]
