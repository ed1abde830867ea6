"""Checks the `yardstick` mapping of an assisted protocol, which holds its switches, limits and words."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from harness.config import validate
from harness.errors import BadInput
from harness.loop import Json

Count = Annotated[int, Field(ge=1, le=10**6)]
Text = Annotated[str, Field(min_length=1)]
# Each of these texts must hold these placeholders, or the model would never see their values.
REQUIRED_NAMES = {
    "knowledge_text": ("{notes}",),
    "section_text": ("{name}", "{text}"),
    "navigate_result": ("{outcome}",),
    "navigate_unmoved_result": ("{outcome}",),
}


class AssistedSettings(BaseModel):
    """The settings of an assisted protocol.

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

    # Parts of the system prompt, each left out when its aid is off.
    tiles_help: Text
    overlay_help: Text
    reading_help: Text
    position_help: Text
    navigate_help: Text
    knowledge_help: Text
    notebook_help: Text
    game_facts_help: Text
    nicknames_help: Text

    # What a turn shows.
    overlay_text: Text
    no_overlay_text: Text
    reading_text: Text
    no_reading_text: Text
    position_text: Text
    member_text: Text
    item_text: Text
    list_separator: Text
    empty_list_text: Text
    knowledge_text: Text
    knowledge_empty_text: Text
    section_text: Text
    untitled_section: Text
    stuck_text: Text
    knowledge_unused_text: Text

    # navigate_to.
    navigate_description: Text
    navigate_x_argument: Text
    navigate_y_argument: Text
    navigate_arguments_error: Text
    navigate_result: Text
    navigate_unmoved_result: Text
    outcome_arrived: Text
    outcome_not_free: Text
    outcome_off_screen: Text
    outcome_wall: Text
    outcome_ledge: Text
    outcome_occupied: Text
    outcome_people_in_way: Text
    outcome_no_route: Text
    outcome_barrier: Text
    outcome_out_of_presses: Text
    outcome_text: Text
    outcome_battle: Text
    outcome_scene: Text
    outcome_new_map: Text
    outcome_displaced: Text

    # update_knowledge_base.
    knowledge_description: Text
    knowledge_action_argument: Text
    knowledge_section_argument: Text
    knowledge_text_argument: Text
    knowledge_arguments_error: Text
    section_name_error: Text
    section_text_error: Text
    section_exists_error: Text
    section_missing_error: Text
    knowledge_size_error: Text
    section_added_result: Text
    section_edited_result: Text
    section_deleted_result: Text

    def listed(self, entries: list[str]) -> str:
        """Join the entries as the protocol words a list."""
        return self.list_separator.join(entries) or self.empty_list_text


def read_settings(mapping: Json) -> AssistedSettings:
    """Return the checked settings. Raise BadInput if one is missing or wrong."""
    try:
        settings = validate(AssistedSettings, mapping)
    except BadInput as error:
        fix = " Begin the file with `extends: assisted-v1`." if str(error).endswith("is missing.") else ""
        raise BadInput(f"In the protocol's yardstick, {error}{fix}") from None
    for key, names in REQUIRED_NAMES.items():
        for name in names:
            if name not in mapping[key]:
                raise BadInput(
                    f"In the protocol's yardstick, {key} must hold {name}, or the model would never see it."
                )
    return settings
