"""Checks the entries to an event, ranks them, and writes the result as a static web site."""
