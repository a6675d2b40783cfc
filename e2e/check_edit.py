"""Checks that edits lose nothing when killed, raced or starved of disk, and that writing text back changes nothing.

Usage: check_edit.py BINARY
"""

import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import inputs

KILLS = 1000
WRITERS, LINES = 8, 50
NOBODY = 65534


class Project:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.root, self.home = binary, folder / "root", folder / "home"
        self.root.mkdir()

    def start(self, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
        environment = {**os.environ, "SECTIO_HOME": str(self.home)}
        command = [self.binary, "--root", str(self.root), *arguments]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, **options)

    def json(self, *arguments: str, **options: Any) -> Any:
        return json.loads(self.start("--json", "--budget", "0", *arguments, **options).communicate()[0])

    def files(self) -> list[str]:
        return sorted(file.name for file in self.root.iterdir())


def append(reference: str, text: str) -> list[str]:
    return ["edit", reference, "--mode", "append", "--text", text]


def killed_edits(project: Project) -> bool:
    """A new file must have a backup that restores the old one, and any command clears what was left."""
    file, chance = project.root / "a.md", random.Random(1)
    file.write_bytes((inputs.node_manual() / "path.md").read_bytes() + b"\n# End\n")
    durations: list[float] = []
    seen: Counter[str] = Counter()
    while seen["killed"] < KILLS:
        if seen["started"] % 50 == 0:
            for _ in range(3):
                start = time.perf_counter()
                project.json(*append("a.md#end", "timed"))
                durations.append(time.perf_counter() - start)
        old, line = file.read_bytes(), f"line {seen['started']}"
        seen["started"] += 1
        edit = project.start(*append("a.md#end", line))
        time.sleep(chance.uniform(0, statistics.median(durations[-9:])))
        edit.kill()
        edit.communicate()
        if edit.returncode >= 0:
            continue
        seen["killed"] += 1
        seen["mid-write"] += project.files() != ["a.md"]
        if file.read_bytes() == old:
            seen["old"] += 1
            project.json("read", "a.md:1-1")
        elif file.read_bytes() == old + f"\n{line}\n".encode():
            seen["new"] += 1
            project.json("undo", "a.md")
            seen["no backup"] += file.read_bytes() != old
        seen["litter"] += project.files() != ["a.md"]
    torn = KILLS - seen["old"] - seen["new"]
    print(
        f"{KILLS} killed edits: {seen['old']} wholly old, {seen['new']} wholly new, {torn} torn, "
        f"{seen['no backup']} without a backup; {seen['mid-write']} left a temporary file, "
        f"{seen['litter']} after the next run"
    )
    return torn == seen["no backup"] == seen["litter"] == 0 and min(seen["new"], seen["mid-write"]) > 0


def parallel_appends(project: Project) -> bool:
    (project.root / "a.log").touch()
    wanted = [[f"writer {writer} line {line}" for line in range(LINES)] for writer in range(WRITERS)]
    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(lambda lines: [project.json(*append("a.log", line)) for line in lines], wanted))
    found = (project.root / "a.log").read_text().splitlines()
    backups = len(project.json("undo", "a.log", "--list")["backups"])
    print(
        f"{WRITERS} processes appending {LINES} lines each: {len(set(found))} lines kept, {backups} backups"
    )
    return sorted(found) == sorted(line for lines in wanted for line in lines) and backups == len(found)


def refused(project: Project, case: str, cause: str, **options: Any) -> bool:
    file = project.root / "a.md"
    old, files = file.read_bytes(), project.files()
    error = project.json(*append("a.md", "x" * 9000), **options).get("error", {})
    is_intact = (file.read_bytes(), project.files()) == (old, files)
    print(f"{case}: {'intact' if is_intact else 'DAMAGED'}; {error.get('message')}")
    return is_intact and cause in error.get("message", "")


def failing_writes(project: Project) -> bool:
    """A limit on file size fails a write part of the way, as a full disk does, and needs no privileges."""
    (project.root / "a.md").write_text("# A\n")
    project.json(*append("a.md", "first"))

    def limit(size: int) -> dict[str, Any]:
        return {
            "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
            "restore_signals": False,
        }

    results = [
        refused(project, "no room for the file", "cannot write a.md", **limit(4096)),
        refused(project, "no room for the backup", "cannot use memory", **limit(10_000)),
    ]
    user: dict[str, Any] = {}
    if os.geteuid() == 0:
        project.binary = shutil.copy(project.binary, str(project.root.parent / "sectio"))
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", project.root.parent], check=True)
        user = {"user": NOBODY, "group": NOBODY}
    project.root.chmod(0o555)
    results.append(refused(project, "unwritable folder", "Permission denied", **user))
    project.root.chmod(0o755)
    project.json("undo", "a.md", **user)
    return all(results) and (project.root / "a.md").read_text() == "# A\n"


def written_back(project: Project) -> bool:
    """Every section goes back as `read` gave it, in each replacing mode, over MCP."""
    manual = inputs.node_manual()
    shutil.copytree(manual, project.root, dirs_exist_ok=True)
    server = project.start("serve", stdin=subprocess.PIPE)

    def request(method: str, **params: Any) -> Any:
        assert server.stdin and server.stdout
        server.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
        )
        server.stdin.flush()
        return json.loads(server.stdout.readline())["result"]

    request(
        "initialize",
        protocolVersion="2025-11-25",
        capabilities={},
        clientInfo={"name": "check", "version": "0"},
    )
    sections = edits = 0
    faults = []
    for name in project.files():
        refs = [section["ref"] for section in project.json("outline", name)["sections"]]
        sections += len(refs)
        for mode, flags in [("replace_all", []), ("replace_subtree", []), ("replace_body", ["--own"])]:
            for part in project.json("read", *flags, *refs)["parts"]:
                # A shell's `$(…)` drops the final line ends.
                text = part["text"].rstrip("\n") if edits % 2 else part["text"]
                arguments = {"ref": part["ref"], "mode": mode, "text": text, "hash": part["hash"]}
                reply = request("tools/call", name="edit", arguments=arguments)["content"][0]["text"]
                edits += 1
                if not reply.startswith("no change"):
                    faults.append(f"{mode} {part['ref']}: {reply[:200]}")
    server.communicate()
    changed = sum(
        (project.root / name).read_bytes() != (manual / name).read_bytes() for name in project.files()
    )
    print(f"Node.js manual: {sections} sections written back in {edits} edits, {changed} files changed")
    print(*faults[:5], sep="\n", end="\n" * bool(faults))
    return edits == 3 * sections > 0 and not faults and not changed


def main() -> int:
    checks: list[Callable[[Project], bool]] = [written_back, parallel_appends, failing_writes, killed_edits]
    failed = []
    for check in checks:
        with tempfile.TemporaryDirectory() as folder:
            if not check(Project(str(Path(sys.argv[1]).resolve()), Path(folder))):
                failed.append(check.__name__)
    if failed:
        print("failed:", *failed)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
