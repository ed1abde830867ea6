"""The explorer is a rule-based player that reads game memory."""
