"""The tensor functions. Each checks its arguments, works out static shapes, and calls a kernel."""

# Whoever can make a tensor can then also use its operators.
from feedline._ops import operators as operators
