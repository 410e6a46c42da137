import os
import re

import numpy as np
import pytest
from hypothesis import given, strategies as st
from support.records import crc32c, run_python

from feedline import _core

CRC_KERNELS = _core.crc32c_kernels()
VARINT_KERNELS = _core.varint_kernels()


@pytest.mark.parametrize("name", CRC_KERNELS)
def test_crc32c_matches_its_definition(name):
    assert CRC_KERNELS[name](b"123456789") == 0xE3069283
    data = np.random.default_rng(0).bytes(300)
    for size in range(len(data)):
        assert CRC_KERNELS[name](data[:size]) == crc32c(data[:size])


def test_crc32c_kernels_agree_at_every_size():
    data = np.random.default_rng(1).bytes(300_000)
    for size in [*range(12_000), 100_001, len(data)]:
        assert len({kernel(data[:size]) for kernel in CRC_KERNELS.values()}) == 1, size


def encode(value):
    value &= 2**64 - 1
    groups = [value >> shift & 0x7F for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


@pytest.mark.parametrize("name", VARINT_KERNELS)
@pytest.mark.parametrize("bits", [7, 14, 17, 28, 35, 63, 64])
def test_varints_decode(name, bits):
    rng = np.random.default_rng(bits)
    for count in [*range(70), 1000]:
        words = rng.integers(2**64, size=count, dtype=np.uint64)
        shifts = rng.integers(64 - bits, 64, size=count, dtype=np.uint64)
        values = (words >> shifts).view(np.int64).tolist()
        assert VARINT_KERNELS[name](b"".join(map(encode, values))).tolist() == values


@pytest.mark.parametrize("name", VARINT_KERNELS)
@pytest.mark.parametrize("before", [0, 3, 100])
def test_cut_and_overlong_varints_are_refused(name, before):
    assert VARINT_KERNELS[name](b"\x01" * before + b"\x80") is None
    assert VARINT_KERNELS[name](b"\x01" * before + b"\x80" * 10 + b"\x01" * 50) is None


def decode(data):
    varints = re.findall(rb"[\x80-\xff]{0,9}[\x00-\x7f]", data)
    if b"".join(varints) != data:
        return None
    values = (sum((byte & 0x7F) << 7 * at for at, byte in enumerate(each)) for each in varints)
    return [value % 2**64 for value in values]


@given(st.binary(max_size=300))
def test_varint_kernels_agree_on_any_bytes(data):
    for kernel in VARINT_KERNELS.values():
        found = kernel(data)
        assert (None if found is None else found.view(np.uint64).tolist()) == decode(data)


def test_portable_kernels_can_be_forced():
    source = "import feedline; i = feedline.build_info(); print(i['crc32c'], i['varint'])"
    assert run_python(source, env=os.environ | {"FEEDLINE_CPU": "portable"}) == "portable portable"
