"""Hands datasets to PyTorch, JAX and Keras. Each module imports its own framework."""
