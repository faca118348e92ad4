"""Runs the checks against a sandbox and decides. It never runs student code."""
