"""A config as a run stores it, without secrets; and how they are found again."""

import os
from pathlib import Path
from typing import Any

from harness.config import Config, load_config, load_env_files
from harness.errors import BadInput
from harness.secrets import HIDDEN, Secrets


def secrets_of(config: Config, config_file: Path | None) -> Secrets:
    """Also reads .env, from the working folder and then from beside the config file."""
    load_env_files(Path(), *([config_file.parent] if config_file else []))
    secrets = Secrets()
    secrets.add_environment()
    secrets.add(os.environ.get(config.api_key_env or ""))
    secrets.add_settings(config.model_dump(mode="json"))
    return secrets


def without_secrets(config: Config, secrets: Secrets) -> dict[str, Any]:
    stored: dict[str, Any] = secrets.hide_settings(config.model_dump(mode="json"))
    return stored


def with_secrets(stored: dict[str, Any], config_file: Path | None) -> dict[str, Any]:
    """Reads the hidden values again from the file that they came from."""
    hidden = [key for key, value in stored.items() if HIDDEN in str(value)]
    if not hidden:
        return stored
    try:
        config = load_config(config_file, {}) if config_file else Config()
    except BadInput:
        config = Config()
    values, shown = config.model_dump(mode="json"), without_secrets(config, secrets_of(config, config_file))
    for key in hidden:
        if key != "webhook" and shown[key] != stored[key]:
            where = f"it is not in {config_file}" if config_file else "no file is known to have it"
            raise BadInput(
                f"This run's {key} held a secret, which is never stored, and {where}. Add --config FILE."
            )
    return stored | {key: values[key] for key in hidden}
