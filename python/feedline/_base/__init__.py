"""What every layer uses: errors, dtypes, shapes, nests and settings."""
