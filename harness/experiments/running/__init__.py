"""Plays a plan, in processes on this machine or on a cluster."""
