"""Scope analysis: which global names one top-level statement reads, binds and changes."""

import ast
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

MAX_NESTING = 100
MAX_USES = 50_000
MAX_PATH = 8
ITEM = "[]"
# `nn.init.normal_` is ("nn", "init", "normal_"), and `sizes[0]` is ("sizes", ITEM).
# A path that starts with "" is an import's: ("", "torch", "nn").
Dotted = tuple[str, ...]
ARGUMENT = "<argument>"  # a parameter refers to (ARGUMENT, its position, its name)
ANY_SLOT = "*"  # in place of a position that is not known

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef | ast.Lambda
Kind = Literal[
    "read",
    "call",
    "mention",  # in an annotation, an import or an alias: it must exist, but nothing is done with it
    "pass",  # as an argument, so the function may change it
    "method",  # a method is called for its effect, so it may change
    "mutate",  # a call that is known to change it
    "assign",  # to an item or attribute
    "bind",  # under `global`
]
CHANGES = ("mutate", "assign")
_MAY_CHANGE = (*CHANGES, "pass")

_LINKS = (ast.Subscript, ast.Call)  # besides attributes, what a path can lead through
_MUTATING_METHODS = {"add", "append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"}
_MUTATING_METHODS |= {"discard", "popitem", "setdefault", "update"}
_MUTATING_FUNCTIONS = {"heapify", "heappush", "insort", "setattr", "shuffle", "update_wrapper"}


class Use(Struct, frozen=True, gc=False):
    kind: Kind
    path: Dotted
    line: int
    later: bool  # inside a function, so it happens only when that is called
    part: str  # the method, dictionary key or one of several assigned names that it belongs to
    callee: Dotted = ()  # what it is passed to,
    slot: str = ""  # and at which position or keyword

    def through(self, origin: Dotted) -> "Use":
        """The same use, of what its name is an alias of."""
        return replace(self, path=origin + self.path[1:])


class Scope(Struct):
    kind: Literal["module", "class", "function", "comprehension"]
    parent: "Scope | None"
    bound: dict[str, list[Dotted]] = {}  # each name, and what it is an alias of
    declared: dict[str, bool] = {}  # True for `global`, False for `nonlocal`
    pending: list[Use] = []  # a function's locals are known only at its end


class Names:
    def __init__(self, node: ast.AST | None, package: Dotted = ()) -> None:
        """Raises RecursionError past MAX_NESTING."""
        self.uses: list[Use] = []
        self.definitions: dict[str, Definition] = {}
        self.attributes: set[str] = set()
        self.stars: list[Dotted] = []
        self.submodules: list[Dotted] = []  # `import a.b` loads more than it binds
        self.first_call = ""  # the name of the first function that it calls
        self.returns = False  # outside any function
        self.trains = False  # it has a backward pass, or a function that loops over w -= lr * g
        self.size = 0  # the uses of names, local ones too. Past MAX_USES, they are only counted
        self._loops = 0
        self._package, self._later, self._annotating, self._part, self._depth = package, False, False, "", 0
        self._module = self._scope = Scope("module", None)
        self.binds = self._module.bound
        self._visit(node)

    def _visit(self, *nodes: Any) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise RecursionError
        for node in nodes:
            if handler := _HANDLERS.get(type(node)):
                handler(self, node)
            elif fields := _CHILDREN.get(type(node)):
                self._visit(*[getattr(node, name) for name in fields])
        self._depth -= 1

    def _each(self, nodes: list[Any]) -> None:
        if nodes:
            self._depth -= 1  # a list is no level of its own
            self._visit(*nodes)
            self._depth += 1

    def _use(
        self, kind: Kind, path: Dotted, node: ast.expr | ast.stmt, callee: Dotted = (), slot: str = ""
    ) -> None:
        self.size += bool(path)
        if path and self.size <= MAX_USES:
            kind = "mention" if self._annotating else kind
            use = Use(kind, path[:MAX_PATH], node.lineno, self._later, self._part, callee, slot)
            self._resolve(use, self._scope)

    def _resolve(self, use: Use, scope: Scope | None, *, from_function: bool = False) -> None:
        if scope is None:
            self.uses.append(use)
        elif scope.kind in ("function", "comprehension"):
            scope.pending.append(use)
        elif use.path[0] in scope.bound and not (use.later if scope.kind == "module" else from_function):
            for origin in scope.bound[use.path[0]]:
                self._resolve(use.through(origin), scope.parent)
        else:
            self._resolve(use, scope.parent, from_function=from_function)

    def _close(self, scope: Scope, outer: Scope) -> None:
        self._scope = outer
        for use in scope.pending:
            root = use.path[0]
            if scope.declared.get(root):
                self.uses.append(use)
            elif root not in scope.bound:
                self._resolve(use, outer, from_function=True)
            else:
                for origin in scope.bound[root]:
                    if origin[0] not in scope.bound and (origin[0] != ARGUMENT or use.kind in _MAY_CHANGE):
                        self._resolve(use.through(origin), outer, from_function=True)

    def _bind(self, name: str, origin: Dotted = (), scope: Scope | None = None) -> None:
        scope = scope or self._scope
        if scope.declared.get(name):
            self.uses.append(Use("bind", (name,), 1, self._later, self._part))
        elif name not in scope.declared:
            known = scope.bound.get(origin[0]) if origin else []
            origins = [origin] if known is None else [(path + origin[1:])[:MAX_PATH] for path in known]
            scope.bound[name] = list(dict.fromkeys(scope.bound.get(name, []) + origins))[:3]

    def _path(self, node: ast.expr) -> Dotted:
        """What the expression names, if anything. Whatever else it holds is visited."""
        tail: list[str] = []
        while True:
            if isinstance(node, ast.Name):
                return (node.id, *reversed(tail))
            if isinstance(node, ast.Attribute):
                self.attributes.add(node.attr)
                tail.append(node.attr)
                node = node.value
                continue
            if not isinstance(node, _LINKS):
                self._visit(node)
                return ()
            match node:
                case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name))):
                    return (name, *reversed(tail))
                case ast.Subscript(inner, index):
                    self._visit(index)
                    self.attributes.add(_key(index))
                    tail.append(ITEM)
                    node = inner
                case ast.Call(ast.Name("getattr"), [inner, ast.Constant(str(name)), *default]):
                    self._visit(default)
                    self.attributes.add(name)
                    tail.append(name if name.isidentifier() else ITEM)
                    node = inner
                case ast.Call() if module := _imported_by_call(node):
                    self._use("call", self._path(node.func), node)
                    return ("", *module, *reversed(tail))
                case ast.Call():
                    self._invoke(node)
                    return ()

    def _reference(self, node: ast.Name | ast.Attribute | ast.Subscript | ast.Call) -> None:
        if isinstance(node, ast.Call) or isinstance(node.ctx, ast.Load):
            self._use("read", self._path(node), node)
        elif not isinstance(node, ast.Name):
            self._use("assign", self._path(node), node)
        elif isinstance(node.ctx, ast.Store) or self._later:
            self._bind(node.id)

    def _invoke(self, node: ast.Call) -> Dotted:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise RecursionError
        callee = self._path(node.func)
        self._use("call", callee, node.func)
        name = callee[-1] if callee else ""
        self.first_call = self.first_call or ("" if self._later else name)
        self.trains |= name == "backward" or callee[-2:] == ("autograd", "grad")
        in_place = name.endswith("_") and not name.endswith("__")
        if len(callee) > 1 and (in_place or name in _MUTATING_METHODS):
            self._use("mutate", callee, node)
        changes_first = name in _MUTATING_FUNCTIONS or (in_place and (len(callee) == 1 or "init" in callee))
        for position, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                self._use("pass", self._path(argument.value), argument, callee, ANY_SLOT)
            else:
                kind: Kind = "mutate" if changes_first and not position else "pass"
                self._use(kind, self._path(argument), argument, callee, str(position))
        for keyword in node.keywords:
            kind = "mutate" if changes_first and not node.args and keyword is node.keywords[0] else "pass"
            self._use(kind, self._path(keyword.value), keyword.value, callee, keyword.arg or ANY_SLOT)
        self._depth -= 1
        return callee

    def _expression(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Call):
            self._visit(node.value)
        elif len(callee := self._invoke(node.value)) > 1:
            self._use("method", callee, node)

    def _assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        if isinstance(node, ast.AnnAssign):
            self._annotation(node.annotation)
        targets: list[ast.expr] = node.targets if isinstance(node, ast.Assign) else [node.target]
        pairs: list[tuple[list[ast.expr], ast.expr]]
        match targets, node.value:
            case [ast.Tuple(names)], ast.Tuple(values) if len(names) == len(values):
                pairs = [([name], value) for name, value in zip(names, values, strict=True)]
            case _:
                pairs = [(targets, node.value)] if node.value else []
        origins, outer_part = [], self._part
        for (target, *_), value in pairs:
            plain = isinstance(target, ast.Name)
            if isinstance(target, ast.Name) and len(pairs) > 1 and self._scope is self._module:
                self._part = target.id
            origins.append(path := self._path(value))
            self._use("mention" if plain and ITEM not in path else "read", path, value)
            self._part = outer_part
        for (names, value), origin in zip(pairs, origins, strict=True):
            for name in names:
                self._store(name, origin)
                at_top = self._scope is self._module
                if at_top and isinstance(name, ast.Name) and isinstance(value, ast.Lambda):
                    self.definitions[name.id] = value

    def _store(self, target: ast.expr, origin: Dotted) -> None:
        if isinstance(target, ast.Name):
            self._bind(target.id, origin)
        else:
            self._visit(target)

    def _augment(self, node: ast.AugAssign) -> None:
        descends = isinstance(node.op, ast.Sub) and isinstance(node.value, ast.BinOp)
        self.trains |= descends and self._later and self._loops > 0
        self._visit(node.value)
        self._use("assign", self._path(node.target), node)
        if isinstance(node.target, ast.Name):
            self._bind(node.target.id)

    def _walrus(self, node: ast.NamedExpr) -> None:
        self._visit(node.value)
        scope = self._scope
        while scope.kind == "comprehension" and scope.parent:
            scope = scope.parent
        self._bind(node.target.id, scope=scope)

    def _loop(self, node: ast.For | ast.While) -> None:
        if isinstance(node, ast.While):
            self._visit(node.test)
        else:
            self._use("read", source := self._path(node.iter), node)
            self._store(node.target, source and (*source, ITEM))
        self._loops += 1
        self._visit(node.body, node.orelse)
        self._loops -= 1

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> None:
        first, *others = node.generators
        self._visit(first.iter)
        outer, self._scope = self._scope, Scope("comprehension", self._scope)
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else node.elt
        self._visit(first.target, first.ifs, others, results)
        self._close(self._scope, outer)

    def _function(self, node: Function | ast.Lambda) -> None:
        args, outer, later, part = node.args, self._scope, self._later, self._part
        positional = args.posonlyargs + args.args
        parameters = [*positional, *args.kwonlyargs, *filter(None, (args.vararg, args.kwarg))]
        if not isinstance(node, ast.Lambda):
            self._part = node.name if outer.kind == "class" and not part else part
            self._annotation(node.returns, *(parameter.annotation for parameter in parameters))
        self._visit(args.defaults, args.kw_defaults)
        self._scope = Scope("function", outer)
        is_method = bool(positional) and positional[0].arg in ("self", "cls")
        for position, parameter in enumerate(parameters, -is_method):
            slot = ANY_SLOT if parameter in (args.vararg, args.kwarg) else str(position)
            self._scope.bound[parameter.arg] = [(ARGUMENT, slot, parameter.arg)] if position >= 0 else []
        self._later = True
        self._visit(node.body)
        self._close(self._scope, outer)
        self._later, self._part = later, part
        if not isinstance(node, ast.Lambda):
            self._define(node)

    def _class(self, node: ast.ClassDef) -> None:
        self._visit(node.bases, node.keywords)
        outer, self._scope = self._scope, Scope("class", self._scope)
        self._visit(node.body)
        self._scope = outer
        self._define(node)

    def _define(self, node: Function | ast.ClassDef) -> None:
        for decorator in node.decorator_list:
            callee = self._invoke(decorator) if isinstance(decorator, ast.Call) else self._path(decorator)
            self._use("call", callee, decorator)
            if len(callee) > 1:
                self._use("method", callee, decorator)
        self._bind(node.name)
        if self._scope is self._module:
            self.definitions[node.name] = node

    def _annotation(self, *nodes: ast.expr | None) -> None:
        before, self._annotating = self._annotating, True
        self._visit(*nodes)
        self._annotating = before

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        base: Dotted = ("",)
        if isinstance(node, ast.ImportFrom):
            base += self._package[: len(self._package) + 1 - node.level] if node.level else ()
            base += tuple(node.module.split(".")) if node.module else ()
        for alias in node.names:
            path = (*base, *alias.name.split("."))[:MAX_PATH]
            if alias.name == "*":
                self.stars.append(path := base)
            elif alias.asname or isinstance(node, ast.ImportFrom):
                self._bind(alias.asname or alias.name, path)
            else:
                self._bind(path[1], path[:2])
                self.submodules += [] if self._later else [path[:n] for n in range(3, len(path) + 1)]
            self._use("mention", path, node)

    def _result(self, node: ast.Return | ast.Yield) -> None:
        self.returns |= not self._later
        self._visit(node.value)

    def _table(self, node: ast.Dict) -> None:
        part = self._part
        for key, value in zip(node.keys, node.values, strict=True):
            self._part = part if self._later else _key(key) or part
            self._visit(key, value)
        self._part = part

    def _declare(self, node: ast.Global | ast.Nonlocal) -> None:
        if self._scope is not self._module:
            self._scope.declared |= dict.fromkeys(node.names, isinstance(node, ast.Global))

    def _capture(self, node: ast.ExceptHandler | ast.MatchAs | ast.MatchStar | ast.MatchMapping) -> None:
        name = node.rest if isinstance(node, ast.MatchMapping) else node.name
        # An exception's name is gone after its handler, so it is no global for other statements to read.
        if name and (self._later or not isinstance(node, ast.ExceptHandler)):
            self._bind(name)
        self._visit(*ast.iter_child_nodes(node))


def _key(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _imported_by_call(node: ast.Call) -> list[str]:
    match node:
        case ast.Call(ast.Name(how) | ast.Attribute(_, how), [ast.Constant(str(module)), *more], keywords):
            parts = module.split(".")
            if how in ("import_module", "__import__") and all(part.isidentifier() for part in parts):
                return parts if how == "import_module" or more or keywords else parts[:1]
    return []


_HANDLERS: dict[type, Callable[[Names, Any], None]] = {
    **dict.fromkeys((ast.Name, ast.Attribute, ast.Subscript, ast.Call), Names._reference),
    **dict.fromkeys((ast.Assign, ast.AnnAssign), Names._assign),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), Names._comprehension),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda), Names._function),
    **dict.fromkeys((ast.Import, ast.ImportFrom), Names._import),
    **dict.fromkeys((ast.Global, ast.Nonlocal), Names._declare),
    **dict.fromkeys((ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping), Names._capture),
    **dict.fromkeys((ast.Return, ast.Yield), Names._result),
    **dict.fromkeys((ast.For, ast.While), Names._loop),
    ast.AugAssign: Names._augment,
    ast.ClassDef: Names._class,
    ast.Dict: Names._table,
    ast.Expr: Names._expression,
    ast.NamedExpr: Names._walrus,
    list: Names._each,
}
# Every other kind of node is only looked into.
_CHILDREN = {
    kind: [name for name in kind._fields if name not in ("ctx", "op", "ops", "type_comment")]
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and not issubclass(kind, ast.Constant)
}
