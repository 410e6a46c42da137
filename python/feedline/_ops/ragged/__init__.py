"""The functions that make, convert, index and join ragged tensors."""
