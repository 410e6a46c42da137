"""The share of `block_shuffle` that each lane gets."""

import pytest
from support.block_cases import LAYOUTS, numbered, serve_files, shards, tally, write_files
from support.records import framed, outcomes

import feedline as fl
from feedline.data import TFRecordDataset

pytestmark = pytest.mark.filterwarnings("ignore:The dataset gave no elements")


def each_lane(paths, lanes, memory=64 << 10):
    return [
        TFRecordDataset(paths)
        .block_shuffle(1, memory=memory)
        .distribute(lane, lanes, "keep", lanes=lanes)
        for lane in range(lanes)
    ]


@pytest.mark.parametrize(("lanes", "memory"), [(3, 64 << 10), (7, 1 << 30)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_lanes_together_give_each_record_once(tmp_path, layout, lanes, memory):
    paths = write_files(tmp_path, LAYOUTS[layout]())
    assert tally(*each_lane(paths, lanes, memory)) == tally(TFRecordDataset(paths))


@pytest.mark.parametrize(
    ("counts", "compress"),
    [
        ([3000], ()),
        ([0, 2000, 3, 900, 40], ()),
        ([30] * 96, ()),
        ([1000] + [30] * 90, ()),
        ([1, 2] * 4, ()),
        ([3000], [0]),
        ([2000, 1000], [0, 1]),
        ([250] * 12, range(12)),
    ],
)
def test_the_shares_are_near_equal_and_new_in_each_epoch(tmp_path, counts, compress):
    lanes = each_lane(write_files(tmp_path, shards(counts, compress=compress)), 6)
    first, second = ([set(outcomes(lane)) for lane in lanes] for _ in range(2))
    for share in first + second:
        assert len(share) == pytest.approx(sum(counts) / 6, rel=0.1)
    assert first != second
    assert len(set().union(*second)) == sum(counts)


@pytest.mark.parametrize("size", [1 << 20, 9 << 20])
def test_a_lane_asks_about_few_files_beside_its_own(server, size):
    files = [framed(numbered(size // 40_000, 50_000))] * 12
    lengths = TFRecordDataset(serve_files(server, files)).block_shuffle(1).map(fl.strings.length)
    counts = [len(outcomes(lengths.distribute(0, 6, "keep", lanes=6)))]
    assert len({request.name for request in server.requests}) <= 8
    counts += [len(outcomes(lengths.distribute(at, 6, "keep", lanes=6))) for at in range(1, 6)]
    assert sum(counts) == size // 40_000 * 12


@pytest.mark.parametrize("count", [40, 900])
def test_one_lane_reports_each_damaged_record(tmp_path, count):
    data = bytearray(framed(numbered(count)))
    data[0] ^= 1  # So this file is read from its start, by all lanes.
    sound = framed(numbered(count, first=count))
    paths = write_files(tmp_path, [data, sound[:1000] + bytes(500) + sound[1500:-3]])
    assert tally(*each_lane(paths, 4)) == tally(TFRecordDataset(paths))
