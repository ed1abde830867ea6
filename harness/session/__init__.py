"""Plays one run: it starts, resumes, forks, verifies and checks."""
