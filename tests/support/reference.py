"""The reference pages, from the signatures and the first paragraphs of the docstrings."""

import enum
import inspect
from pathlib import Path
from types import ModuleType

import public
from public import V1

DOCS = Path(__file__).parents[2] / "docs"
_ORIGIN = "`python tests/public.py` writes this page from the code, and `help(name)` says more."
_HEADS = {
    "reference.md": f"""# Reference

Every public name, apart from those of [`compat.v1`](reference-v1.md). In TensorFlow's namespaces,
the names in bold are our additions.
{_ORIGIN}
""",
    "reference-v1.md": f"""# Reference of `compat.v1`

The names that `feedline.compat.v1` adds or changes. It also has all those of the
[main reference](reference.md), in the same places.
{_ORIGIN}
""",
}


def _summary(value):
    return " ".join((inspect.getdoc(value) or "").split("\n\n")[0].split())


def _label(name, signature=""):
    owner, _, last = name.rpartition(".")
    is_addition = (not owner or public.in_tensorflow(owner)) and not public.in_tensorflow(name)
    return f"**`{last}{signature}`**" if is_addition else f"`{last}{signature}`"


def _is_described(value):
    return inspect.isroutine(value) or isinstance(value, (type, property))


def _constant(name, value):
    text = public.value_text(value)
    is_plain = isinstance(value, (int, float, str)) and not isinstance(value, enum.Enum)
    return _label(name, f" = {text}" if is_plain else "")


def _entry(name, value):
    signature = public.signature_text(value) if callable(value) else ""
    yield f"- {_label(name, signature)}: {_summary(value)}"
    if not inspect.isclass(value):
        return
    if bases := public.public_bases(value):
        yield f"  - Derives from `{bases[0]}`."
    plain = []
    for member in public.members_of(value) + public.attributes_of(value):
        if not public.is_inherited(value, member):
            inner = getattr(value, member, None)
            if _is_described(inner):
                yield from (f"  {line}" for line in _entry(f"{name}.{member}", inner))
            elif hasattr(value, member):
                plain.append(_constant(f"{name}.{member}", inner))
            else:
                plain.append(f"`{member}`")
    if plain:
        yield f"  - Attributes: {', '.join(plain)}."


def _section(path, module):
    lines, constants, aliases = [], [], {}
    for last in sorted(public.names_in(module), key=str.lower):
        name, value = f"{path}.{last}".lstrip("."), getattr(module, last)
        if name not in public.public_names() or public.is_unchanged_in_v1(name):
            continue
        first = public.first_names().get(public.identity(value), name)
        if first != name:
            home, _, original = first.rpartition(".")
            label = _label(name) + (f" (`{original}`)" if original != last else "")
            aliases.setdefault(f"feedline.{home}".rstrip("."), []).append(label)
        elif _is_described(value) and not isinstance(value, ModuleType):
            lines += _entry(name, value)
        else:
            constants.append(_constant(name, value))
    lines += [f"- Constants: {', '.join(constants)}."] * bool(constants)
    lines += [f"- As in `{home}`: {', '.join(aliases[home])}." for home in sorted(aliases)]
    title = f"feedline.{path}".rstrip(".")
    return f"\n## `{title}`\n\n{_summary(module)}\n\n" + "\n".join(lines) + "\n" if lines else ""


def pages():
    """The text of each page, by its path."""
    texts = dict(_HEADS)
    for path, module in public.namespaces().items():
        texts["reference-v1.md" if path.startswith(V1) else "reference.md"] += _section(
            path, module
        )
    return {DOCS / name: text for name, text in texts.items()}
