"""Checks what a run says of itself against its cartridge, its receipts and its log.

A replay proves the play. Reports also trust the labels: the player, the seed, the costs and the stop.
"""

import math
import re
from collections.abc import Iterator
from importlib.metadata import version

from harness.backends.hosted import cost as billing
from harness.backends.hosted.endpoint import PROVIDERS
from harness.backends.identity import same_model
from harness.backends.model_table import table_entry
from harness.config import Config, Prices
from harness.consoles.cartridge import SIZE_LIMIT
from harness.errors import HarnessError
from harness.games.catalogue import GENERATED
from harness.protocols import UNFROZEN, frozen
from harness.runlog.files import MANIFEST, OWN_CARTRIDGE, START_SAVE, START_STATE, Position, end_of
from harness.runlog.official import PLUG_IN, lacks_token_counts, why_unofficial
from harness.runlog.records import Event, Receipt, ReplyEvent, StopEvent
from harness.runlog.run import Run
from harness.runlog.summary import Summary
from harness.session.forecast import default_cap
from harness.session.game_loop import GameLoop
from harness.session.origin import MAX_IDLE_FRAMES
from harness.session.players import kind_of
from harness.session.replay import Mismatch, built_in_rom
from harness.text import one_line
from harness.userfiles import read_bytes

# The loop asks for each of these stops with a halt event.
HALTS = ("no_tool_calls", "empty_replies", "request_rejected")
# Only these stops can come ahead of the goal or the cap on turns, once that is reached.
OVERRIDING = ("error", "disk_full", "emulator_hung", "calls_as_text", "exported", *HALTS)
# A gateway or a local server may rename a model and report its own costs. These hosts do neither.
DIRECT_HOSTS = {host for provider, host in PROVIDERS.items() if provider != "openrouter"}
WORD = re.compile(r"[a-z]+")


class LabelCheck:
    """A check of one run's labels. A false one raises HarnessError, and one in doubt joins `unchecked`."""

    def __init__(self, run: Run) -> None:
        self.run, self.summary = run, Summary(run)
        self.remarks: set[str] = set()
        self.unchecked: set[str] = set()
        self._hosted = run.manifest["endpoint"] is not None
        self._direct = run.manifest["endpoint"] in DIRECT_HOSTS

    def check_manifest(self, loop: GameLoop) -> None:
        """Check run.json against the game as it has been opened, before any of it is played."""
        manifest, path = self.run.manifest, self.run.folder / MANIFEST
        if (manifest["system"], manifest["tools"]) != (loop.system, loop.tools):
            raise HarnessError(
                f"Turn 1 differs: the system prompt or tools in {path} are not its protocol's."
            )
        own = self.run.folder / OWN_CARTRIDGE
        if own.is_file() and read_bytes(own, "ROM", SIZE_LIMIT) != loop.cartridge.data:
            raise HarnessError(f"{own} is not the cartridge that this run was played on.")
        for falsehood in (
            *self._of_protocol(loop),
            *self._of_start(loop),
            *self._of_player(),
            *self._of_referee(loop),
        ):
            raise HarnessError(f"{path} {falsehood}.")
        if (emulator := manifest["versions"]["emulator"]) != loop.console.emulator:
            self.remarks.add(f"Played on {emulator}, and replayed on {loop.console.emulator}.")

    def _of_protocol(self, loop: GameLoop) -> Iterator[str]:
        stored = self.run.manifest["protocol"]
        label, reason = stored["label"], why_unofficial(self.run)
        if stored["yardstick"] != loop.protocol.yardstick or (
            label in frozen() and loop.protocol.label != label
        ):
            yield f"labels its protocol {label}, but holds another"
        elif label != UNFROZEN and label not in frozen():
            self.unchecked.add(f"this install has no protocol {label}. Use the version that played it")
        elif self.run.manifest["official"] and reason == PLUG_IN:  # the first release let such a run start
            self.remarks.add(f"This run is not official: {reason}.")
        elif self.run.manifest["official"] and reason:
            yield f"calls this run official, but it does not meet the rules of --official: {reason}"

    def _of_start(self, loop: GameLoop) -> Iterator[str]:
        manifest, config, cartridge = self.run.manifest, self.run.first_config(), loop.cartridge
        rom, kind = manifest["rom"], manifest["start"]["kind"]
        generated = GENERATED.get(rom["name"]) if rom["stored"] else None
        seed = config["seed"] if kind == "power-on" else self.run.world_seed
        if rom["identity"] != rom["sha256"]:
            if not (generated and built_in_rom(rom, seed)):
                yield f"names the game {rom['identity']} and seed {seed}, but has another cartridge"
            if generated and kind == "power-on" and generated.identity(config["load"]) != rom["identity"]:
                yield f"gives a load that is not that of its game, {rom['identity']}"
        if (rom["title"], rom["console"]) != (cartridge.title, cartridge.console):
            yield f"names the game {rom['title']}, but its cartridge is {cartridge.title}"
        if (kind == "fork") != bool(manifest["parent"]) and kind != "scenario":
            yield "does not agree with itself on whether this run is a fork"
        for start in self.run.events("start"):
            idle = start["idle_frames"]
            if not 0 <= idle <= MAX_IDLE_FRAMES or {"turn", "notes"} & start["state"].keys():
                yield "has a log whose start no run can have"
            if kind in ("power-on", "save") and idle != (0 if generated else config["seed"]):
                yield f"gives the seed {config['seed']}, but the log starts with {idle:,} idle frames"
            under_way = {START_STATE, START_SAVE} & manifest["files"].keys() or start["inheriting"]
            if kind == "power-on" and (under_way or "referee" in start):
                yield "says that the run began at power-on, but it began in a game under way"
            break

    def _of_player(self) -> Iterator[str]:
        player, model = self.run.manifest["player"], self.run.manifest["config"]["model"]
        name, kind, scripted = player["name"], player["kind"], kind_of(model) == "scripted"
        if self._hosted:
            fits = (name, kind) == (model, "model") and not scripted
        else:  # a plug-in may call itself a model, but cannot have a provider's name
            has_providers_name = re.match(r"[\w-]+/[^:]*$", name) or (kind == "model" and table_entry(name))
            fits = scripted == (kind == "scripted") and not has_providers_name
        if not fits:
            yield f"calls its player {name}, a {kind} player, which its settings and endpoint contradict"

    def _of_referee(self, loop: GameLoop) -> Iterator[str]:
        then, now = self.run.manifest["game"], loop.game and loop.game.record()
        if not then:
            self.remarks.add("No referee watched this run, so it has no score to check.")
        elif not now and "source" in then:
            what = "its folder of pictures" if then["name"] == "pictures" else "it"
            self.unchecked.add(f"its referee is from outside vharness. To use that, name {what} with --game")
        elif not now or now["name"] != then["name"] or then["verified"] > now["verified"]:
            yield f"names the referee {then['name']}, which is not today's for its cartridge and settings"
        elif "source" not in then and then["goal"] != now["goal"]:
            yield f"gives a goal that is not that of {then['name']}"
        elif (then["version"], then.get("source", {}).get("sha256")) != (
            now["version"],
            now.get("source", {}).get("sha256"),
        ):
            self.remarks.add("The referee has changed since this run was played, so today's scored it again.")
        elif (list(then["ladder"]), then["goal"]) != (list(now["ladder"]), now["goal"]):
            yield f"lists milestones or a goal that are not those of {then['name']}"

    def check_log(self, until: Position) -> None:
        """Check each receipt and stop that was replayed, and that an export has not lost its end."""
        summary, before = self.summary, None
        for start, event in summary.read_on():
            if problem := self._problem_with(event, before):
                raise Mismatch(self.run, event["turn"], start.line + 1, problem)
            before = event if event["type"] != "warning" else before
            if summary.position >= until:  # a run that is playing has gone on since
                break
        exported, lines = self.run.manifest.get("exported"), end_of(self.run.log, summary.position).line
        if exported and lines < exported["lines"]:
            ends = f"the log ends here, but was exported with {exported['turns']:,} turns. Copy it again"
            raise Mismatch(self.run, summary.totals.turns + 1, lines + 1, ends)

    def _problem_with(self, event: Event, before: Event | None) -> str | None:
        if before and before["type"] == "stop" and event["type"] not in ("resume", "stop", "warning"):
            return "play goes on after a stop, with no resume"
        if event["type"] == "resume" and "endpoint" in event:
            self._direct = event["endpoint"] in DIRECT_HOSTS
        if event["type"] == "reply":
            return self._problem_with_reply(event)
        if event["type"] == "stop" and not self._stop_fits(event, before):
            return f"the log does not bear out the stop reason {event['reason']}"
        return None

    def _stop_fits(self, stop: StopEvent, before: Event | None) -> bool:
        config, totals, game = self.summary.config, self.summary.totals, self.run.manifest["game"]
        # A player that has no price but reports its costs is given a default cap that is not stored.
        cap = default_cap(0) if config["max_cost"] is None else config["max_cost"]
        reached = {
            "goal": (config.get("goal") or (game and game["goal"])) in self.summary.score.reached,
            "max_turns": totals.turns >= (config["max_turns"] or math.inf),
            "max_cost": totals.cost_towards_cap >= cap - 1e-9,
            "max_stall": totals.turns >= (config["max_stall"] or math.inf),
        }
        reason = stop["reason"]
        if reason in HALTS:
            return bool(before and before["type"] == "halt" and before["reason"] == reason)
        if reason == "scenario_failed":
            return "scenario" in self.run.manifest
        due = next((name for name in ("goal", "max_turns") if reached[name]), reason)
        return reason in OVERRIDING or (reason == due and reached.get(reason, True))

    def _problem_with_reply(self, reply: ReplyEvent) -> str | None:
        receipt, config = reply["receipt"], self.summary.config
        cost = receipt.get("cost_usd")
        if self.summary.totals.turns >= (config["max_turns"] or math.inf):
            return f"play goes on past the cap of {config['max_turns']:,} turns"
        if self.run.player.is_free and (cost or receipt.get("input_tokens")):
            return "a player that is no model has a model's receipt"
        if self._hosted and lacks_token_counts(reply):
            return f"the run is labelled {self.run.player.name}, but this reply has no model's receipt"
        if self._hosted and (served := receipt.get("model")) and not self._could_be(served):
            return f"the run is labelled {self.run.player.name}, but this reply came from {one_line(served)}"
        if self._hosted and cost is not None and not self._cost_fits(cost, receipt):
            return "the cost is not what the reply's tokens come to at the recorded prices"
        return None

    def _could_be(self, served: str) -> bool:
        """Return False if a provider's own host served a model whose name shares no word with the label."""
        name = self.run.player.name
        if same_model(name, served):
            return True
        self.remarks.add(f"The server named its model {one_line(served)}, and the run is labelled {name}.")
        shared = set(WORD.findall(name.rpartition("/")[2].lower())) & set(WORD.findall(served.lower()))
        return bool(shared) or not self._direct

    def _cost_fits(self, cost: float, receipt: Receipt) -> bool:
        """Return False if a cost contradicts the recorded prices. Note it if there are none to go by."""
        config = self.summary.config
        # The first release did not mark the costs that OpenRouter reported.
        is_reported = receipt.get("cost_reported") or config["model"].startswith("openrouter/")
        if is_reported and not (self._direct or receipt.get("prices")):
            self.remarks.add("Costs are as the gateway reported them, and no price can check that.")
            return True
        own = config.get("prices")
        if recorded := receipt.get("prices") or own:
            agree = not own or all(own[rate] == recorded[rate] for rate in ("input", "output"))
            return agree and _could_cost(cost, receipt, Prices(**recorded))
        # The first release did not record the prices that it took from litellm's table.
        settings = Config.model_construct(model=config["model"], params=config["params"])
        prices = billing.prices_for(settings, receipt.get("input_tokens") or 0)
        promoted = billing.PROMOTED_MODELS.search(config["model"])  # these were half the price until 2027
        if prices and any(_could_cost(cost * times, receipt, prices) for times in (1, 2 if promoted else 1)):
            return True
        litellm = self.run.manifest["versions"]["litellm"]
        self.unchecked.add(f"its costs follow no recorded price. Verify it with litellm {litellm} installed")
        return litellm != version("litellm")


def _could_cost(cost: float, receipt: Receipt, prices: Prices) -> bool:
    """Return True if the tokens come to this cost, whatever the lifetime of what was written to the cache."""
    longest = prices.input * max(factor for _, factor in billing.LONG_LIFETIMES.values())
    rates = {prices.input, longest, prices.input if prices.cache_write is None else prices.cache_write}
    costs = [billing.cost_of(prices.model_copy(update={"cache_write": rate}), receipt) for rate in rates]
    return min(costs) - 1e-9 <= cost <= max(costs) + 1e-9
