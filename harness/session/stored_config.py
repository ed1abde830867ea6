"""Decides which settings a run stores and an export holds, and reads the rest from the config again."""

import contextlib
import glob
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from harness.backends.hosted.endpoint import PROVIDERS, is_loopback
from harness.config import Config, load_config
from harness.environment import load_env_files, variable
from harness.errors import BadInput
from harness.runlog.files import DamagedLog
from harness.runlog.records import CapChoice, Json
from harness.runlog.run import Run
from harness.secrets import HIDDEN, Secrets, stand_in

# An export keeps the text of these params, at any depth. Of any other it keeps only numbers and switches.
_SHARED_PARAMS = re.compile(
    r"reasoning_effort|effort|summary|display|type|ttl|thinking_?level|service_tier|verbosity|tool_choice"
    r"|stop|stop_sequences|(eos|bos|stop)_token|only|order|ignore|sort|quantizations|include|keep_alive|think"
    r"|category|threshold|allowed_openai_params|api_version|(anthropic|openai)-(beta|version)",
    re.I,
)
_PLAIN_VALUE = re.compile(r"(?i)true|false|-?\d*[.,]\d{1,4}|-?\d{1,6}")
_PLACEHOLDER = re.compile(rf"{re.escape(HIDDEN)}(?:-[0-9a-f]{{4}})?")


def secrets_of(config: Config, config_file: Path | None) -> Secrets:
    """Return the secrets to keep out of logs, after reading .env here and beside the config file."""
    load_env_files(Path(), *([config_file.parent] if config_file else []))
    secrets = Secrets()
    secrets.add_environment()
    secrets.add(config.api_key_env and variable(config.api_key_env))
    secrets.add_settings(config.model_dump(mode="json"))
    return secrets


def without_secrets(config: Config, secrets: Secrets) -> Json:
    """Return the config as a run stores it."""
    stored: Json = secrets.hide_settings(config.model_dump(mode="json"))
    return stored


def shareable_config(stored: Json) -> Json:
    """Return stored settings, or some of them, as an export holds them: known ones, and no private host."""
    shared: Json = Secrets().hide_settings({key: stored[key] for key in stored if key in Config.model_fields})
    if (base := shared.get("api_base")) and (host := re.match(r"\w+://(?:[^/]*@)?([^/?#]*)", base)):
        shared["api_base"] = base if shareable_host(host[1]) == host[1] else stand_in(base)
    if shared.get("api_key_env"):
        shared["api_key_env"] = HIDDEN
    return shared | ({"params": _shareable_param(shared["params"])} if shared.get("params") else {})


def shareable_host(host: str) -> str:
    """Return a host, with any port, if it is a provider's or this machine's, and otherwise its stand-in."""
    name = re.sub(r":\d+$", "", host).strip("[]").lower()
    is_public = name in PROVIDERS.values() or is_loopback(name) or HIDDEN in host
    return host if is_public else stand_in(host)


def _shareable_param(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _shareable_param(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [_shareable_param(inner, name) for inner in value]
    if not isinstance(value, str) or _PLACEHOLDER.fullmatch(value) or _PLAIN_VALUE.fullmatch(value):
        return value
    return value if _SHARED_PARAMS.fullmatch(name) and "://" not in value else stand_in(value)


def filled_in(stored: Any, live: Any) -> Any:
    """Return stored settings with each placeholder replaced by the live value that it can stand for.

    If the result equals `live`, the two agree, whichever release or export hid the values.
    """
    if isinstance(stored, dict) and isinstance(live, dict):
        return {key: filled_in(inner, live.get(key)) for key, inner in stored.items()}
    if isinstance(stored, list) and isinstance(live, list) and len(stored) == len(live):
        return list(map(filled_in, stored, live))
    if not (isinstance(stored, str) and isinstance(live, str) and HIDDEN in stored):
        return stored
    if stored != HIDDEN and _PLACEHOLDER.fullmatch(stored):
        return live if stored in (stand_in(live), stand_in(Secrets().hide_settings(live))) else stored
    return live if fnmatchcase(live, "*".join(map(glob.escape, _PLACEHOLDER.split(stored)))) else stored


def with_secrets(stored: Json, config_file: Path | None) -> Json:
    """Return stored settings with what was left out of them read again from the config file."""
    if HIDDEN not in str(stored):
        return stored
    live: Json = {}
    with contextlib.suppress(BadInput):
        live = load_config(config_file, {}).model_dump(mode="json") if config_file else {}
    whole: Json = filled_in(stored, live)
    if whole.get("webhook") == HIDDEN:  # a run can do without its news
        whole["webhook"] = None
    if key := next((key for key, value in whole.items() if HIDDEN in str(value)), None):
        where = f"it is not in {config_file}" if config_file else "no file is known to have it"
        raise BadInput(
            f"Part of this run's {key} is private and was not stored, and {where}. Add --config FILE."
        )
    return whole


def config_file_of(run: Run) -> Path | None:
    """Return the config file that a run was started from, if there was one."""
    return Path(run.manifest["config_file"]) if run.manifest["config_file"] else None


def cost_cap_source(run: Run) -> CapChoice | None:
    """Return whether a run's cap on cost is the "default" or was "chosen", or None if it does not say."""
    source = run.manifest.get("cost_cap")
    with contextlib.suppress(DamagedLog):
        for event in run.events("resume"):
            source = event.get("cost_cap", source)
    return source


def inherited_config(run: Run) -> Json:
    """Return the settings that a fork inherits: the run's latest, or its first if its log is damaged.

    A default cap on cost is left out, since it was worked out for that run alone.
    """
    try:
        stored = run.config()
    except DamagedLog:
        stored = run.first_config()
    return stored | {"max_cost": None} if cost_cap_source(run) == "default" else stored
