"""The race of loaders that read shuffled records from an S3 server."""
