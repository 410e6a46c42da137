"""The stage that puts neighbouring elements into windows."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from feedline._base import nest
from feedline._plan.fields import FlagSetting, IntSetting, count_setting, flag_setting, setting
from feedline._plan.stage import UNKNOWN, Need, Stage
from feedline._plan.stages.nested import DatasetSpec


class Window(Stage):
    """Gives a dataset for each of an element's values. `widths` are their numbers of columns."""

    size: IntSetting
    shift: IntSetting
    stride: IntSetting
    drop_remainder: FlagSetting
    widths: Sequence[int] = setting(shown=False)

    name = "window"
    passes_encoded = True
    looks_at_values = False

    def element_spec(self) -> Any:
        return nest.map_structure(DatasetSpec, self.inputs[0].spec)

    def length(self) -> int:
        if (length := self.inputs[0].cardinality) < 0:
            return length
        match self.size, self.shift, self.stride, self.drop_remainder:
            case int(size), int(shift), int(stride), bool(drops):
                return len(range(0, length - (size - 1) * stride * drops, shift))
        return UNKNOWN

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        return [need_of_windows(need, self.widths)]


def window(source: Stage, size: Any, shift: Any, stride: Any, drop_remainder: Any) -> Stage:
    given = {"size": size, "shift": size if shift is None else shift, "stride": stride}
    counts = {key: count_setting(value, key) for key, value in given.items()}
    widths = [len(leaf._component_types()) for leaf in nest.flatten(source.spec)]
    return Window((source,), **counts, drop_remainder=flag_setting(drop_remainder), widths=widths)


def need_of_windows(need: dict[int, Need], widths: Sequence[int]) -> dict[int, Need]:
    """The columns that are read, if `need` is read of datasets that hold `widths` of them each."""
    columns: dict[int, Need] = {}
    for leaf, (start, end) in enumerate(pairwise(accumulate(widths, initial=0))):
        inner = need.get(leaf, {})
        inner = dict.fromkeys(range(end - start)) if inner is None else inner
        columns |= {start + place: each for place, each in inner.items()}
    return columns
