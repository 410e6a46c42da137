"""The tfrecord package, through the loader that its PyTorch dataset wraps."""

import numpy as np
from tfrecord.reader import tfrecord_iterator, tfrecord_loader

from peers.readers.rows import COLLATE, groups, labels, padded

# Without a description it gives whatever a record has, which is how it allows absent features.
DESCRIPTIONS = {
    "mnist": {"description": ["image_raw", "label"]},
    "sequence": {"description": ["label"], "sequence_description": ["action", "frame"]},
}


def episodes(rows, bytes_of):
    contexts, lists = zip(*rows, strict=True)
    actions = padded([np.concatenate(each["action"]) for each in lists])
    return labels(contexts), actions, padded([np.array(each["frame"]) for each in lists])


def batches(job):
    if job.workload == "scan":
        lengths = (len(record) for file in job.stream for record in tfrecord_iterator(file))
        return (np.array(group, np.int32) for group in groups(lengths, job))
    options = DESCRIPTIONS.get(job.workload, {})
    options = options | {"compression_type": job.compression.lower() or None}
    rows = (row for file in job.stream for row in tfrecord_loader(file, None, **options))
    collate = (COLLATE | {"sequence": episodes})[job.workload]
    return (collate(group, bytes) for group in groups(rows, job))
