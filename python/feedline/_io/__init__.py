"""Reading and writing records: specs, parsers, inference and writers."""
