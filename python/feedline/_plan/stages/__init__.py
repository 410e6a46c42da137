"""A file for each stage or small family: its class, and a function that checks its arguments.

The classes that rewrites and later layers look for in a plan are offered here together. A new stage
need not be among them. The files of this folder import from each other directly.
"""

from feedline._plan.stage import Seeded, Stage, Step
from feedline._plan.stages.batch import Batch
from feedline._plan.stages.block_shuffle import BlockShuffle
from feedline._plan.stages.cache import Cache
from feedline._plan.stages.choose import Choose
from feedline._plan.stages.concatenate import Concatenate, Mixture
from feedline._plan.stages.distribute import Distribute, TakeTurns
from feedline._plan.stages.files import FileSource, Records
from feedline._plan.stages.generator import Generator
from feedline._plan.stages.global_shuffle import Fetch, GlobalShuffle, Permutation
from feedline._plan.stages.hints import Number, Prefetch, WithOptions
from feedline._plan.stages.ignore_errors import Guard, IgnoreErrors, RequireGood, ThrowRefused
from feedline._plan.stages.interleave import Interleave
from feedline._plan.stages.mapping import Filter, Function, Map
from feedline._plan.stages.nested import FromValue, Inlined
from feedline._plan.stages.numbers import Random, Range
from feedline._plan.stages.repeat import Repeat
from feedline._plan.stages.scan import Scan
from feedline._plan.stages.selection import Cut, Shard, Skip, Take
from feedline._plan.stages.shuffle import Shuffle
from feedline._plan.stages.tensors import Slices
from feedline._plan.stages.window import Window
from feedline._plan.stages.work import Work
from feedline._plan.stages.zip import Zip
