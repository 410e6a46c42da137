"""The tensor functions. Each checks its arguments, works out static shapes, and calls a kernel."""
