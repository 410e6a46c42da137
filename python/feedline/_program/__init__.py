"""Traced programs, and the rewrites that make them faster."""
