"""Turns a function's control flow into calls of `runtime`.

The body of a statement becomes a function that shares the variables of the original one. So
`if c: x = 1` becomes `def $then(): nonlocal x; x = 1` and `$runtime.if_(c, $then, $else)`.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence

from feedline._trace.conversion import jumps, syntax
from feedline._trace.conversion.source import Definition
from feedline._trace.conversion.syntax import call, deferred, load

_SUSPENDING = (ast.Yield, ast.YieldFrom, ast.Await)
# These look at the variables of the function that calls them.
_INSPECTING = {"locals", "eval", "exec"}


def rewrite(definition: Definition) -> None:
    """Changes it in place, with its lambdas, unless that cannot be done."""
    if isinstance(definition, ast.Lambda):
        if not any(map(_prevents_rewriting, syntax.in_scope([definition.body]))):
            definition.body = _Rewriter(definition, set()).visit(definition.body)
        return
    nodes = list(syntax.in_scope(definition.body))
    if any(map(_prevents_rewriting, nodes)):
        return
    global_names = {name for x in nodes if isinstance(x, ast.Global) for name in x.names}
    outer_names = {name for x in nodes if isinstance(x, ast.Nonlocal) for name in x.names}
    rewriter = _Rewriter(definition, global_names)
    body = jumps.without_jumps(definition.body)
    # An annotation makes a variable local, and leaves it without a value.
    own = [
        ast.AnnAssign(ast.Name(name, ast.Store()), ast.Constant(None), None, 1)
        for name in sorted(syntax.bound_names(body) - global_names - outer_names)
    ]
    declarations = rewriter.declarations(global_names | outer_names)
    definition.body = [*declarations, *own, *rewriter.block(body)]


def _prevents_rewriting(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name in _INSPECTING or (name == "vars" and not node.args)
        case ast.Try() | ast.TryStar():  # A jump there discards the exception.
            return syntax.contains(node.finalbody, ast.Return, ast.Break, ast.Continue)
    return isinstance(node, _SUSPENDING)


class _Rewriter(ast.NodeTransformer):
    """For the body of one function."""

    def __init__(self, definition: Definition, global_names: set[str]) -> None:
        self._globals = global_names
        self._positional = [*definition.args.posonlyargs, *definition.args.args]

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        module = ast.Module(statements, [])
        self.generic_visit(module)
        return module.body or [ast.Pass()]

    def declarations(self, names: set[str]) -> list[ast.stmt]:
        kinds = [(ast.Global, names & self._globals), (ast.Nonlocal, names - self._globals)]
        return [kind(sorted(each)) for kind, each in kinds if each]

    def _function(
        self, name: str, body: list[ast.stmt], at: ast.stmt, parameters: Sequence[str] = ()
    ) -> ast.stmt:
        body = [*self.declarations(syntax.bound_names(body)), *self.block(body)]
        function = ast.FunctionDef(name, syntax.parameters(*parameters), body, [], None)
        return ast.copy_location(function, at)

    def _condition(self, node: ast.expr) -> ast.expr:
        """Only its truth counts, so the operands of `and` and `or` may be of any types."""
        if isinstance(node, ast.BoolOp):
            node.values = [call("truth", self._condition(each), at=each) for each in node.values]
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        rewrite(node)
        return node

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        """It is converted when it is called. One that is meant for `py_function` stays quick."""
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def visit_Global(self, node: ast.AST) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)

    visit_Nonlocal = visit_Global

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        """A shared variable cannot be annotated."""
        plain = ast.Pass() if node.value is None else ast.Assign([node.target], node.value)
        return self.generic_visit(ast.copy_location(plain, node))

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        test = self.visit(self._condition(node.test))
        return [
            self._function("$then", node.body, node),
            self._function("$else", node.orelse, node),
            _statement(call("if_", test, load("$then"), load("$else"), at=node)),
        ]

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        truth = call("truth", self._condition(node.test), at=node)
        test = ast.copy_location(ast.Return(truth), node)
        extras = self._loop_extras(node)
        return [
            self._function("$test", [test], node),
            self._function("$body", node.body, node),
            _statement(call("while_", load("$test"), load("$body"), *extras, at=node)),
        ]

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        target = ast.copy_location(ast.Assign([node.target], load("$item")), node.target)
        extras = self._loop_extras(node)
        return [
            self._function("$body", [target, *node.body], node, ["$item"]),
            _statement(call("for_", self.visit(node.iter), load("$body"), *extras, at=node)),
        ]

    def _loop_extras(self, node: ast.For | ast.While) -> list[ast.expr]:
        """What tells whether it has been left, and what gives its options."""
        flag = jumps.stop_flag(node)
        options: ast.expr = ast.Constant(None)
        for statement in node.body:
            match statement:
                case ast.Expr(
                    ast.Call(
                        ast.Name("set_loop_options") | ast.Attribute(_, "set_loop_options")
                    ) as directive
                ):
                    directive.func = syntax.runtime("LoopOptions")
                    options = deferred(directive)
                    node.body.remove(statement)
                    break
        return [deferred(load(flag) if flag else ast.Constant(False)), options]

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        message = deferred(node.msg or ast.Constant(None))
        node.test = call("assert_", self.visit(self._condition(node.test)), message, at=node)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, _statement(call("note_caught", at=node)))
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        node.test = self._condition(node.test)
        self.generic_visit(node)
        if syntax.contains([node.body, node.orelse], ast.NamedExpr):
            return node
        return call("if_", node.test, deferred(node.body), deferred(node.orelse), at=node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        is_assigning = syntax.contains(node.values[1:], ast.NamedExpr)
        self.generic_visit(node)
        if is_assigning:
            return node
        *others, result = node.values
        for value in reversed(others):
            name = "and_" if isinstance(node.op, ast.And) else "or_"
            result = call(name, value, deferred(result), at=value)
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return call("not_", self.visit(self._condition(node.operand)), at=node)
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if syntax.contains(node.comparators[1:], ast.NamedExpr):
            return node
        return _comparison(node.left, node.ops, node.comparators, node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("super"), []) if self._positional:
                node.args = [load("__class__"), load(self._positional[0].arg)]
                return node
            case ast.Call(ast.Attribute(ast.Name(name))) if name.startswith("$"):
                return self.generic_visit(node)
        self.generic_visit(node)
        node.func = call("callee", node.func, at=node.func)
        return node


def _statement(value: ast.expr) -> ast.stmt:
    return ast.copy_location(ast.Expr(value), value)


def _comparison(
    left: ast.expr, operators: list[ast.cmpop], others: list[ast.expr], at: ast.expr
) -> ast.expr:
    if len(operators) > 1:  # `a < b < c` is `a < b and b < c`, with b evaluated once.
        first = _comparison(load("$left"), operators[:1], [load("$right")], at)
        rest = _comparison(load("$right"), operators[1:], others[1:], at)
        both = call("and_", first, deferred(rest), at=at)
        chain = ast.Lambda(syntax.parameters("$left", "$right"), both)
        return ast.copy_location(ast.Call(chain, [left, others[0]], []), at)
    if not isinstance(operators[0], ast.In | ast.NotIn):
        return ast.copy_location(ast.Compare(left, operators, others), at)
    found = call("in_", left, others[0], at=at)
    return found if isinstance(operators[0], ast.In) else call("not_", found, at=at)
