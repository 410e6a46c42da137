"""A rank fetches only the bytes of its own lanes."""

import pytest
from support.records import framed

import feedline as fl

FILES, RECORDS, RECORD_BYTES = 24, 256, 16 << 10


@pytest.mark.parametrize(
    "order",
    [lambda ds: ds.block_shuffle(seed=1), lambda ds: ds.shuffle(100, seed=1)],
    ids=["blocks", "files"],
)
def test_a_rank_fetches_its_share_in_long_requests(order, server):
    content = framed([bytes(RECORD_BYTES)] * RECORDS)
    names = [f"bucket/lanes/part-{at:05}-of-{FILES:05}" for at in range(FILES)]
    server.files.update(dict.fromkeys(names, content))
    records = order(fl.data.TFRecordDataset([server.url(name) for name in names]))
    lengths = records.map(fl.strings.length).filter(lambda length: length > 0)
    seen = 0
    for rank in range(4):
        server.requests.clear()
        seen += sum(map(len, lengths.distribute(rank, 4, "keep", lanes=12).batch(512)))
        fetched = [request.end - request.first for request in server.requests]
        assert sum(fetched) <= 1.15 * FILES * len(content) / 4
        assert sum(fetched) / len(fetched) > 1 << 20
    assert seen == FILES * RECORDS
