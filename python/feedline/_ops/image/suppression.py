"""Non-maximum suppression: choosing the best of the boxes that overlap."""

from __future__ import annotations

import math
from typing import Any

from feedline._base import dtypes
from feedline._ops import static
from feedline._ops.casts import cast
from feedline._ops.elementwise import maximum
from feedline._ops.formulas import nextafter
from feedline._ops.image.arguments import with_rank
from feedline._ops.logic import where
from feedline._ops.reductions import reduce_any
from feedline._ops.shapes import size
from feedline._ops.signal.frames import fitted
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.tensor import Tensor


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    """The indices of the best boxes, best first, without those that overlap a better one.

    Args:
        boxes: Two opposite corners of each box, as y, x, y, x, in the shape [boxes, 4].
        scores: A score for each box.
        max_output_size: The most boxes to choose.
        iou_threshold: The largest intersection over union that two chosen boxes may have.
        score_threshold: Only boxes that score higher are chosen.

    Example:
        >>> boxes = [[0, 0, 1, 1], [0, 0, 1, 0.9], [2, 2, 3, 3]]
        >>> tf.image.non_max_suppression(boxes, [0.5, 0.9, 0.1], 10).numpy().tolist()
        [1, 2]
    """
    settings = max_output_size, iou_threshold, score_threshold
    return non_max_suppression_with_scores(boxes, scores, *settings)[0]


def non_max_suppression_with_scores(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    soft_nms_sigma: Any = 0.0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The indices that `non_max_suppression` chooses, and their scores.

    Args:
        boxes: Two opposite corners of each box, as y, x, y, x, in the shape [boxes, 4].
        scores: A score for each box.
        max_output_size: The most boxes to choose.
        iou_threshold: The largest intersection over union that two chosen boxes may have.
        score_threshold: Only boxes that score higher are chosen.
        soft_nms_sigma: If this is positive, it replaces `iou_threshold`. An overlap then multiplies
            the lower score by `exp(-iou ** 2 / (2 * soft_nms_sigma))`.
    """
    corners, scores = with_rank(boxes, "boxes", "boxes, 4"), with_rank(scores, "scores", "boxes")
    limits = [cast(x, dtypes.float32) for x in (iou_threshold, score_threshold, soft_nms_sigma)]
    most = static.integers(max_output_size, "max_output_size", 0)
    inputs = [cast(corners, dtypes.float32), cast(scores, dtypes.float32), most, convert(limits)]
    outputs = [(dtypes.int32, [None]), (dtypes.float32, [None])]
    indices, kept = apply_all(Operation("non_max_suppression"), inputs, outputs)
    return indices, cast(kept, scores.dtype)


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
    sorted_input: bool = False,
    canonicalized_coordinates: bool = False,
    tile_size: int = 512,
) -> tuple[Tensor, Tensor]:
    """The indices of the best boxes of one image, and their number. For a batch, use `map_fn`.

    Args:
        boxes: Two opposite corners of each box, in the shape [boxes, 4]. A box without a positive
            coordinate is padding, and is never chosen.
        scores: A score for each box.
        max_output_size: The most boxes to choose.
        iou_threshold: Two chosen boxes have a smaller intersection over union than this.
        score_threshold: Only boxes that score higher are chosen.
        pad_to_max_output_size: Fills the indices up with zeros.
        sorted_input: A hint, which has no effect.
        canonicalized_coordinates: A hint, which has no effect.
        tile_size: A hint, which has no effect.
    """
    corners = with_rank(boxes, "boxes", "boxes, 4")
    scores = where(reduce_any(corners > 0, 1), cast(scores, dtypes.float32), -math.inf)
    just_below = maximum(nextafter(cast(iou_threshold, dtypes.float32), -1), 0)
    indices = non_max_suppression(corners, scores, max_output_size, just_below, score_threshold)
    return fitted(indices, max_output_size) if pad_to_max_output_size else indices, size(indices)
