"""`Dataset` and its iterators. Each group of methods is a base class in a file of its own."""
