from support.paths import EXAMPLES
from support.records import run_python


def test_the_demo_reads_every_digit_equally_often():
    output = run_python((EXAMPLES / "demo.py").read_text())
    assert f"Read 500,000 records in 100 epochs; of each digit: {[50_000] * 10}" in output
