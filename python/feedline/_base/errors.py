"""Exceptions and warnings. The exceptions have TensorFlow's names and codes."""

from typing import Any, ClassVar

from feedline._base import urls
from feedline._base.printable import printable_lines

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OpError(Exception):
    """The base of the errors raised while data is read, written or computed.

    Args:
        node_def: Kept as given. If it is a string and there is no `message`, it is the message:
            PyTorch's `DataLoader` rebuilds a worker's error that way.
        op: Kept as given. feedline leaves it, and `node_def`, empty.
        message: What went wrong. Control characters in it are shown as escapes.
        error_code: One of this module's constants. Each subclass has its own.
        *args: The first is kept as `experimental_payloads`.
        path: The file at fault, or None.
        record: The index in that file of the record at fault, or None.
        offset: The byte at which that record starts, or None.

    Each argument is also an attribute of the error.

    Example:
        >>> try:
        ...     list(fl.data.TFRecordDataset("missing.tfrecord"))
        ... except fl.errors.OpError as error:
        ...     print(type(error).__name__, error.path)
        NotFoundError missing.tfrecord
    """

    def __init__(
        self,
        node_def: object,
        op: object = None,
        message: str | None = None,
        error_code: int = UNKNOWN,
        *args: Any,
        path: str | None = None,
        record: int | None = None,
        offset: int | None = None,
    ) -> None:
        if message is None and isinstance(node_def, str):
            node_def, message = None, node_def
        if isinstance(message, str):
            message = printable_lines(urls.without_handles(message))
        self.message = "" if message is None else message
        super().__init__(self.message)
        self.node_def = node_def
        self.op = op
        self.error_code = error_code
        self.experimental_payloads = args[0] if args else {}
        self.path = urls.shown(path) if isinstance(path, str) else path
        self.record = record
        self.offset = offset

    def __reduce__(self) -> tuple[Any, ...]:
        # Unless `feedline.errors` has been imported, cloudpickle would make a copy of the class,
        # which no `except` in the receiving process would match.
        name = type(self).__name__
        if globals().get(name) is type(self):
            return _error_named, (name, self.message), self.__dict__
        return type(self), (self.message,), self.__dict__


def _error_named(name: str, message: str) -> Any:
    return globals()[name](message)


_TYPE_BY_CODE: dict[int, type[OpError]] = {}


class _CodedError(OpError):
    """An error whose class fixes its code."""

    _code: ClassVar[int]

    def __init_subclass__(cls, code: int | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if code is not None:
            cls._code, _TYPE_BY_CODE[code] = code, cls

    def __init__(
        self,
        node_def: object,
        op: object = None,
        message: str | None = None,
        *args: Any,
        path: str | None = None,
        record: int | None = None,
        offset: int | None = None,
    ) -> None:
        super().__init__(
            node_def, op, message, self._code, *args, path=path, record=record, offset=offset
        )


class CancelledError(_CodedError, code=CANCELLED):
    """The work was stopped before it finished."""


class UnknownError(_CodedError, code=UNKNOWN):
    """A failure that fits no other class."""


class InvalidArgumentError(_CodedError, code=INVALID_ARGUMENT):
    """An argument or a record is not what the operation needs."""


class ShapeError(InvalidArgumentError, ValueError):
    """Shapes or values do not fit an operation.

    TensorFlow raises a `ValueError` for that in a traced function, and an `InvalidArgumentError`
    outside one. This is caught as either.
    """


class DTypeError(InvalidArgumentError, TypeError, ValueError):
    """Types do not fit an operation. Like `ShapeError`, it is also a built-in exception."""


class DeadlineExceededError(_CodedError, code=DEADLINE_EXCEEDED):
    """The time allowed ran out."""


class NotFoundError(_CodedError, code=NOT_FOUND):
    """A file or folder does not exist."""


class AlreadyExistsError(_CodedError, code=ALREADY_EXISTS):
    """A file is in the way of the one to be made."""


class PermissionDeniedError(_CodedError, code=PERMISSION_DENIED):
    """Access was refused."""


class ResourceExhaustedError(_CodedError, code=RESOURCE_EXHAUSTED):
    """Memory, disk space or file handles ran out."""


class FailedPreconditionError(_CodedError, code=FAILED_PRECONDITION):
    """The target is in the wrong state, such as a folder where a file is needed."""


class AbortedError(_CodedError, code=ABORTED):
    """The work was given up because of a conflict with other work."""


class OutOfRangeError(_CodedError, code=OUT_OF_RANGE):
    """There is no more input."""


class UnimplementedError(_CodedError, code=UNIMPLEMENTED):
    """The request is valid, but feedline does not support it."""


class InternalError(_CodedError, code=INTERNAL):
    """A fault in feedline itself."""


class UnavailableError(_CodedError, code=UNAVAILABLE):
    """A resource cannot be reached now. Trying again may work."""


class DataLossError(_CodedError, code=DATA_LOSS):
    """A file is damaged, cut short, or not in the expected format."""


class UnauthenticatedError(_CodedError, code=UNAUTHENTICATED):
    """A store did not accept the credentials."""


class OperatorNotAllowedInGraphError(TypeError):
    """A Python operator needed the content of a tensor that has none yet."""


class PerformanceWarning(UserWarning):
    """Part of a pipeline runs in Python, and so far more slowly than it could.

    `warnings.simplefilter("error", PerformanceWarning)` forbids that.
    """


def exception_type_from_error_code(error_code: int) -> type[OpError]:
    """Returns the class of the errors that have a code.

    Args:
        error_code: One of this module's constants, such as `DATA_LOSS`.

    Raises:
        KeyError: It is `OK`, or no code at all.
    """
    return _TYPE_BY_CODE[error_code]


# Tracebacks show the name under which users catch these.
for _class in [each for each in globals().values() if isinstance(each, type)]:
    if _class.__module__ == __name__ and not _class.__name__.startswith("_"):
        _class.__module__ = "feedline.errors"
