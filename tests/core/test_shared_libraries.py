"""The core beside TensorFlow's copies of its libraries, and under a preloaded allocator."""

import os

import pytest
from support.records import run_python

USE_EACH_LIBRARY = """
    import os, signal, sys
    signal.alarm(180)
    import {imports}
    import feedline as fl, numpy as np, tensorflow as tf
    assert os.environ["LD_PRELOAD"] in open("/proc/self/maps").read()
    for module in (fl, tf):
        assert module.strings.regex_replace("a,b!", "[^a-z]", "").numpy() == b"ab"
        assert module.strings.regex_full_match("ab", "a.").numpy()
        assert module.strings.to_hash_bucket_fast("TensorFlow", 3).numpy() == 2
    grey = np.full([8, 8, 3], 128, np.uint8)
    assert np.array_equal(fl.io.decode_png(fl.io.encode_png(grey)), grey)
    assert np.array_equal(fl.io.decode_jpeg(fl.io.encode_jpeg(grey)), grey)
    for compression in ("", "GZIP", "ZSTD"):
        files = fl.io.write(sys.argv[1], dict(x=range(100)), compression=compression)
        print(sum(batch["x"].sum() for batch in fl.read(files).batch(8)))
"""


@pytest.mark.parametrize(
    ("imports", "allocator"),
    [
        ("tensorflow, feedline", "libtcmalloc_minimal.so.4"),
        ("feedline, tensorflow", "libjemalloc.so.2"),
    ],
)
def test_both_packages_work_and_the_process_ends_well(tmp_path, imports, allocator):
    source = USE_EACH_LIBRARY.format(imports=imports)
    printed = run_python(source, tmp_path / "data", env={**os.environ, "LD_PRELOAD": allocator})
    assert printed.split() == ["4950"] * 3
