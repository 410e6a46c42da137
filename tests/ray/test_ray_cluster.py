from pathlib import Path

from support.own_process import run_checks


def test_on_a_ray_cluster(loopback_only):
    run_checks(Path(__file__).parent / "own_process" / "check_ray.py")
