"""Control flow, which traces the functions that it is given, and calls back into Python."""
