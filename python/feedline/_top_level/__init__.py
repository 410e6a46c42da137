"""The names at the top of the package."""
