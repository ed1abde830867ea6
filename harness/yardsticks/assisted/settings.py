"""Checks the `yardstick` mapping of an assisted protocol, which holds its switches, limits and words."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from harness.protocols import load_protocol

Count = Annotated[int, Field(ge=1, le=10**6)]
Text = Annotated[str, Field(min_length=1)]
# Each of these texts must hold these placeholders, or the model would never see their values.
REQUIRED_NAMES = {
    "knowledge_text": ["{notes}"],
    "section_text": ["{name}", "{text}"],
    "navigate_result": ["{outcome}"],
    "navigate_unmoved_result": ["{outcome}"],
}


class AssistedSettings(BaseModel):
    """The switches and limits of an assisted protocol.

    They are flat because `extends` merges only one level deep, and strict so that one meaning has one
    fingerprint. A field added later needs a default that keeps the old behaviour.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    kind: Literal["assisted"]

    # The aids.
    overlay: bool
    reading: bool
    navigate: bool
    knowledge_base: bool
    stuck_reminder: bool
    knowledge_reminder: bool
    game_facts: bool
    nicknames: bool

    # Limits. The knowledge base's size is the protocol's notes_limit.
    overlay_scale: Annotated[int, Field(ge=1, le=8)]
    stuck_turns: Count
    knowledge_turns: Count
    section_name_limit: Count
    navigate_tries: Count  # tries of one step before it counts as blocked
    navigate_barriers: Count  # blocked steps, before a walk gives up
    navigate_waits: Annotated[int, Field(ge=0, le=10**6)]  # waits for a scene to end after a step


@cache
def settings_with_words() -> type[AssistedSettings]:
    """Return a model that also requires every text that assisted-v1 has, since the kit says them all."""
    keys = load_protocol("assisted-v1").mapping["yardstick"]
    words: dict[str, Any] = {key: (Text, ...) for key in keys if key not in AssistedSettings.model_fields}
    return create_model("AssistedSettings", __base__=AssistedSettings, **words)
