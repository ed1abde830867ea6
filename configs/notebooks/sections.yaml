# The words of `notebook: sections`. They enter a protocol's fingerprint as `notebook_words`, so an edit here
# parts new runs from old ones. To reword one, set it under that key in your own protocol file.
help: It is made of named sections. update_knowledge_base adds, edits or deletes one section, and leaves the others as they are.
knowledge_description: Add, edit or delete one section of the notebook.
knowledge_action_argument: '"add" makes a new section, "edit" replaces the whole text of a section, and "delete" removes a section.'
knowledge_section_argument: The section's name, of up to {section_name_limit} characters.
knowledge_text_argument: The section's complete text, without its name. Not needed to delete.
knowledge_arguments_error: The notebook is unchanged. The arguments must be a complete JSON object with "action" (add, edit or delete), "section" and, except to delete, "text", and no other key.
section_name_error: 'The notebook is unchanged. "section" must be a name of 1 to {section_name_limit} characters, with a letter or digit and no #.'
section_text_error: The notebook is unchanged. To add or edit, "text" must be a string that is not empty.
section_exists_error: The notebook is unchanged. It already has a section "{section}". Edit that, or choose another name.
section_missing_error: 'The notebook is unchanged. It has no section "{section}". Its sections: {sections}.'
section_added_result: Added "{section}".
section_edited_result: Replaced "{section}".
section_deleted_result: Deleted "{section}".
section_text: |-
  ## {name}
  {text}
section_name_limit: 60
untitled_section: Notes
list_separator: '; '
empty_list_text: none
