"""Finds the syntax tree of a function's code, and compiles a tree in that code's place."""

from __future__ import annotations
import __future__

import ast
import inspect
import itertools
import linecache
import pickle
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType, FunctionType

from feedline._trace import bytecode
from feedline._trace.conversion import syntax
from feedline._trace.conversion.syntax import RUNTIME

Definition = ast.FunctionDef | ast.Lambda


def definition_of(function: FunctionType) -> Definition | None:
    """A tree of the caller's own, or None if no source text gives the function's code.

    The file may have been edited since it was imported, and one line may hold several lambdas.
    """
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if not text and sys.argv[:1] == ["-c"]:  # Python keeps that text only from version 3.13 on.
        text = sys.orig_argv[-len(sys.argv) :][0]
    definitions, imported = _parsed(text)
    for shared in definitions.get((code.co_firstlineno, code.co_name), ()):
        definition: Definition = pickle.loads(pickle.dumps(shared))  # quicker than deepcopy
        # pytest rewrites assertions.
        asserts = (node for node in ast.walk(definition) if isinstance(node, ast.Assert))
        ignored = {line for x in asserts for line in range(x.lineno, (x.end_lineno or 0) + 1)}
        wanted = bytecode.outline(code, ignored)
        # Python compiles calls on imported names differently, unless it is given one statement at
        # a time, as in a notebook.
        for imports in (imported, ()):
            if bytecode.outline(compiled(definition, code, imports), ignored) == wanted:
                return definition
    return None


@lru_cache(maxsize=16)
def _parsed(text: str) -> tuple[dict[tuple[int, str], list[Definition]], set[str]]:
    """A file's functions, by their first line and their name, and the names that it imports."""
    try:
        with warnings.catch_warnings(action="ignore"):  # The import has given them already.
            tree = ast.parse(text)
    except SyntaxError:
        return {}, set()
    found = defaultdict(list)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            line = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            found[line, getattr(node, "name", "<lambda>")].append(node)
    aliases = (node for node in syntax.in_scope(tree.body) if isinstance(node, ast.alias))
    return found, syntax.bound_names(aliases) - {"*"}


def compiled(definition: Definition, original: CodeType, imports: Iterable[str] = ()) -> CodeType:
    """Code with the free variables, the file and the class of `original`. It may use RUNTIME."""
    statement: ast.stmt
    if isinstance(definition, ast.Lambda):
        statement = ast.copy_location(ast.Expr(definition), definition)
    else:
        definition.name, definition.type_params = "$function", []  # type: ignore[attr-defined]
        statement = definition
    # The class is there for the names that start with two underscores.
    module = ast.parse(f"class {_class_of(original)}:\n def scope(): pass")
    scope = module.body[0].body[0]  # type: ignore[attr-defined]
    scope.args.args = [ast.arg(name) for name in (*original.co_freevars, RUNTIME)]
    scope.body = [statement]
    module.body += [ast.Import([ast.alias(name)]) for name in imports]
    flags = original.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(
            ast.fix_missing_locations(module), original.co_filename, "exec", flags, True
        )
    for _ in ("class", "scope", "function"):
        code = [each for each in code.co_consts if isinstance(each, CodeType)][-1]
    return _named(code, original.co_name, original.co_qualname)


def _class_of(code: CodeType) -> str:
    """The nearest enclosing class. A function's name is followed by `<locals>`."""
    parts = code.co_qualname.split(".")
    pairs = itertools.pairwise(parts)
    classes = [name for name, inner in pairs if name.isidentifier() and inner != "<locals>"]
    return classes[-1] if classes else "_"


def _named(code: CodeType, name: str, qualified_name: str) -> CodeType:
    """Gives generated functions the name of the one that they are part of, for tracebacks."""

    def inner(constant: object) -> object:
        if not isinstance(constant, CodeType):
            return constant
        if constant.co_name.startswith("$"):
            return _named(constant, name, qualified_name)
        between = ".<locals>." if code.co_flags & inspect.CO_NEWLOCALS else "."
        return _named(constant, constant.co_name, qualified_name + between + constant.co_name)

    constants = tuple(map(inner, code.co_consts))
    return code.replace(co_name=name, co_qualname=qualified_name, co_consts=constants)
