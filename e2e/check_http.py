"""32 clients search, read and edit through one HTTP server for a minute. Every reply is checked.

The workspace is the Node.js manual. Four clients share each scratch file and own a section of it, so each
knows what every reply about its section must say. Half speak the revision of MCP that has sessions.
Usage: check_http.py BINARY [SECONDS]
"""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import anyio
import inputs
from mcp.types import TextContent
from serving import environment, http_server

from mcp import Client

CLIENTS = 32
CLIENTS_PER_FILE = 4


@dataclass
class Run:
    url: str
    seconds: float
    manual: dict[str, list[str]]
    words: dict[int, str]
    times: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    faults: list[str] = field(default_factory=list)

    async def call(self, client: Client, tool: str, **arguments: object) -> str:
        started = time.perf_counter()
        result = await client.call_tool(tool, arguments)
        self.times[tool].append(time.perf_counter() - started)
        text = "".join(block.text for block in result.content if isinstance(block, TextContent))
        self.expect(not result.is_error, f"{tool} {arguments}", text)
        return text

    def expect(self, holds: object, what: str, reply: str) -> None:
        if not holds:
            self.faults.append(f"{what}: {reply[:400]!r}")


def new_word(chance: random.Random) -> str:
    return "".join(chance.choices("bcdfghjklmnpqrtvwxz", k=14))


def file_of(client: int) -> str:
    return f"shared-{client // CLIENTS_PER_FILE}.md"


def section(client: int, word: str) -> str:
    return f"## Client {client}\n\nThe word is {word}.\n\n"


def shared_files(words: dict[int, str]) -> dict[str, str]:
    texts = defaultdict[str, str](str)
    for client, word in sorted(words.items()):
        texts[file_of(client)] += section(client, word)
    return {name: text + "## End\n" for name, text in texts.items()}


async def work(run: Run, number: int, start: anyio.Event, connected: list[int]) -> None:
    chance, ref = random.Random(number), f"{file_of(number)}#client-{number}"
    async with Client(run.url, mode="legacy" if number % 2 else "auto") as client:
        connected.append(number)
        if len(connected) == CLIENTS:
            start.set()
        await start.wait()
        deadline = time.monotonic() + run.seconds
        while time.monotonic() < deadline:
            head, _, text = (await run.call(client, "read", refs=[ref])).partition("\n")
            run.expect(text == section(number, run.words[number]), f"read {ref}", text)

            old, word = run.words[number], new_word(chance)
            seen = head.partition("hash ")[2][:8]
            await run.call(
                client, "edit", ref=ref, mode="replace_body", text=f"The word is {word}.", hash=seen
            )
            run.words[number] = word

            reply = await run.call(client, "search", query=f"{word} {old}")
            # The old word may be named only as one that no document has.
            hits = re.sub(f"^warning: .*{old}.*\n", "", reply)
            run.expect(
                hits.startswith(f"{ref} ") and word in hits and old not in hits, f"search {ref}", reply
            )

            page, lines = chance.choice(list(run.manual.items()))
            first = chance.randrange(len(lines))
            text = await run.call(client, "read", refs=[f"{page}:{first + 1}-{first + 10}"])
            run.expect(text.partition("\n")[2] == "".join(lines[first : first + 10]), f"read {page}", text)


async def work_together(run: Run) -> None:
    start, connected = anyio.Event(), list[int]()
    async with anyio.create_task_group() as group:
        for number in range(CLIENTS):
            group.start_soon(work, run, number, start, connected)


def main(binary: str, seconds: float) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch, "root"), Path(scratch, "home")
        shutil.copytree(inputs.node_manual(), root)
        manual = {page.name: page.read_text().splitlines(keepends=True) for page in sorted(root.iterdir())}
        words = {client: new_word(random.Random(f"first {client}")) for client in range(CLIENTS)}
        for name, text in shared_files(words).items():
            (root / name).write_text(text)
        subprocess.run([binary, "index", "--root", root], env=environment(home), check=True)
        with http_server(binary, root, home) as url:
            run = Run(url, seconds, manual, words)
            anyio.run(work_together, run)
        for name, text in shared_files(words).items():
            run.expect((root / name).read_text() == text, f"{name} at the end", (root / name).read_text())

    for tool, times in run.times.items():
        median, slowest = statistics.median(times) * 1000, max(times) * 1000
        print(f"{tool}: {len(times)} calls, median {median:.0f} ms, slowest {slowest:.0f} ms")
    print(
        *run.faults[:10],
        f"{CLIENTS} clients, {seconds:.0f} s: {len(run.faults)} errors or wrong replies",
        sep="\n",
    )
    return 1 if run.faults else 0


if __name__ == "__main__":
    sys.exit(main(os.path.abspath(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 60))
