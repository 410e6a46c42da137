"""Prints how many times as fast as TensorFlow each case is, slowest first."""

import argparse
import sys
from statistics import geometric_mean

from kernel_race import CASES, selected, timing


def main() -> int:
    parser = argparse.ArgumentParser("python -m kernel_race", description=__doc__)
    parser.add_argument("names", nargs="*", help="families, or cases such as common.sort")
    names = parser.parse_args().names
    for name in names:
        if not selected(name):
            parser.error(f"No family or case is named {name!r}.")
    timing.use_one_thread()
    results = {name: timing.race(name) for name in (selected(*names) if names else CASES)}
    print(f"{'':40}{'ratio':>8}{'ours, us':>12}{'theirs, us':>12}")
    for name, each in sorted(results.items(), key=lambda item: item[1].ratio):
        print(f"{name:40}{each.ratio:8.2f}{each.ours * 1e6:12.0f}{each.theirs * 1e6:12.0f}")
    ratios = [each.ratio for each in results.values()]
    slower = sum(ratio < 1 for ratio in ratios)
    print(f"{slower} of {len(ratios)} are slower; geometric mean {geometric_mean(ratios):.2f}")
    return int(slower > 0)


sys.exit(main())
