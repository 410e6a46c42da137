"""Parsing `Example` and `SequenceExample` records."""
