"""Saving and restoring the position of an iterator."""
