"""The release of TFDS that `feedline.tfds` behaves like, for programs that compare versions."""

__version__ = "4.9.10"
