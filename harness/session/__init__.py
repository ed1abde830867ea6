"""Starts, plays, resumes, forks, verifies and checks one run."""
