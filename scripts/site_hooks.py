"""Gives MkDocs what is not in docs/: the pages at the top, the examples, and the reference."""

import inspect
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support import public  # noqa: E402


class ExampleSections(griffe.Extension):
    """mkdocstrings shows `>>>` lines as code only under the heading "Examples:"."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^Example:$", "Examples:", obj.docstring.value)


def on_config(config: MkDocsConfig) -> None:
    (reference,) = (group["Reference"] for group in config.nav or () if "Reference" in group)
    reference[reference.index({"Namespaces": []})] = {
        "Namespaces": [{name: f"reference/{name}.md"} for name in _reference_pages()]
    }


def on_files(files: Files, config: MkDocsConfig) -> None:
    for path in [*ROOT.glob("*.md"), *ROOT.glob("examples/*.py")]:
        address = path.relative_to(ROOT).as_posix()
        files.append(File.generated(config, address, abs_src_path=str(path)))
    for name, text in _reference_pages().items():
        files.append(File.generated(config, f"reference/{name}.md", content=text))


def on_page_markdown(markdown: str, **_: object) -> str:
    """Links are written for the repository. In the site, docs/ and the top are one folder."""
    return re.sub(r"\]\((docs|\.\.)/", "](", markdown)


def on_post_page(output: str, **_: object) -> None:
    if found := re.search(r'<(script|link|img)\b[^>]*="(https?:)?//[^>]*>', output):
        raise PluginError(f"The site must load nothing from the network, but has {found[0]}")


def _reference_pages() -> dict[str, str]:
    """The Markdown for each public namespace that has names of its own."""
    pages = {}
    for path, module in public.namespaces().items():
        if entries := "\n\n".join(_entries(path, module)):
            title = f"feedline.{path}".rstrip(".")
            pages[title] = f"# {title}\n\n{inspect.getdoc(module)}\n\n{entries}\n"
    return pages


def _entries(path: str, module: ModuleType) -> Iterator[str]:
    constants, aliases = [], []
    for last in sorted(public.names_in(module), key=str.lower):
        name, value = f"{path}.{last}".lstrip("."), getattr(module, last)
        if name not in public.public_names() or public.is_unchanged_in_v1(name):
            continue
        first = public.first_names().get(public.identity(value), name)
        if first != name:
            aliases.append(f"- `{last}` is another name for `feedline.{first}`.")
        elif inspect.isroutine(value) or inspect.isclass(value):
            yield _entry(name, value)
        else:
            constants.append(f"`{last}`")
    if constants:
        yield f"## Constants\n\n{', '.join(constants)}"
    if aliases:
        yield "## Other names\n\n" + "\n".join(aliases)


def _entry(name: str, value: Any) -> str:
    last = name.rpartition(".")[2]
    if _is_made_at_run_time(value):
        signature = f"```python\n{last}{public.signature_text(value)}\n```"
        summary, _, rest = (inspect.getdoc(value) or "").partition("\n\n")
        return f"## {last}\n\n{signature}\n\n{summary}" + (rest and f"\n\n```text\n{rest}\n```")
    options: dict[str, object] = {"heading": last, "toc_label": last}
    if inspect.isclass(value):
        members = public.members_of(value) + public.attributes_of(value)
        own = [each for each in members if not public.is_inherited(value, each)]
        options["members"] = options["inherited_members"] = own or False
        options["merge_init_into_class"] = bool(public.signature_text(value))
    entry = f"::: {_path_in_source(name, value)}\n    options: {json.dumps(options)}"
    bases = public.public_bases(value) if inspect.isclass(value) else []
    return entry + "".join(f"\n\n`{last}` derives from `feedline.{base}`." for base in bases[:1])


def _path_in_source(name: str, value: Any) -> str:
    """`compat.v1` loads names on first use, so its source does not say where they come from."""
    if not name.startswith(public.V1):
        return f"feedline.{name}"
    original = inspect.unwrap(value)
    return f"{original.__module__}.{original.__qualname__}"


def _is_made_at_run_time(value: Any) -> bool:
    """mkdocstrings reads the source, which does not show the signature of such a value."""
    if inspect.isclass(value):
        return not public.own_bases(value) or issubclass(value, tuple)
    if not inspect.isfunction(value):
        return True
    return "<locals>" in inspect.unwrap(value).__code__.co_qualname
