"""Runs many judges, and keeps their results."""
