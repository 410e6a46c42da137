"""Datasets that read CSV files."""
