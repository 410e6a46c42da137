"""A file for each stage or small family: its class, and a function that checks its arguments."""
