"""The official Python SDK lists and calls every tool, on the Node.js manual.

Usage: check_mcp.py BINARY
"""

import asyncio
import shutil
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import inputs
from mcp.client.stdio import stdio_client
from mcp.types import TextContent
from serving import environment

from mcp import ClientSession, StdioServerParameters

EXAMPLE = "readline.md#example-read-file-stream-line-by-line"


def calls(url: str) -> list[tuple[str, dict[str, Any], str]]:
    """Each tool with arguments, and text that its reply must have."""
    return [
        ("search", {"query": "how do I read a file line by line", "limit": 3}, EXAMPLE),
        ("search", {"query": "fs.readFile", "limit": 1}, "fs.readFile(path"),
        ("compose", {"query": "how much free system memory is there", "budget": 500}, "os.freemem()"),
        ("grep", {"pattern": "ERR_FS_FILE_TOO_LARGE"}, "#err_fs_file_too_large"),
        ("outline", {"ref": "path.md"}, "#pathjoinpaths"),
        ("read", {"refs": [EXAMPLE]}, "createInterface"),
        ("related", {"ref": EXAMPLE}, "readline.md#readline"),
        ("summarize", {"ref": "os.md"}, "extractive"),
        ("edit", {"ref": EXAMPLE, "mode": "append", "text": "Quokkas read slowly."}, "+Quokkas read slowly."),
        ("search", {"query": "quokka"}, EXAMPLE),
        ("undo", {"path": "readline.md"}, "-Quokkas read slowly."),
        ("search", {"query": "quokka"}, "no hits"),
        ("note", {"text": "Wombats prefer streams.", "ref": [EXAMPLE]}, "note:"),
        ("read", {"refs": [EXAMPLE]}, "Wombats prefer streams."),
        ("fetch", {"url": f"{url}/os.md"}, "OS"),
        ("run", {"command": ["echo", "numbats dig"]}, "numbats dig"),
        ("search", {"query": "numbat", "kind": "run"}, "run:"),
        ("recent", {}, "readline.md"),
        ("status", {}, "files indexed"),
    ]


async def check(binary: str, scratch: Path, url: str) -> None:
    root = shutil.copytree(inputs.node_manual(), scratch / "root")
    variables = environment(scratch / "home") | {"SECTIO_ALLOW_PRIVATE": "1", "NO_PROXY": "127.0.0.1"}
    launch = StdioServerParameters(command=binary, args=["serve", "--allow-run"], cwd=root, env=variables)
    async with stdio_client(launch) as streams, ClientSession(*streams) as session:
        await session.initialize()
        listed = {tool.name for tool in (await session.list_tools()).tools}
        assert listed == {name for name, _, _ in calls(url)}, listed
        for name, arguments, expected in calls(url):
            result = await session.call_tool(name, arguments)
            [block] = result.content
            assert isinstance(block, TextContent), block
            assert not result.is_error and expected in block.text, (name, arguments, block.text)
        assert (await session.call_tool("read", {"refs": ["../home"]})).is_error
    print(f"{len(listed)} tools listed and called")


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def main() -> None:
    handler = partial(QuietHandler, directory=str(inputs.node_manual()))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as pages, tempfile.TemporaryDirectory() as scratch:
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        asyncio.run(
            check(str(Path(sys.argv[1]).resolve()), Path(scratch), f"http://127.0.0.1:{pages.server_port}")
        )


if __name__ == "__main__":
    main()
