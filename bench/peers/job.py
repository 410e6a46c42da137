"""What one process of a peer is asked to read."""

from dataclasses import dataclass

DENSE_KEYS = [f"dense_{index}" for index in range(13)]
CATEGORY_KEYS = [f"cat_{index}" for index in range(26)]


@dataclass(frozen=True)
class Job:
    workload: str
    files: list[str]
    records_per_file: int
    epochs: int
    compression: str
    batch_size: int
    shuffle_buffer: int
    threads: int
    settings: dict

    @property
    def stream(self):
        """The files of all epochs as one list, so that the shuffle buffer stays full."""
        return self.files * self.epochs
