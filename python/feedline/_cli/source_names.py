"""Finding the TensorFlow names that Python source uses, and looking them up in feedline."""

import ast
import re
from collections import ChainMap
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

from feedline._base.namespace import OUT_OF_SCOPE, USE_V1, missing_name
from feedline._dataset.dataset import Dataset
from feedline._stand_ins.modules import module_for, private_module, stands_in_for
from feedline._stand_ins.placeholders import Placeholder

_SHORT = {"tensorflow": "tf", "tensorflow_datasets": "tfds", "feedline": "tf"}
_LONG = {"tf": "tensorflow", "tfds": "tensorflow_datasets"}
_V1 = "tf.compat.v1"
_DATASETS = ("tf.data.Dataset", f"{_V1}.data.Dataset")
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def _look_up(name: str) -> tuple[Any, str | None]:
    """What feedline has under a name such as "tf.io.decode_raw", or else advice."""
    root, *parts = name.split(".")
    imported = _LONG.get(root, root)
    owner = module_for(imported)
    path = owner.__name__
    for part in parts:
        if not isinstance(owner, (ModuleType, type)):
            return None, None  # an attribute of some value, which source alone does not settle
        if part in getattr(owner, "__annotations__", ()) and isinstance(owner, type):
            return None, None
        if isinstance(owner, ModuleType):
            path = owner.__name__
        try:
            imported = f"{imported}.{part}"
            owner, path = private_module(imported) or getattr(owner, part), f"{path}.{part}"
        except ModuleNotFoundError as error:  # an optional package
            return None, f"{error.msg}."
        except AttributeError:
            advice = str(missing_name(path, part)).partition(f"{part!r}. ")[2]
            return None, advice or "It is private to TensorFlow."
    if isinstance(owner, Placeholder) and private_module(imported) is None:
        return None, owner._advice
    return owner, None


def in_version_1(name: str) -> str:
    """What `name` means where `tensorflow` is TensorFlow 1."""
    root, _, rest = name.partition(".")
    first = rest.partition(".")[0]
    is_public = root == "tf" and private_module(f"tensorflow.{first}") is None
    return f"{_V1}.{rest}" if is_public and not name.startswith(_V1) else name


@cache
def advice_for(name: str) -> str | None:
    """None if feedline has the name."""
    if name.endswith(".*"):
        return _look_up(name[:-2])[1] or "Import the names one by one, so that they can be checked."
    advice = _look_up(name)[1]
    if advice is None or in_version_1(name) == name:
        return advice
    old_advice = _look_up(in_version_1(name))[1]
    if old_advice is None:
        return f"{advice} {USE_V1}" if advice.startswith("Use feedline") else USE_V1
    return old_advice if advice == USE_V1 else advice


def stops_a_run(name: str) -> bool:
    """Whether `feedline run` stops where the name is reached, and not only where it is called."""
    advice = _look_up(name.removesuffix(".*"))[1]
    return advice is not None and not advice.startswith(OUT_OF_SCOPE)


@cache
def _makes_dataset(name: str) -> bool:
    found = _look_up(name)[0]
    if isinstance(found, type):
        return issubclass(found, Dataset)
    result = str(getattr(found, "__annotations__", {}).get("return"))
    return re.fullmatch(r"Dataset|Self", result) is not None


class _Meaning(NamedTuple):
    name: str
    is_instance: bool = False


class _Finder(ast.NodeVisitor):
    """Follows imports and assignments through the scopes, in the order that Python runs them."""

    def __init__(self) -> None:
        self.uses: set[tuple[int, str]] = set()
        self._names: ChainMap[str, _Meaning | None] = ChainMap()
        self._enclosing = self._names  # what a function defined here sees: no class's names
        self._functions: list[tuple[_Function, ChainMap[str, _Meaning | None]]] = []

    def find(self, tree: ast.AST) -> None:
        nodes = list(ast.walk(tree))
        # Some modules import on first use, in a function that declares the name global.
        shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        for node in nodes:
            imported = node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else []
            if any((alias.asname or alias.name) in shared for alias in imported):
                self.visit(node)
        self.visit(tree)
        # A function runs later, and sees what is imported below it.
        for function, outer in self._functions:
            parameters = (node for node in ast.walk(function.args) if isinstance(node, ast.arg))
            own = {parameter.arg: self._parameter(parameter, outer) for parameter in parameters}
            self._names = self._enclosing = outer.new_child(own)
            for node in function.body if isinstance(function.body, list) else [function.body]:
                self.visit(node)

    def _parameter(self, node: ast.arg, outer: ChainMap[str, _Meaning | None]) -> _Meaning | None:
        self._names = outer
        annotated = node.annotation is not None and self._meaning(node.annotation)
        return _Meaning(annotated.name, True) if annotated and annotated.name in _DATASETS else None

    def _meaning(self, node: ast.AST) -> _Meaning | None:
        if isinstance(node, ast.Name):
            return self._names.get(node.id)
        if isinstance(node, ast.Attribute) and (owner := self._meaning(node.value)):
            is_private = owner.is_instance and node.attr.startswith("_")
            return None if is_private else _Meaning(f"{owner.name}.{node.attr}")
        if isinstance(node, ast.Call) and (called := self._meaning(node.func)):
            dataset = _DATASETS[called.name.startswith(_V1)]
            return _Meaning(dataset, True) if _makes_dataset(called.name) else None
        return None

    def _use(self, line: int, meaning: _Meaning | None) -> None:
        if meaning is not None and not meaning.is_instance and "." in meaning.name:
            self.uses.add((line, meaning.name))

    def _bind(self, name: str, meaning: _Meaning | None) -> None:
        # An import keeps its name in its own scope: `except ImportError: tf = None` is common.
        old = self._names.maps[0].get(name)
        if meaning is not None or old is None or old.is_instance:
            self._names[name] = meaning

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            root = alias.name.partition(".")[0]
            self._use(alias.lineno, _imported(alias.name))
            self._bind(alias.asname or root, _imported(alias.name if alias.asname else root))

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = _imported(node.module or "") if node.level == 0 else None
        for alias in node.names:
            if alias.name != "*":
                meaning = module and _Meaning(f"{module.name}.{alias.name}")
                self._use(alias.lineno, meaning)
                self._bind(alias.asname or alias.name, meaning)
            elif module is not None:
                self.uses.add((alias.lineno, f"{module.name}.*"))

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self._use(node.lineno, self._meaning(node))
        else:
            self._bind(node.id, None)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        meaning = self._meaning(node) if isinstance(node.ctx, ast.Load) else None
        self._use(node.end_lineno or node.lineno, meaning)
        start = node.value
        while meaning is not None and isinstance(start, ast.Attribute):
            start = start.value
        if meaning is None or not isinstance(start, ast.Name):
            self.visit(start)

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign | ast.NamedExpr) -> None:
        if isinstance(node, ast.AnnAssign):
            self.visit(node.annotation)
        if node.value is None:
            return
        self.visit(node.value)
        meaning = self._meaning(node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name):
                self._bind(target.id, meaning)
            else:
                self.visit(target)

    visit_AnnAssign = visit_NamedExpr = visit_Assign

    def visit_For(self, node: ast.For | ast.AsyncFor) -> None:
        for child in (node.iter, node.target, *node.body, *node.orelse):
            self.visit(child)

    visit_AsyncFor = visit_For

    def visit_ListComp(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    ) -> None:
        outer, self._names = self._names, self._names.new_child()
        for loop in node.generators:
            for child in (loop.iter, loop.target, *loop.ifs):
                self.visit(child)
        for result in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
            self.visit(result)
        self._names = outer

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_FunctionDef(self, node: _Function) -> None:
        self.visit(node.args)
        if not isinstance(node, ast.Lambda):
            for child in (*node.decorator_list, *filter(None, [node.returns])):
                self.visit(child)
            self._bind(node.name, None)
        self._functions.append((node, self._enclosing))

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        outer, self._names = self._names, self._names.new_child()
        self.generic_visit(node)
        self._names = outer
        self._bind(node.name, None)


def _imported(module: str) -> _Meaning | None:
    root, dot, rest = module.partition(".")
    is_known = root == "feedline" or stands_in_for(root)
    return _Meaning(f"{_SHORT.get(root, root)}{dot}{rest}") if is_known else None


def used_names(tree: ast.AST) -> list[tuple[int, str]]:
    """Each use as its line and its full name, such as "tf.cast", however it was imported."""
    finder = _Finder()
    finder.find(tree)
    return sorted(finder.uses)
