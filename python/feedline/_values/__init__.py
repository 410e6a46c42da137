"""Tensors, their composite kin, and the specs that describe them."""
