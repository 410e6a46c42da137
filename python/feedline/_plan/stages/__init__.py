"""A file for each stage or small family, whose functions check arguments and build plans."""
