"""Trains the classic MNIST network from TFRecords with PyTorch: two hidden layers of 500."""

import time
from collections.abc import Iterable

import mnist_records
import torch
from torch import nn

Batches = Iterable[tuple[torch.Tensor, torch.Tensor]]


def build(pixels: int, classes: int, device: str) -> tuple[nn.Module, torch.optim.Optimizer]:
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Linear(pixels, 500), nn.ReLU(), nn.Linear(500, 500), nn.ReLU(), nn.Linear(500, classes)
    ).to(device)
    return model, torch.optim.Adam(model.parameters(), lr=1e-4, fused=True)


def train_epoch(model: nn.Module, optimiser: torch.optim.Optimizer, batches: Batches) -> float:
    """Returns the share of the time that was spent waiting for input."""
    start, stepping = time.perf_counter(), 0.0
    for images, labels in batches:
        arrival = time.perf_counter()
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(images), labels).backward()
        optimiser.step()
        stepping += time.perf_counter() - arrival
    return 1 - stepping / (time.perf_counter() - start)


@torch.no_grad()
def accuracy(model: nn.Module, batches: Batches) -> float:
    hits = torch.cat([model(images).argmax(1) == labels for images, labels in batches])
    return hits.float().mean().item()


def main() -> None:
    arguments = mnist_records.parse_arguments(__doc__, epochs=50)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_flush_denormal(True)  # Adam's averages decay into denormals, which are slow on a CPU
    with mnist_records.load(arguments.folder) as data:
        model, optimiser = build(data.pixels, data.classes, device)
        train, test = data.train.to_torch(device=device), data.test.to_torch(device=device)
        for epoch in range(1, arguments.epochs + 1):
            waiting = train_epoch(model, optimiser, train)
            score = accuracy(model, test)
            print(f"Epoch {epoch}: test accuracy {score:.2%}, waited for input {waiting:.2%}")


if __name__ == "__main__":
    main()
