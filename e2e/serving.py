"""Runs the binary as an HTTP server on a free port."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path


def environment(home: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SECTIO_")}
    return inherited | {"SECTIO_HOME": str(home)}


def http_server(binary: str, root: Path, home: Path) -> AbstractContextManager[str]:
    command = [binary, "serve", "--http", "0", "--root", str(root)]
    return listening(subprocess.Popen(command, env=environment(home), stderr=subprocess.PIPE, text=True))


@contextmanager
def listening(server: subprocess.Popen[str]) -> Iterator[str]:
    """Yields the URL of the MCP endpoint. The server must exit cleanly on SIGTERM afterwards."""
    with server:
        assert server.stderr
        try:
            greeting = server.stderr.readline()
            assert greeting.startswith("listening on "), greeting
            yield greeting.split()[-1]
            server.terminate()
            assert server.wait(timeout=10) == 0, server.stderr.read()
        finally:
            server.kill()
