"""Checks sectio on a machine that fails it, on very large workspaces, and on both sides of its size limits.

Usage: check_faults.py BINARY [CHECK…]

A full disk and a lack of watches are staged in a user namespace, so the machine itself is left alone.
Where that is not permitted, a limit on file size stands in for the disk, and the watches are not checked.
"""

import faulthandler
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio_client import Client, ServerGoneError

MIB = 1 << 20
NOBODY = 65534
MEMORY_CAP_BYTES, CPU_CAP_SECONDS = 1536 * MIB, 20
HANG_SECONDS = 300
PARTIAL = "warning: partial"


class Project:
    def __init__(self, binary: str, folder: Path) -> None:
        self.root, self.home = folder / "root", folder / "state/home"
        self.root.mkdir(parents=True)
        self.home.mkdir(parents=True)
        self.command = [binary, "--root", str(self.root)]
        self.environment = {**os.environ, "SECTIO_HOME": str(self.home), "SECTIO_ALLOW_RUN": "1"}

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def fill(self, count: int) -> None:
        for number in range(count):
            self.write(f"d{number % 100}/{number}.md", f"# Buoy {number}\n\nballast n{number}\n")

    def fill_with_prose(self, megabytes: int) -> None:
        seeded = random.Random(1)
        words = ["".join(seeded.choices("abcdefghiklmnoprstu", k=7)) for _ in range(50_000)]
        sections = [f"## Part {n}\n\n{' '.join(seeded.choices(words, k=125))}\n\n" for n in range(5000)]
        for number in range(megabytes * 10):
            self.write(f"{number}.md", f"# Book n{number}\n\n{''.join(seeded.sample(sections, 100))}")

    def start(self, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
        command = [*self.command, "--json", *arguments]
        return subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, **options)

    def json(self, *arguments: str, **options: Any) -> Any:
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert process.returncode in (0, 1, 2), f"{arguments} ended with {process.returncode}"
        return json.loads(output)

    def paths(self, query: str, **options: Any) -> list[str]:
        return [hit["path"] for hit in self.json("search", query, **options)["hits"]]

    def serve(self, *launcher: str) -> Client:
        return Client([*launcher, *self.command, "serve"], self.environment)

    def follows_changes(self, server: Client, word: str) -> None:
        """The server finds a new file, then its new text of the same size, then nothing."""
        path = f"new/{word}/a.md"
        for text in [f"{word}red", f"{word}tan"]:
            self.write(path, text + "\n")
            found = settled(server, "search", query=text)
            assert found.startswith(path) and f"  {text}\n" in found, found
        (self.root / path).unlink()
        assert path not in settled(server, "search", query=text)


def settled(server: Client, tool: str, **arguments: Any) -> str:
    while PARTIAL in (text := server.call(tool, **arguments)):
        pass
    return text


def in_namespace(setup: str) -> list[str] | None:
    """A launcher that runs `setup` in namespaces of its own first, if that is permitted."""
    launcher = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", f'{setup} && exec "$@"', "sh"]
    works = subprocess.run([*launcher, "true"], check=False, capture_output=True).returncode == 0
    return launcher if works else None


def watches(server: Client) -> int:
    return sum(
        p.read_text().count("inotify wd") for p in Path(f"/proc/{server.process.pid}/fdinfo").iterdir()
    )


def full_disk(project: Project) -> str:
    project.write("guide.md", "# Guide\n\nmoon\n")
    launcher = in_namespace(f"mount -t tmpfs -o size=1m tmpfs {project.home}")
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 512; exec "$@"', "sh"]
    with project.serve(*launcher or limited) as server:
        assert "saved" in server.call("note", text="comet")
        project.fill_with_prose(3)
        assert settled(server, "search", query="n29").startswith("29.md")
        assert "the cache is unusable" in server.call("status")
        if not launcher:
            return "a limit on file size stood in for the disk"
        reply = server.call("note", text="nebula")
        assert "saved" in reply, f"the index took the room: {reply}"
        ballast = Path(f"/proc/{server.process.pid}/root{project.home}/ballast")
        subprocess.run(["dd", "if=/dev/zero", f"of={ballast}"], check=False, capture_output=True)
        refusals = [
            server.call("note", text="quasar " * 20_000),
            server.call("edit", ref="guide.md", mode="append", text="sun"),
        ]
        assert all(text.startswith("error") and "space" in text for text in refusals), refusals
        assert (project.root / "guide.md").read_text() == "# Guide\n\nmoon\n"
        assert "moon" in server.call("read", refs="guide.md")
        project.follows_changes(server, "full")
        ballast.unlink()
        assert "saved" in server.call("note", text="quasar")
        assert server.call("edit", ref="guide.md", mode="append", text="sun").startswith("edit")
        assert all("note:" in server.call("search", query=word) for word in ["comet", "nebula", "quasar"])
    return "a tmpfs of 1 MB: search goes on, writes are refused, and all recovers"


def read_only_cache(project: Project) -> str:
    project.fill(20)
    project.write("closed.md", "ballast")
    project.paths("ballast")
    project.write("late.md", "moon\n")
    (project.root / "closed.md").chmod(0)
    # Root may write anywhere.
    project.command[0] = shutil.copy(project.command[0], str(project.root.parent))
    user = {"user": NOBODY} if os.getuid() == 0 else {}
    subprocess.run(["chmod", "-R", "a=rX", project.home], check=True)
    try:
        assert project.paths("moon", **user) == ["late.md"]
        status = project.json("status", **user)
    finally:
        subprocess.run(["chmod", "-R", "u+w", project.home], check=True)
    assert status["index"] is None and status["files"] == 21, status
    assert [row["path"] for row in status["skipped"]] == ["closed.md"], status
    return "search is fresh, and an unreadable file is named"


def many_files(project: Project) -> str:
    project.fill(6000)
    racers = [project.start("search", f"n{number}") for number in range(8)]
    for number, racer in enumerate(racers):
        assert json.loads(racer.communicate()[0])["hits"][0]["path"] == f"d{number}/{number}.md"
    hits = project.json("search", "ballast", "--limit", "7000", "--budget", "0")["hits"]
    assert len({hit["path"] for hit in hits}) == 6000, len(hits)

    project.write(".gitignore", "junk/\n")
    for number in range(30_000):
        (project.root / f"junk/{number % 100}/{number}").mkdir(parents=True)
    with project.serve() as server:
        settled(server, "status")
        assert watches(server) == 101, watches(server)
        project.follows_changes(server, "watched")
    return "eight processes open a new index, all 6,000 files are found, 30,000 ignored folders have no watch"


def no_watches_left(project: Project) -> str:
    project.fill(5100)
    # None from the start, and none once a folder is added.
    for limit in [0, 101]:
        if not (launcher := in_namespace(f"echo {limit} > /proc/sys/user/max_inotify_watches")):
            return "NOT CHECKED: user namespaces are not permitted here"
        shutil.rmtree(project.root / "new", ignore_errors=True)
        with project.serve(*launcher) as server:
            assert ("watching" in settled(server, "status")) == (limit > 0)
            project.follows_changes(server, "scanned")
            assert "watching" not in server.call("status") and watches(server) == 0
    return "results stay fresh"


def clock_jumps_back(project: Project) -> str:
    project.write("guide.md", "# Guide\n\nmoon\n")
    clock = project.root.with_name("clock")
    clock.write_text("+0")
    project.environment |= {
        "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
        "FAKETIME_TIMESTAMP_FILE": str(clock),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }
    with project.serve() as server:
        for offset in ["+0", "-1h", "-400d"]:
            clock.write_text(offset)
            word = "at" + offset[1:]
            project.follows_changes(server, word)
            note = server.call("note", text=f"{word}ash").split()[0]
            assert f"  {word}ash" in server.call("search", query=f"{word}ash")
            server.call("edit", ref=note, mode="replace_text", old="ash", text="elm")
            assert f"  {word}elm" in server.call("search", query=f"{word}elm")
            assert server.call("edit", ref="guide.md", mode="append", text=word).startswith("edit")
        assert str(time.gmtime(time.time() - 400 * 86400).tm_year) in server.call("run", command="date -u")
        assert not server.call("recent").startswith("error")
        for _ in range(3):
            server.call("undo", path="guide.md")
        assert (project.root / "guide.md").read_text() == "# Guide\n\nmoon\n"
    return "search, notes and undo hold, an hour and 400 days back"


def state_deleted(project: Project) -> str:
    project.fill(50)
    with project.serve() as server:
        for word in ["comet", "quasar", "nebula"]:
            assert "saved" in server.call("note", text=f"noted {word}")
            found = server.call("search", query="noted")
            assert found.count("noted") == 1 and word in found, found
            assert len(project.paths(word)) == 1
            project.follows_changes(server, word)
            shutil.rmtree(project.home)
    return "the server goes on, and shares its new notes"


def large_first_index(project: Project) -> str:
    project.fill_with_prose(40)
    with project.start("index") as build:
        while not any(b"manifest" in meta.read_bytes() for meta in project.home.rglob("meta.json")):
            assert build.poll() is None
            time.sleep(0.005)
        assert build.poll() is None, "the build ended before it could be killed"
        build.kill()
    committed = {path.name for path in project.home.rglob("*.idx")}

    # Holding the lock stands for a build that takes long, on a machine of any speed.
    holder = ["flock", str(next(project.home.rglob("index-*.lock"))), "sh", "-c", "echo; read _"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as lock:
        assert lock.stdout and lock.stdout.readline()
        started = time.monotonic()
        with project.serve() as server:
            handshake = time.monotonic() - started
            assert handshake < 1, handshake
            found = server.call("search", query="n0")
            assert found.startswith(PARTIAL) and "\n0.md" in found, found
            lock.communicate(b"\n")
            assert settled(server, "search", query="n99").startswith("99.md")
    assert committed & {path.name for path in project.home.rglob("*.idx")}, "the build started over"
    assert project.json("status")["files"] == 400

    shutil.rmtree(project.home)
    with project.serve() as server:
        marker = project.root.with_name("child")
        command = f"sleep 600 & echo $! > {marker}.new; mv {marker}.new {marker}; wait"
        server.send(id=99, method="tools/call", params={"name": "run", "arguments": {"command": command}})
        while not marker.exists():
            time.sleep(0.01)
        child, started = Path("/proc", marker.read_text().strip(), "cmdline"), time.monotonic()
        assert server.process.stdin
        server.process.stdin.close()
        server.process.stdin = None
        server.process.wait(2)
        assert not (child.exists() and child.read_bytes()), "a child outlived the server"
        ended = time.monotonic() - started
    return (
        f"a killed build resumes; handshake in {handshake:.2f} s, then a partial reply; exit in {ended:.1f} s"
    )


def wide_outline(project: Project) -> str:
    for number in range(20_000):
        project.write(f"{number}.md", "a")
    reply = project.json("outline")
    assert reply["next"] and project.json("outline", "--offset", str(reply["next"])) != reply
    with project.serve() as server:
        text = server.call("outline")
    assert len(text) < 8000 and "offset" in text, text
    return f"20,000 files in {len(text)} characters, with a way to go on"


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))


def sized(line: str, size: int) -> str:
    """Exactly `size` bytes."""
    return (line * (size // len(line) - 1)).ljust(size, "\n")


def parser_limits(project: Project) -> str:
    function, comment = (
        "def f():\n    '''" + " a\n" * 9000 + "'''\n",
        "int f() {}\n/*" + " a\n" * 9000 + "*/\n",
    )
    limits: dict[str, tuple[int, Callable[[int], str]]] = {
        "sections.md": (50_000, lambda count: "".join(f"# h{number}\n" for number in range(count))),
        "depth.org": (32, lambda depth: "".join("*" * (level + 1) + " a\n" for level in range(depth))),
        "brackets.json": (1000, lambda depth: '{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n"),
        "brackets.yaml": (255, lambda depth: "a: " + "[" * depth + "]" * depth + "\n"),
        "brackets.toml": (100, lambda depth: "a = " + "[" * depth + "]" * depth + "\n"),
        "size.py": (4 * MIB, lambda size: sized(function, size)),
        "size.c": (64 * MIB, lambda size: sized(comment, size)),
        "tokens.c": (4 * MIB, lambda count: "int a[] = {\n" + "1\n" * (count - 8) + "};\n"),
    }
    for name, (limit, make) in limits.items():
        for size in [limit, limit + 1]:
            project.write(name, make(size))
            reply = project.json("read", f"{name}:1-1", preexec_fn=cap)
            assert reply["parts"] and bool(reply["warnings"]) == (size > limit), (
                name,
                size,
                reply["warnings"],
            )
        (project.root / name).unlink()
    return f"{len(limits)} limits warn only once they are passed"


def file_limits(project: Project) -> str:
    for extra in [0, 1]:
        project.write(f"{extra}.log", "moon\n" + sized("ebb" + " " * 76 + "\n", 32 * MIB + extra - 5))
    assert project.paths("moon", preexec_fn=cap) == ["0.log"]
    assert [row["path"] for row in project.json("status", preexec_fn=cap)["skipped"]] == ["1.log"]
    assert project.json("grep", "moon", preexec_fn=cap)["total"] == 2

    project.write("0.log", "moon\n" + sized("ebb" + " " * 76 + "\n", 256 * MIB - 5))
    assert project.json("read", "0.log:1-1", preexec_fn=cap)["parts"][0]["text"] == "moon\n"
    os.truncate(project.root / "0.log", 256 * MIB + 1)
    assert project.json("read", "0.log:1-1", preexec_fn=cap)["error"]["code"] == "too_large"
    reply = project.json("grep", "moon", preexec_fn=cap)
    assert reply["total"] == 2 or "0.log" in str(reply["warnings"]), reply
    return "32 MB are indexed and 256 MB read; a byte more is named"


def hostile_shapes(project: Project) -> str:
    files = {
        "words.md": "ebb flood " * 500_000 + "moon\n",
        "blob.txt": "q7Zx0Kp" * 750_000 + " moon\n",
        "line.json": json.dumps({"rows": list(range(700_000)), "last": "moon"}),
        "deep.html": "<div>" * 10_000 + "moon" + "</div>" * 10_000,
        "app.js": "function a(b){return b+1};" * 320_000 + "moon()",
    }
    for name, text in files.items():
        project.write(name, text)
        for tool in ["outline", "read"]:
            reply = project.json(tool, name, preexec_fn=cap)
            assert "error" not in reply and len(str(reply)) < 100_000, (tool, name, str(reply)[:300])
    assert set(project.paths("moon", preexec_fn=cap)) == set(files) - {"app.js"}
    assert project.json("grep", "moon", "app.js", preexec_fn=cap)["total"] == 1
    assert project.json("compose", "moon", preexec_fn=cap)["parts"]
    return "5 MB lines, an 8 MB minified script and HTML 10,000 levels deep stay within the caps"


CHECKS = [
    full_disk,
    read_only_cache,
    many_files,
    no_watches_left,
    clock_jumps_back,
    state_deleted,
    large_first_index,
    wide_outline,
    parser_limits,
    file_limits,
    hostile_shapes,
]


def main() -> None:
    failed = []
    for check in [globals()[name] for name in sys.argv[2:]] or CHECKS:
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)
            try:
                outcome = check(Project(os.path.abspath(sys.argv[1]), Path(folder)))
            except (AssertionError, LookupError, ServerGoneError, subprocess.TimeoutExpired):
                failed.append(check.__name__)
                outcome = f"FAILED\n{traceback.format_exc()}"
        print(f"{check.__name__} ({time.monotonic() - started:.0f} s): {outcome}", flush=True)
    sys.exit(f"failed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main()
