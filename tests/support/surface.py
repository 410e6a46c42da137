"""The record of what the last release's reference shows: names, signatures and the command's flags.

It has a line for each, with a key and a description. It is the same in every version of Python.
A test refuses a change that breaks a line. Additions are recorded when a release is made.
"""

import argparse
import ast
import inspect
import sys
from types import ModuleType

from feedline._cli import main
from support import public
from support.paths import KEPT

RECORD = KEPT / "surface.txt"
ADVICE = (
    "Programs that follow the docs would break. If users gain by that, put the upgrade step in "
    f"CHANGELOG.md and delete these lines from {RECORD.name}. Otherwise, undo the change."
)
_PROTOCOLS = (
    "abs add and array bool call contains dlpack enter eq exit floordiv ge getitem getitems gt "
    "index invert iter le len lt matmul mod mul ne neg next or pow sub truediv xor"
).split()


def _described(value):
    if isinstance(value, ModuleType):
        return "module"
    if inspect.isclass(value):
        return f"class{public.signature_text(value)}"
    if inspect.isroutine(value) and callable(value):
        return f"def{public.signature_text(value)}"
    text = public.value_text(value)
    return "attribute" if text == "..." else f"= {text}"


def _class_entries(name, cls):
    """Each key and description, and whether a public base class has it too."""
    for member in public.members_of(cls):
        yield f"{name}.{member}", _described(getattr(cls, member)), public.is_inherited(cls, member)
    for member in public.attributes_of(cls):
        yield f"{name}.{member}", "attribute", public.is_inherited(cls, member)
    for member in (f"__{each}__" for each in _PROTOCOLS):
        if any(vars(base).get(member) for base in public.own_bases(cls)):
            yield f"{name}.{member}", "protocol", public.is_inherited(cls, member)
    caught_as = [base.__name__ for base in cls.__mro__ if base.__module__ == "builtins"]
    for base in [*public.public_bases(cls), *caught_as]:
        yield f"{name}<{base}", "base", base in ("object", "BaseException")


def _flag_entries(command, parser):
    for position, action in enumerate(parser._actions):
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield f"{command}:{name}", "subcommand"
                yield from _flag_entries(f"{command}:{name}", inner)
        elif not isinstance(action, (argparse._HelpAction)):
            default = None if action.default is argparse.SUPPRESS else action.default
            need = "required" if action.required else f"default={default!r}"
            for flag in action.option_strings or [f"argument-{position}"]:
                yield (
                    f"{command}:{flag}",
                    f"takes {1 if action.nargs is None else action.nargs}, {need}",
                )
                yield from ((f"{command}:{flag}={each}", "choice") for each in action.choices or ())


def entries():
    """All that is public now, and the part of it that says nothing twice."""
    everything = dict.fromkeys(filter(None, public.namespaces()), "module")
    everything |= _flag_entries("feedline", main._parser())
    distinct = dict(everything)
    for name, value in public.public_names().items():
        if name.rpartition(".")[0] not in public.namespaces():
            continue
        everything[name] = _described(value)
        if not public.is_unchanged_in_v1(name):
            distinct[name] = everything[name]
        if inspect.isclass(value):
            for key, description, is_inherited in _class_entries(name, value):
                everything[key] = description
                if not is_inherited and public.first_names()[id(value)] == name:
                    distinct[key] = description
    return everything, distinct


def recorded():
    return dict(line.split(" ", 1) for line in RECORD.read_text().splitlines())


def _parameters(signature):
    """Each as its name, kind and default."""
    found = ast.parse(f"def f{signature or '()'}: pass").body[0].args
    positional = [(each.arg, "either") for each in found.args]
    positional = [("", "position") for _ in found.posonlyargs] + positional
    defaults = [None] * (len(positional) - len(found.defaults)) + found.defaults
    named = [(each.arg, "keyword") for each in found.kwonlyargs]
    pairs = zip(positional + named, defaults + found.kw_defaults, strict=True)
    listed = [(*each, default and ast.unparse(default)) for each, default in pairs]
    return listed, bool(found.vararg), bool(found.kwarg)


def is_compatible(old, new):
    """Whether all that worked with the old description means the same with the new one."""
    (kind, bracket, rest), (new_kind, new_bracket, new_rest) = (
        old.partition("("),
        new.partition("("),
    )
    if old == new or (old, new_kind) == ("class", "class"):
        return True
    if old == "attribute":
        return new.startswith("= ")
    if kind != new_kind or kind not in ("def", "class") or not new_bracket:
        return False
    before, had_rest, had_keywords = _parameters(bracket + rest)
    after, has_rest, has_keywords = _parameters(new_bracket + new_rest)
    if had_rest > has_rest or had_keywords > has_keywords:
        return False
    unmatched = dict(enumerate(after))
    for position, (name, way, default) in enumerate(before):
        if way == "keyword":
            position = next((at for at, each in unmatched.items() if each[0] == name), None)
        new_name, new_way, new_default = unmatched.pop(position, (None, None, None))
        if new_way not in (way, "either") or name not in ("", new_name):
            return False
        if default not in (None, new_default):
            return False
    return all(
        default is not None and (way == "keyword" or not had_rest)
        for _, way, default in unmatched.values()
    )


def breaks(old, new):
    """What a program that relies on the old entries could trip over."""
    return [
        f"{key} was {description}, and is {new.get(key, 'gone')}"
        for key, description in old.items()
        if key not in new or not is_compatible(description, new[key])
    ]


def update():
    everything, distinct = entries()
    if broken := breaks(recorded(), everything):
        sys.exit("\n".join([*broken, ADVICE]))
    RECORD.write_text("".join(f"{key} {distinct[key]}\n" for key in sorted(distinct)))


if __name__ == "__main__":
    update()
