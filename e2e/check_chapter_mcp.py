"""Sends the same calls to the real chapter-mcp and to sectio in its place, on Starlette's repository.

A difference passes only where an independent parser shows it to be a known defect of the original.

Usage: check_chapter_mcp.py BINARY
"""

import asyncio
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO, cast

import inputs
from markdown_it import MarkdownIt
from mcp.client.stdio import stdio_client

from mcp import ClientSession, StdioServerParameters

REPOSITORY = "starlette==0.47.3"
QUERIES = ["middleware", "websocket close", "Templ", "max_age", "lifespan state", "zzzz", "(", "static-files"]

Json = dict[str, Any]


class Chapter(NamedTuple):
    file: str
    name: str
    start_line: int
    end_line: int


agreed: Counter[str] = Counter()
defects: Counter[str] = Counter()
failures: list[str] = []


def same(what: str, theirs: object, ours: object, where: object = "") -> None:
    if theirs == ours:
        agreed[what] += 1
    else:
        failures.append(f"{what} {where}\n  chapter-mcp: {theirs!r:.600}\n  sectio:      {ours!r:.600}")


def repository() -> Path:
    def fill(folder: Path) -> None:
        download = ["pip", "download", "-q", "--no-deps", "--no-binary", "starlette", "-d", str(folder)]
        subprocess.run([sys.executable, "-m", *download, REPOSITORY], check=True)
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            archive.extractall(folder)

    return inputs.cached("starlette", fill) / REPOSITORY.replace("==", "-")


class Server:
    def __init__(self, session: ClientSession) -> None:
        self.session = session

    async def call(self, tool: str, **arguments: Any) -> Json:
        """The reply, or under `error` its text. The SDK checks it against the tool's output schema."""
        result = (await self.session.call_tool(tool, arguments)).model_dump(by_alias=True)
        (block,) = result["content"]
        if result["isError"]:
            return {"error": block["text"]}
        reply: Json = json.loads(block["text"])
        assert reply == result["structuredContent"]
        return reply

    async def schemas(self) -> dict[str, Json]:
        return {tool.name: tool.input_schema for tool in (await self.session.list_tools()).tools}

    async def all_pages(self, tool: str, size: str, **arguments: Any) -> list[Chapter]:
        found: list[Chapter] = []
        while page := rows(await self.call(tool, offset=len(found), **{size: 100}, **arguments)):
            found += [Chapter(file, it["name"], it["start_line"], it["end_line"]) for file, it in page]
        return found


@asynccontextmanager
async def serve(command: list[str], root: Path, work: Path) -> AsyncIterator[Server]:
    variables = {"SECTIO_HOME": str(work), "FASTMCP_CHECK_FOR_UPDATES": "off", "PATH": os.environ["PATH"]}
    flags = [*command[1:], "--db", str(work / "index.sqlite3"), "--no-watch"]
    launch = StdioServerParameters(command=command[0], args=flags, cwd=root, env=variables)
    with tempfile.TemporaryFile("w") as log:
        async with (
            stdio_client(launch, errlog=cast(TextIO, log)) as streams,
            ClientSession(*streams) as session,
        ):
            await session.initialize()
            yield Server(session)


def rows(reply: Json) -> list[tuple[str, Json]]:
    files = [file for category in reply["results"] for file in category["files"]]
    return [(file["file"], chapter) for file in files for chapter in file["chapters"]]


def shape(value: Any) -> Any:
    """Keys in their order, and types. A list has the shapes of its items, each once."""
    if isinstance(value, dict):
        return [(key, shape(part)) for key, part in value.items()]
    if isinstance(value, list):
        return sorted({repr(shape(item)) for item in value})
    return type(value).__name__


def commonmark_starts(text: str) -> list[int]:
    tokens = MarkdownIt("commonmark").parse(text)
    return [t.map[0] + 1 for t in tokens if t.type == "heading_open" and t.level == 0 and t.map]


def unignored_files(root: Path) -> list[str]:
    return subprocess.check_output(["rg", "--files", "--no-require-git"], cwd=root, text=True).splitlines()


async def compare_chapters(theirs: Server, ours: Server, root: Path) -> set[Chapter]:
    """Returns the chapters that both have."""
    listed = [await server.all_pages("list_chapters", "count") for server in (theirs, ours)]
    unignored = unignored_files(root)
    for file in sorted({chapter.file for chapter in listed[0] + listed[1]}):
        old, new = ([chapter for chapter in chapters if chapter.file == file] for chapters in listed)
        text = (root / file).read_text()
        covered = [line for it in new for line in range(it.start_line, it.end_line + 1)]
        filled = {number for number, line in enumerate(text.split("\n"), 1) if line.strip()}
        if filled - set(covered) or covered != sorted(set(covered)):
            failures.append(f"{file}: a line is in no chapter, or in two")
        starts = [[it.start_line for it in chapters if it.name != "preamble"] for chapters in (old, new)]
        if not old and file in unignored:
            defects["files that it ignores and ripgrep does not"] += 1
        elif file.endswith(".md") and old != new and starts[0] != starts[1] == commonmark_starts(text):
            defects["Markdown files where it differs from CommonMark"] += 1
        elif file.endswith(".py"):
            # No line is in two of our chapters, so the others hold only lines that theirs leave out.
            same("Python files' chapters", old, [chapter for chapter in new if chapter in old], file)
            defects["stretches of Python that it leaves in no chapter"] += len(new) - len(old)
        else:
            same(("Markdown" if file.endswith(".md") else "other") + " files' chapters", old, new, file)
    return set(listed[0]) & set(listed[1])


async def compare_contents(theirs: Server, ours: Server, shared: set[Chapter]) -> None:
    for chapter in sorted(shared)[::5]:
        at = {"file": chapter.file, "line": chapter.end_line}
        old, new = [await server.call("read_chapter_at", **at) for server in (theirs, ours)]
        old_chapter, content = rows(old)[0][1], rows(new)[0][1]["content"]
        if chapter.file.endswith(".py") and old_chapter["content"].endswith(f"\n\n{content}"):
            defects["Python chapters that it starts with invented lines"] += 1
            old_chapter["content"] = content
        same("contents", old, new, chapter)


async def compare_searches(theirs: Server, ours: Server, shared: set[Chapter]) -> None:
    searches: list[tuple[str, Json]] = [("search", {"query": query}) for query in QUERIES]
    searches += [("search", {"query": "self.app", "exact_code_matches": True, "category": "starlette"})]
    searches += [("search_chapter", {"query": query}) for query in ["middleware", "Templ"]]
    for tool, arguments in searches:
        old, new = [set(await server.all_pages(tool, "limit", **arguments)) for server in (theirs, ours)]
        for chapter in (old - new) & shared if arguments.get("exact_code_matches") else ():
            reply = await theirs.call("read_chapter_at", file=chapter.file, line=chapter.start_line)
            if chapter.file.endswith(".py") and arguments["query"] not in rows(reply)[0][1]["content"]:
                defects["hits in code that lack the exact text"] += 1
                old.remove(chapter)
        same("sets of search results", set(), (old ^ new) & shared, arguments)


async def compare_calls(theirs: Server, ours: Server) -> None:
    page = {"file": "docs/background.md"}
    equal: list[tuple[str, Json]] = [
        ("list_files", {"category": "README.md", "limit": 0}),
        ("list_chapters", {**page, "count": "2", "offset": -1}),
        ("list_chapters", {**page, "offset": 99}),
        ("list_chapters_as_columns", {**page, "count": 1}),
        ("list_chapters_as_columns", {**page, "fields": ["end_line", "name"], "category": None}),
        (
            "read_chapter",
            {**page, "chapter_name": "Background Task", "content_offset": 2, "content_limit": 3},
        ),
        ("read_chapter", {**page, "chapter_name": "Background Task", "content_offset": 999}),
        ("read_chapter", {"chapter_name": "preamble", "category": "docs", "count": 2, "offset": 1}),
        ("read_chapter", {"chapter_name": "nope"}),
        ("read_chapter_at", {**page, "line": 0, "content_limit": 1}),
        ("read_chapter_at", {**page, "line": 9999}),
        ("read_search", {"query": "zzzz"}),
        ("reindex", {"category": "docs"}),
        ("search", {"query": "a", "category": "nope"}),
        ("read_search", {"query": "a", "content_limit": 0}),
        ("list_chapters_as_columns", {"fields": []}),
        ("list_chapters_as_columns", {"fields": ["x"]}),
    ]
    alike: list[tuple[str, Json]] = [
        ("stats", {}),
        ("reindex", {}),
        ("list_files", {}),
        ("search", {"query": "cookie", "include_snippet": True}),
        ("search_chapter", {"query": "cookie"}),
        ("read_search", {"query": "cookie", "offset": 1, "content_limit": 2}),
        ("search", {}),
        ("search", {"query": "a", "limit": "many"}),
        ("stats", {"x": 1}),
    ]
    for tool, arguments in equal + alike:
        old, new = [await server.call(tool, **arguments) for server in (theirs, ours)]
        if (tool, arguments) in equal:
            same("whole replies", json.dumps(old), json.dumps(new), (tool, arguments))
        else:
            same("reply shapes", shape(old), shape(new), (tool, arguments))


def compare_benchmarks(commands: list[list[str]], work: Path) -> None:
    calls = [
        ("exec_command", cmd) for cmd in ["cat a.md", "sed -n '3,9p' b.py", "rtk rg x", "cat a.md", "tail c"]
    ]
    with (work / "session.jsonl").open("w") as session:
        for number, (name, cmd) in enumerate([*calls, ("search", None)]):
            call = {"type": "function_call", "name": name, "arguments": json.dumps({"cmd": cmd})}
            call |= {} if cmd else {"namespace": "mcp__chapter__mcp"}
            for payload in [call, {"type": "function_call_output", "output": "é line\n" * (number * 7 + 1)}]:
                entry = {"type": "response_item", "timestamp": "T", "payload": {**payload, "call_id": number}}
                print(json.dumps(entry), file=session)
    (work / "b.jsonl").write_text('{"tool": "head", "chars_out": 33, "cmd": "head -n 4 a.md"}\n')
    reports = [["summarize", "a.jsonl"], ["compare", "a.jsonl", "b.jsonl", "--chars-per-token", "3.5"]]
    extract = ["extract-codex-session", "session.jsonl", "--out", "a.jsonl"]
    for words in [extract, *reports, *([*report, "--json", "--top-n", "3"] for report in reports)]:
        outcomes = []
        for command in commands:
            text = subprocess.run([*command, "benchmark", *words], cwd=work, check=True, capture_output=True)
            outcomes.append((text.stdout, [*map(json.loads, (work / "a.jsonl").read_text().splitlines())]))
        same("benchmark outputs", outcomes[0], outcomes[1], words)


async def main() -> int:
    commands, root = (
        [[inputs.chapter_mcp()], [str(Path(sys.argv[1]).resolve()), "compat", "chapter-mcp"]],
        repository(),
    )
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        async with serve(commands[0], root, work) as theirs, serve(commands[1], root, work) as ours:
            old, new = await theirs.schemas(), await ours.schemas()
            same("lists of tools", list(old), list(new))
            for tool in old:
                same("argument schemas", old[tool], new.get(tool), tool)
            await compare_calls(theirs, ours)
            shared = await compare_chapters(theirs, ours, root)
            await compare_contents(theirs, ours, shared)
            await compare_searches(theirs, ours, shared)
        compare_benchmarks(commands, work)
    print(f"{REPOSITORY}: {len(shared)} chapters have the same name and lines in both")
    for label, counts in [("equal", agreed), ("defect of chapter-mcp", defects)]:
        for what, count in counts.items():
            print(f"{label}: {count} {what}")
    for failure in failures:
        print(f"DIFFERENT: {failure}")
    return int(bool(failures) or not shared)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
