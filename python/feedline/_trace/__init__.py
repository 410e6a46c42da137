"""Tracing: from Python functions to native programs."""
