"""Connects `Dataset.to_torch`, `to_jax` and `to_keras` to their adapters.

Each adapter imports its framework, which is optional and slow to import, so it is loaded on use.
"""

from __future__ import annotations

from collections.abc import Callable

from feedline._dataset import frameworks


def _torch() -> Callable[..., object]:
    from feedline._adapters.for_torch import TorchDataset

    return TorchDataset


def _jax() -> Callable[..., frameworks.JaxDataset]:
    from feedline._adapters.for_jax import JaxDataset

    return JaxDataset


def _keras() -> Callable[..., frameworks.KerasDataset]:
    from feedline._adapters.for_keras import KerasDataset

    return KerasDataset


frameworks.loaders.update(torch=_torch, jax=_jax, keras=_keras)
