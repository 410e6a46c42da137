"""How public namespaces load their names, and what they say of a name that they lack."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)
_OWN_NAMES: dict[type, str] = {}

_PACKAGE = "feedline"

# The package sets this, since the adapters are a later layer than the `Dataset` that asks for one.
load_adapter: Callable[[str], Callable[..., Any]]

# While `as_tensorflow` is at work, this makes what stands in for a name that is out of scope.
placeholders: list[Callable[[str, str], Any]] = []

OUT_OF_SCOPE = "It is out of scope"
_V1 = "compat.v1"
USE_V1 = f"TensorFlow 1's names are in `import {_PACKAGE}.{_V1} as tf`."

# Both tables hold names relative to the package. The first has patterns, and serves compat.v1 too.
_ADVICE = {
    "It is out of scope: feedline only loads data. To save an iterator's position, keep its "
    "`state_dict()` with your model's checkpoint, and give that to `load_state_dict`. Save the "
    "model with the framework that trains it.": (
        "train.*[Cc]heckpoint* data.experimental.make_saveable_from_iterator"
    ),
    "It is out of scope: feedline only loads data. Import Keras itself for models, and feed it the "
    "batches.": "keras estimator feature_column initializers losses metrics optimizers",
    "It is out of scope: feedline only loads data. Build and train the model in PyTorch, JAX or "
    "Keras, and feed it the batches.": (
        "AUTO_REUSE GradientTape Module Variable *_initializer *_regularizer *gradient* "
        "*global_norm distributions get_variable* hessians layers make_template "
        "trainable_variables contrib.cudnn_rnn contrib.distribut* contrib.estimator "
        "contrib.framework contrib.keras contrib.layers contrib.learn contrib.losses "
        "contrib.metrics contrib.opt contrib.rnn contrib.seq2seq contrib.slim contrib.tpu "
        "contrib.nccl contrib.tensorrt distribute.[!I]* IndexedSlices* Variable[AS]* autodiff "
        "AggregationMethod CriticalSection UnconnectedGradients *Gradient NotDifferentiable "
        "recompute_grad mixed_precision quantization xla train.*global_step train.Cluster* "
        "train.experimental contrib.cluster_resolver "
        "contrib.training nn.[a-z]* tpu train.*Optimizer train.*Hook train.*Session* "
        "train.*_decay* train.ExponentialMovingAverage train.Scaffold train.Server "
        "train.Supervisor train.piecewise_constant"
    ),
    "It is out of scope: feedline only loads data. Save models and logs with the framework that "
    "trains them.": (
        "GraphDef import_graph_def lite saved_model summary summary.* train.Saver "
        "*.*_graph train.*_variable* *GraphDef NodeDef RunMetadata SummaryMetadata "
        "HistogramProto TensorInfo graph_util mlir profiler test.[BT]* test.main"
    ),
    "It is out of scope: feedline only reads what TFDS has prepared.": (
        "tfds.beam tfds.core.Beam* tfds.core.SplitGenerator tfds.core.lazy_imports "
        "tfds.core.utils tfds.deprecated tfds.download tfds.features.BBox tfds.testing"
    ),
    "feedline has no data service: each rank reads its own part. Use `Dataset.distribute`, or "
    "`feedline.ray` to prepare data on other machines.": (
        "data.experimental.service data.experimental.ServiceOptions data.experimental.SHARD_HINT "
        "data.experimental.distributed_save"
    ),
    "feedline reads no database. Give the rows of a query to `Dataset.from_generator`, or write "
    "them once with `io.write`.": "data.experimental.SqlDataset",
    "A dataset has no graph here. Pickle it to pass it on, and see `explain()` and the iterator's "
    "`stats()` for what it does.": (
        "data.experimental.*_variant data.experimental.get_model_proto data.Dataset.fingerprint"
    ),
    "Index the dataset itself: `dataset[i]`.": "data.experimental.at",
    "feedline has no table of Unicode's scripts. Match one with `strings.regex_full_match` and a "
    "pattern such as r'\\p{Han}'.": "strings.unicode_script",
    "feedline writes only Examples, with `io.write`. Build other messages with protobuf, in a "
    "`numpy_function`.": "io.encode_proto",
    "feedline does not decode JPEG XL. Use a library that does, in a `numpy_function`.": (
        "io.decode_jxl"
    ),
    "It serves models, and feedline only loads data. Use `gather`, and then `matmul` or "
    "`math.unsorted_segment_sum`.": "sparse.mask sparse.sampled_addmm sparse.segment_*",
    "Use `load`, whose datasets can be indexed: `ds[i]`.": "tfds.data_source",
    "Move the axes to the end, and use the transform of one, two or three axes.": ("*fftnd"),
    "Input pipelines seldom need it. Call NumPy's or SciPy's function through numpy_function.": (
        "eig eigvals matrix_square_root linalg.*_solve linalg.LinearOperator* "
        "linalg.cholesky linalg.eig* linalg.expm linalg.log* linalg.lstsq linalg.lu* "
        "linalg.matrix_rank linalg.pinv linalg.qr linalg.slogdet linalg.sqrtm linalg.svd "
        "linalg.tridiagonal* math.cumulative_logsumexp math.sobol_sample"
    ),
    "It is out of scope: feedline only loads data. Judge and decode a model's output with the "
    "framework that trains it.": (
        "image.combined_non_max_suppression image.generate_bounding_box_proposals image.ssim* "
        "image.non_max_suppression_overlaps math.confusion_matrix random.*_candidate_sampler"
    ),
    "Use reshape and transpose.": "batch_to_space space_to_batch* extract_volume_patches",
    "feedline is always eager: remove the call.": "enable_eager_execution",
    USE_V1: (
        "Session InteractiveSession Graph *Queue app contrib flags logging placeholder* "
        "train.Coordinator train.*_producer train.*batch* train.*queue_runner*"
    ),
}

_MOVED = {
    **{
        name: f"io.{name}"
        for name in (
            "FixedLenFeature FixedLenSequenceFeature SparseFeature VarLenFeature decode_base64 "
            "decode_compressed decode_csv decode_raw gfile matching_files parse_example "
            "parse_single_example parse_single_sequence_example parse_tensor read_file "
            "serialize_tensor"
        ).split()
    },
    "TFRecordReader": "data.TFRecordDataset",
    "AUTOTUNE": "data.AUTOTUNE",
    "py_func": "numpy_function",
    "python_io": "io",
    "random_normal": "random.normal",
    "random_shuffle": "random.shuffle",
    "random_uniform": "random.uniform",
    "set_random_seed": "random.set_seed",
    "sparse_tensor_to_dense": "sparse.to_dense",
    "string_join": "strings.join",
    "string_split": "strings.split",
    "string_to_number": "strings.to_number",
    "to_float": "cast",
    "to_int32": "cast",
    "to_int64": "cast",
    "data.Dataset.make_initializable_iterator": "data.Dataset.as_numpy_iterator",
    "data.Dataset.make_one_shot_iterator": "data.Dataset.as_numpy_iterator",
    "data.Dataset.output_shapes": "data.Dataset.element_spec",
    "data.Dataset.output_types": "data.Dataset.element_spec",
    "io.gfile.DeleteRecursively": "io.gfile.rmtree",
    "io.gfile.FastGFile": "io.gfile.GFile",
    "io.gfile.IsDirectory": "io.gfile.isdir",
    "io.gfile.ListDirectory": "io.gfile.listdir",
    "io.gfile.Open": "io.gfile.GFile",
    "io.match_filenames_once": "io.gfile.glob",
    "io.tf_record_iterator": "data.TFRecordDataset",
}


def missing_name(namespace: str, name: str) -> AttributeError:
    """The error to raise when `namespace`, such as "feedline.io", is asked for `name`."""
    message = f"{namespace} has no attribute {name!r}."
    # Libraries probe for private and special names all the time, and need no advice.
    return AttributeError(
        message if name.startswith("_") else f"{message} {_advice(namespace, name)}"
    )


def missing(namespace: str, name: str) -> Any:
    """Raises `missing_name`, unless a placeholder stands in for the name."""
    if placeholders and not name.startswith("_"):
        advice = _advice(namespace, name)
        if advice.startswith(OUT_OF_SCOPE):
            return placeholders[-1](f"{namespace}.{name}", advice)
    raise missing_name(namespace, name)


def guard(module_name: str) -> None:
    """Makes a public module raise `missing_name` for what it lacks. Type checkers do not see it."""

    def refuse(name: str) -> Any:
        if name == "__all__":
            return [each for each in vars(sys.modules[module_name]) if not each.startswith("_")]
        return missing(module_name, name)

    vars(sys.modules[module_name])["__getattr__"] = refuse


def lazy(
    package: str, names_from: str | None = None
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A `__getattr__` and a `__dir__` for a public package, which import things on first use.

    They offer its public modules, and the public names of the module `names_from`.
    """
    variables = vars(sys.modules[package])

    def offered() -> dict[str, Any]:
        found = {} if names_from is None else vars(importlib.import_module(names_from))
        return {name: value for name, value in found.items() if not name.startswith("_")}

    def names() -> list[str]:
        import pkgutil  # slow to import

        modules = [module.name for module in pkgutil.iter_modules(variables["__path__"])]
        return sorted({*variables, *modules, *offered()})

    def load(name: str) -> Any:
        if name == "__all__":
            return [each for each in names() if not each.startswith("_")]
        if name.isidentifier() and not name.startswith("_"):
            if importlib.util.find_spec(f"{package}.{name}") is not None:
                return importlib.import_module(f"{package}.{name}")
            variables.update(offered())
        return variables[name] if name in variables else missing(package, name)

    return load, names


def shown_as(name: str) -> Callable[[_Class], _Class]:
    """Gives a private class its public name in messages, including Python's own."""

    def rename(cls: _Class) -> _Class:
        _OWN_NAMES[cls], cls.__name__ = cls.__name__, name
        return cls

    return rename


def plain_repr(self: object) -> str:
    """A `__repr__` like Python's own, without the private module that the class is defined in."""
    return f"<{type(self).__name__} object at {id(self):#x}>"


def own_name(cls: type) -> str:
    """The name that a class was defined with."""
    return _OWN_NAMES.get(cls, cls.__name__)


def _advice(namespace: str, name: str) -> str:
    relative = f"{namespace}.{name}".removeprefix(f"{_PACKAGE}.")
    if relative in _MOVED:
        return f"Use {_PACKAGE}.{_MOVED[relative]}."

    import difflib  # these would slow down `import feedline`
    from fnmatch import fnmatchcase

    inner = relative.removeprefix(f"{_V1}.")
    for advice, patterns in _ADVICE.items():
        applies = inner == relative or advice != USE_V1
        if applies and any(fnmatchcase(inner, pattern) for pattern in patterns.split()):
            return advice
    existing = {known.lower(): known for known in _public_names(namespace) if known != name}
    for nearest in difflib.get_close_matches(name.lower(), existing, n=1, cutoff=0.8):
        return f"Did you mean {namespace}.{existing[nearest]}?"
    return "docs/reference.md says how to list the names that feedline has."


def _public_names(namespace: str) -> list[str]:
    """The names in a loaded module, or in a class of one."""
    owner: object = sys.modules.get(namespace)
    if owner is None:
        module, _, attribute = namespace.rpartition(".")
        owner = getattr(sys.modules.get(module), attribute, None)
    names = getattr(owner, "__all__", None) or dir(owner)
    return [name for name in names if not name.startswith("_")]
