"""Dense, sparse and ragged tensors, and the specs that describe them."""
