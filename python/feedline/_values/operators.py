"""Python's operators on tensors."""


class Operators:
    """The base that gives `Tensor` its operators."""
