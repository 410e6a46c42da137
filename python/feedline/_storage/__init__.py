"""Files, wherever they lie: paths, globs, object stores and indexes."""
