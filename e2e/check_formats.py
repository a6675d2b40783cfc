"""Compares sectio's outlines of real files with those of each format's usual Python parser.

Usage: check_formats.py BINARY
"""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import docutils.core
import docutils.nodes
import inputs
import yaml
from markdown_it import MarkdownIt

TARGET = 0.99
# Larger files make the Python parsers slow and show nothing new.
MAX_BYTES = 60_000

Section = dict[str, Any]


class Format(NamedTuple):
    extension: str
    peer: str
    files: Iterable[Path]
    expected: Callable[[str], list[Any]]
    found: Callable[[Section], Any]


def heading_lines(text: str) -> list[int]:
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    return [t.map[0] + 1 for t in tokens if t.type == "heading_open" and t.level == 0 and t.map]


def title_depths(text: str) -> list[int]:
    settings = {"report_level": 5, "halt_level": 5, "doctitle_xform": False, "file_insertion_enabled": False}

    def depths(node: docutils.nodes.Element, depth: int) -> Iterator[int]:
        for child in node.children:
            if isinstance(child, docutils.nodes.section) and "system-messages" not in child["classes"]:
                yield depth
                yield from depths(child, depth + 1)

    return list(depths(docutils.core.publish_doctree(text, settings_overrides=settings), 1))


def pointers(value: Any, prefix: str = "") -> list[str]:
    """Every key, and every element of a list that holds keys."""
    found = []
    if isinstance(value, dict):
        for key, part in value.items():
            pointer = f"{prefix}/{key.replace('~', '~0').replace('/', '~1')}"
            found += [pointer, *pointers(part, pointer)]
    elif isinstance(value, list):
        for index, part in enumerate(value):
            if inner := pointers(part, f"{prefix}/{index}"):
                found += [f"{prefix}/{index}", *inner]
    return found


class WrittenYaml(yaml.BaseLoader):
    """Leaves aliases unexpanded, since a section is a place in the file."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        is_alias = self.check_event(yaml.AliasEvent)
        node = super().compose_node(parent, index)
        return yaml.ScalarNode("alias", "") if is_alias else node


def formats() -> list[Format]:
    def pointer(section: Section) -> str:
        return str(section["ref"]).partition("#")[2]

    node = inputs.debian("nodejs-doc") / "usr/share/doc/nodejs/api"
    return [
        Format(
            "md", "markdown-it", inputs.node_manual().glob("*.md"), heading_lines, lambda s: s["start_line"]
        ),
        Format(
            "rst",
            "docutils",
            inputs.debian("python3.11-doc").rglob("library/[a-l]*.rst.txt"),
            title_depths,
            lambda s: s["depth"],
        ),
        Format("json", "json", node.glob("*.json*"), lambda text: pointers(json.loads(text)), pointer),
        Format(
            "yaml",
            "PyYAML",
            inputs.debian("ansible-core").rglob("*.yml"),
            lambda text: pointers(yaml.load(text, WrittenYaml)),
            pointer,
        ),
        Format(
            "toml",
            "tomllib",
            inputs.debian("librust-tokio-dev").rglob("*.toml"),
            lambda text: pointers(tomllib.loads(text)),
            pointer,
        ),
    ]


def outline(binary: str, file: Path) -> list[Section]:
    command = [binary, "outline", file.name, "--root", str(file.parent), "--json", "--budget", "0"]
    environment = {**os.environ, "SECTIO_HOME": str(file.parent / "home")}
    reply = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    return [section for section in reply["sections"] if not section["synthetic"]]


def agrees(binary: str, folder: Path, format: Format) -> bool:
    files = same = sections = 0
    copy = folder / f"sample.{format.extension}"
    for file in sorted(format.files):
        content = inputs.unzipped(file) if file.is_file() else b""
        if not 0 < len(content) <= MAX_BYTES:
            continue
        copy.write_bytes(content)
        expected = format.expected(content.decode())
        files += 1
        sections += len(expected)
        if [format.found(section) for section in outline(binary, copy)] == expected:
            same += 1
        else:
            print(f"  differs: {file.name}")
    print(f"{format.extension}: {same} of {files} files agree with {format.peer} ({sections} sections)")
    return files > 0 and same >= TARGET * files


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        results = [agrees(sys.argv[1], Path(folder), format) for format in formats()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
