"""feedline with 12 lanes, as a job needs that may be resumed on another number of ranks."""

from functools import partial

from peers.pretraining import with_feedline

VERSION, write = with_feedline.VERSION, with_feedline.write
Loader = partial(with_feedline.Loader, lanes=12)
