"""Checks `related` against other tools: links on the Node.js manual, callers on a Python package.

Usage: check_graph.py BINARY [PYTHON_FOLDER]
"""

import ast
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import inputs
import serving
from markdown_it import MarkdownIt

LINK_TARGET = 0.98
FUNCTIONS = 30
BACKLINKED_SECTIONS = 50
HEADING = re.compile(r"h[1-6]")

Function = ast.FunctionDef | ast.AsyncFunctionDef
Site = tuple[str, int | None, str]


class Sectio:
    def __init__(self, binary: str, root: Path, home: Path) -> None:
        self.binary, self.root, self.home = binary, root, home

    def json(self, *arguments: str) -> Any:
        command = [self.binary, *arguments, "--root", str(self.root), "--json", "--budget", "0"]
        return json.loads(subprocess.check_output(command, env=serving.environment(self.home)))

    def related(self, ref: str, edge: str) -> Any:
        reply = self.json("related", ref, "--edge", edge)
        assert not any("stopped early" in warning for warning in reply["warnings"]), reply["warnings"]
        return reply["related"]


class PublishedPage(HTMLParser):
    """The ids in a page as Node.js publishes it, each with the number of the heading that it falls under."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.headings = 0
        self.ids: dict[str, int] = {}
        self.feed(html[html.index('<div id="apicontent"') :])

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.headings += bool(HEADING.fullmatch(tag))
        if name := dict(attrs).get("id"):
            self.ids.setdefault(name, self.headings - 1)


class Link(NamedTuple):
    page: str
    lines: range
    target_page: str
    # The line of the heading that it leads to, or None for the whole page.
    target_line: int | None


def expected_links(markdown: Path, published: Path) -> list[Link]:
    """markdown-it finds the links, and the published HTML says which heading each fragment means."""
    tokens = {
        page.name: MarkdownIt().enable("table").parse(page.read_text()) for page in markdown.glob("*.md")
    }
    places: dict[str, dict[str, int | None]] = {}
    for name, page in tokens.items():
        lines = [token.map[0] + 1 for token in page if token.type == "heading_open" and token.map]
        html = PublishedPage((published / name).with_suffix(".html").read_text())
        assert html.headings == len(lines), (
            f"{name}: {html.headings} headings in HTML, {len(lines)} in Markdown"
        )
        places[name] = {"": None} | {key: lines[number] for key, number in html.ids.items() if number >= 0}
    links = []
    for name, page in sorted(tokens.items()):
        for token in page:
            for child in token.children or []:
                address, _, fragment = unquote(str(child.attrs.get("href", ""))).partition("#")
                target = re.sub(r"\.html$", ".md", address)
                if token.map and target != name and fragment in places.get(target, {}):
                    lines_of_block = range(token.map[0] + 1, token.map[1] + 1)
                    links.append(Link(name, lines_of_block, target, places[target][fragment]))
    return links


def check_links(sectio: Sectio, links: list[Link], label: str) -> bool:
    pages = sorted(page.name for page in sectio.root.glob("*.md"))
    outlines = {page: sectio.json("outline", page)["sections"] for page in pages}
    rows = {page: sectio.related(page, "link") for page in pages}

    def target(link: Link) -> str:
        if link.target_line is None:
            return link.target_page
        sections = outlines[link.target_page]
        at = bisect_right([section["start_line"] for section in sections], link.target_line)
        return str(sections[at - 1]["ref"])

    def is_among(link: Link, found: Any, ref: str) -> bool:
        named = (row for row in found if row["ref"] == ref)
        return any(line in link.lines for row in named for line in row["lines"])

    wrong = [link for link in links if not is_among(link, rows[link.page], target(link))]
    for link in wrong[:10]:
        print(f"  {link.page}:{link.lines.start} should lead to {target(link)}")
    share = 1 - len(wrong) / len(links)
    print(f"{label}: {len(links) - len(wrong)} of {len(links)} lead to the right section ({share:.1%})")

    by_target = defaultdict(list)
    for link in links:
        by_target[target(link)].append(link)
    seen = total = 0
    for ref in random.Random(1).sample(sorted(by_target), BACKLINKED_SECTIONS):
        places = {
            (re.split("[#:]", row["ref"])[0], at)
            for row in sectio.related(ref, "backlink")
            for at in row["lines"]
        }
        total += len(by_target[ref])
        seen += sum(any((link.page, line) in places for line in link.lines) for link in by_target[ref])
    print(f"  backlinks of {BACKLINKED_SECTIONS} of their targets: {seen} of {total} found")
    return share >= LINK_TARGET and seen / total >= LINK_TARGET


def with_published_links(manual: Path, copy: Path) -> Path:
    """The manual with its links spelt as on the site: `fs.html#x` for `fs.md#x`."""
    shutil.copytree(manual, copy)
    for page in copy.glob("*.md"):
        page.write_text(re.sub(r"(\]\(|\]: )([\w-]+)\.md\b", r"\1\2.html", page.read_text()))
    return copy


def nodes(root: Path) -> Iterator[tuple[str, ast.AST]]:
    for file in sorted(root.rglob("*.py")):
        yield from (
            (file.relative_to(root).as_posix(), node) for node in ast.walk(ast.parse(file.read_bytes()))
        )


def standard_imports(root: Path) -> set[tuple[str, str]]:
    """Each file with the modules of the standard library that it imports whole."""
    imports = ((path, node) for path, node in nodes(root) if isinstance(node, ast.Import))
    modules = ((path, it.name) for path, node in imports for it in node.names)
    return {(path, name) for path, name in modules if name in sys.stdlib_module_names - {root.name}}


def check_callers(sectio: Sectio) -> bool:
    """grep finds each `name(`.

    `ast` drops definitions, comments, strings, a method's name used bare, and the likes of `os.read()`.
    """
    standard = standard_imports(sectio.root)
    functions: list[tuple[str, Function, bool]] = []
    bare, dotted, foreign, names = set[Site](), set[Site](), set[Site](), Counter[str]()
    for path, node in nodes(sectio.root):
        if isinstance(node, Function | ast.ClassDef):
            names[node.name] += 1
        if isinstance(node, ast.Module | ast.ClassDef):
            is_method = isinstance(node, ast.ClassDef)
            functions += [(path, it, is_method) for it in node.body if isinstance(it, Function)]
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            bare.add((path, node.func.end_lineno, node.func.id))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            is_standard = (path, ast.unparse(node.func.value)) in standard
            (foreign if is_standard else dotted).add((path, node.func.end_lineno, node.func.attr))
    called = {name for _, _, name in bare | dotted | foreign}
    # grep cannot tell namesakes apart, so the sample is of names that have one definition.
    eligible = [it for it in functions if names[it[1].name] == 1 and it[1].name in called]
    agreeing = sites = 0
    for path, function, is_method in random.Random(1).sample(eligible, FUNCTIONS):
        calls = dotted if is_method else bare | dotted
        grep = ["grep", "-rnE", "--include=*.py", rf"\b{function.name}\(", "."]
        hits = [
            hit.split(":")[:2]
            for hit in subprocess.check_output(grep, cwd=sectio.root, text=True).splitlines()
        ]
        own = range(function.lineno, (function.end_lineno or 0) + 1)
        expected = {(file.removeprefix("./"), int(line)) for file, line in hits}
        expected = {(file, line) for file, line in expected if (file, line, function.name) in calls}
        expected -= {(path, line) for line in own}
        rows = sectio.related(f"{path}:{function.lineno}", "caller")
        found = {(re.split("[#:]", row["ref"])[0], line) for row in rows for line in row["lines"]}
        agreeing += found == expected
        sites += len(expected)
        if found != expected:
            print(
                f"  {path} {function.name}: missed {sorted(expected - found)}, extra {sorted(found - expected)}"
            )
    print(f"callers: {agreeing} of {FUNCTIONS} functions agree with grep, on {sites} calls")
    return agreeing == FUNCTIONS


def main() -> int:
    binary, manual = str(Path(sys.argv[1]).resolve()), inputs.node_manual()
    code = Path(sys.argv[2]) if len(sys.argv) > 2 else inputs.python_library() / "asyncio"
    links = expected_links(manual, inputs.debian("nodejs-doc") / "usr/share/doc/nodejs/api")
    with tempfile.TemporaryDirectory() as work:
        home = Path(work) / "home"
        respelt = with_published_links(manual, Path(work) / "respelt")
        results = [
            check_links(Sectio(binary, manual, home), links, "links between pages"),
            check_links(Sectio(binary, respelt, home), links, "the same, written as .html"),
            check_callers(Sectio(binary, code, home)),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
