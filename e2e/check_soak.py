"""Four servers and the command line share a changing workspace while processes are killed at random.

Usage: check_soak.py BINARY [SECONDS]
"""

import faulthandler
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from stdio_client import Client, ServerGoneError

SERVERS = 4
# Enough that the servers rely on inotify, while the command line scans.
STILL_FILES = 5100
OWN_FILES = 12
PAUSE_SECONDS = 0.8
HANG_SECONDS = 300
BRANCHES = ["larboard", "starboard"]


def signed(word: str) -> str:
    """A line that proves itself whole."""
    return f"harbour {word} {zlib.crc32(word.encode()):08x}"


class Soak:
    def __init__(self, binary: str, folder: Path) -> None:
        self.root, self.home = folder / "root", folder / "home"
        self.command = [binary, "--root", str(self.root)]
        self.environment = {**os.environ, "SECTIO_HOME": str(self.home), "GIT_CONFIG_GLOBAL": os.devnull}
        self.over = threading.Event()
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []
        self.gone_since: dict[str, float] = {}
        # The branch with the time of the switch, or None during one.
        self.branch: tuple[str, float] | None = (BRANCHES[-1], 0.0)
        for number in range(STILL_FILES):
            self.write(f"still/{number % 50}/{number}.txt", f"ballast {number}\n")
        self.write("ledger.md", "".join(f"# Agent {n}\n\n- opened\n\n" for n in range(SERVERS + 1)))
        self.git("init")
        for branch in BRANCHES:
            self.git("switch", "--orphan", branch)
            for name in [*"abcdefgh", branch]:
                self.write(f"tracked/{name}/page.md", f"# Page {name}\n\n{signed(branch)}\n")
            self.git("add", "tracked")
            self.git("commit", "-m", branch)

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def git(self, *arguments: str) -> None:
        command = ["git", "-c", "user.name=soak", "-c", "user.email=soak@example.com", *arguments]
        subprocess.run(command, cwd=self.root, env=self.environment, check=True, capture_output=True)

    def expect(self, holds: object, fault: str) -> None:
        if not holds:
            self.faults.append(fault)

    def switch_branches(self) -> None:
        while not self.over.wait(3):
            self.counts["branch switches"] += 1
            self.branch, branch = None, BRANCHES[(self.counts["branch switches"] + 1) % 2]
            self.git("switch", branch)
            self.branch = (branch, time.monotonic())


class Agent:
    """Changes a folder of its own, so it knows what sectio must say about it."""

    def __init__(self, soak: Soak, number: int) -> None:
        self.soak, self.number, self.random = soak, number, random.Random(number)
        self.folder = f"agent{number}/first"
        self.words: dict[str, str] = {}
        self.notes: list[str] = []
        self.edits: list[str] = []
        self.process: subprocess.Popen[bytes] | None = None
        self.killed: subprocess.Popen[bytes] | None = None
        self.client: Client | None = None
        (soak.root / self.folder).mkdir(parents=True)

    def word(self) -> str:
        return "".join(self.random.choices("bcdfghjkmnpqrtvwxz", k=12))

    def kill(self) -> None:
        if (process := self.process) and process.poll() is None:
            self.killed = process
            process.kill()
            self.soak.counts["kills"] += 1

    def call_server(self, tool: str, arguments: dict[str, Any]) -> str:
        if not self.client:
            self.client = Client([*self.soak.command, "serve"], self.soak.environment)
            self.process = self.client.process
        try:
            return self.client.call(tool, **arguments)
        except ServerGoneError:
            self.client.process.communicate()
            self.client = None
            raise

    def call_command(self, tool: str, arguments: dict[str, Any]) -> str:
        first, *flags = arguments.items()
        command = [*self.soak.command, tool, first[1], *(f"--{name}={value}" for name, value in flags)]
        self.process = subprocess.Popen(
            command, env=self.soak.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(self.random.uniform(0, 0.08) if self.random.random() < 0.15 else 60)
        self.kill()
        text = self.process.communicate()[0].decode()
        if self.process.returncode < 0:
            raise ServerGoneError
        return text

    def call(self, tool: str, **arguments: Any) -> str:
        """The reply without its warnings, once every signed line in it has been checked."""
        soak, started = self.soak, time.monotonic()
        text = (self.call_server if self.number < SERVERS else self.call_command)(tool, arguments)
        soak.counts["calls"] += 1
        if "warning: partial" in text:
            soak.counts["partial replies"] += 1
            return self.call(tool, **arguments)
        soak.expect(
            not re.search("^error|not searched|not shown", text, re.MULTILINE), f"{arguments}: {text}"
        )
        text = re.sub("(?m)^warning: .*\n", "", text)
        for line, word in re.findall(r"(harbour (\w+).*)", text):
            soak.expect(line == signed(word), f"{tool} gave wrong text: {line}")
            soak.expect(soak.gone_since.get(word, started) >= started, f"{tool} gave stale text: {line}")
        return text

    def change_a_file(self) -> None:
        soak, name, choice = self.soak, f"{self.random.randrange(OWN_FILES)}.md", self.random.random()
        path, old = soak.root / self.folder / name, self.words.pop(name, None)
        if old and choice < 0.15:
            path.unlink()
        elif old and choice < 0.3 and (free := {f"{n}.md" for n in range(OWN_FILES)} - {name, *self.words}):
            name = min(free)
            path.rename(path.with_name(name))
            self.words[name], old = old, None
        else:
            self.words[name] = self.word()
            written = path if choice < 0.7 else soak.home.with_name(f"draft{self.number}")
            written.write_text(f"# Log\n\n{signed(self.words[name])}\n")
            written.rename(path)
        if old:
            soak.gone_since[old] = time.monotonic()
        if self.random.random() < 0.1:
            before, self.folder = self.folder, f"agent{self.number}/{self.word()}"
            (soak.root / before).rename(soak.root / self.folder)
        if word := self.words.get(name):
            found, ref = self.call("search", query=word), f"{self.folder}/{name}#log"
            soak.expect(found.startswith(ref), f"{ref} was saved with {word} and not found: {found}")
            soak.expect(signed(word) in self.call("read", refs=ref), f"{ref} was not read")
        if old:
            self.call("search", query=old)

    def look_around(self) -> None:
        self.call("search", query="harbour", limit=30)
        self.call("compose", query="harbour log")
        self.call("grep", pattern="harbour")
        branch = self.soak.branch
        found = self.call("search", query=" ".join(BRANCHES), path="tracked", limit=30)
        if branch and branch == self.soak.branch:
            pages = re.findall(r"harbour (\w+)", found)
            self.soak.expect(pages == [branch[0]] * 9, f"on {branch[0]}: {found}")

    def note(self) -> None:
        word = self.word()
        if "saved" in self.call("note", text=f"noted {word}"):
            self.notes.append(word)
            self.soak.expect(word in self.call("search", query=word), f"the note {word} was not found")

    def edit(self) -> None:
        line = f"- {self.word()}"
        reply = self.call("edit", ref=f"ledger.md#agent-{self.number}", mode="append", text=line)
        if re.search(r"^edit \d", reply, re.MULTILINE):
            self.edits.append(line)

    def work(self) -> None:
        steps: list[Callable[[], None]] = [self.change_a_file, self.look_around, self.note, self.edit]
        while not self.soak.over.wait(self.random.uniform(0, 2 * PAUSE_SECONDS)):
            # The first server is never killed, so that its growth shows.
            killer = threading.Timer(self.random.uniform(0, 0.04), self.kill)
            if 0 < self.number < SERVERS and self.random.random() < 0.1:
                killer.start()
            try:
                self.random.choices(steps, [8, 1, 1, 2])[0]()
            except ServerGoneError:
                self.soak.expect(self.killed is self.process, f"a process of agent {self.number} crashed")

    def check_nothing_is_lost(self, notes: str) -> None:
        section = (self.soak.root / "ledger.md").read_text().split("# Agent")[self.number + 1]
        for line in self.edits:
            self.soak.expect(section.count(line) == 1, f"the edit {line} is not there once")
        for word in self.notes:
            self.soak.expect(word in notes, f"the note {word} is lost")
        self.soak.counts.update(notes=len(self.notes), edits=len(self.edits))


def megabytes(folder: Path) -> float:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total / 1e6


def heap_megabytes(process: Path) -> float:
    """Without the program's own pages, which come in as each tool is first used."""
    return int(re.findall(r"RssAnon:\s*(\d+)", (process / "status").read_text())[0]) / 1e3


def check_growth(soak: Soak, server: Client, seconds: float) -> None:
    """Compares the last third of the run with the first, by their medians."""
    process = Path(f"/proc/{server.process.pid}")
    # Each with the growth allowed. Memory's folder holds the notes and backups, and SQLite's log of 4 MB.
    gauges: dict[str, tuple[Callable[[], float], float]] = {
        "server heap MB": (lambda: heap_megabytes(process), 12),
        "file handles": (lambda: len(os.listdir(process / "fd")), 4),
        "threads": (lambda: len(os.listdir(process / "task")), 4),
        "index MB": (lambda: megabytes(soak.home / "index"), 0.5),
        "memory folder MB": (lambda: megabytes(soak.home / "memory"), 4 + seconds / 200),
    }
    samples = []
    for _ in range(45):
        time.sleep(seconds / 45)
        samples.append({name: measure() for name, (measure, _) in gauges.items()})
    for name, (_, allowed) in gauges.items():
        first, last = (sorted(sample[name] for sample in third)[7] for third in (samples[:15], samples[30:]))
        print(f"{name}: {first:.1f} at first, {last:.1f} at last")
        soak.expect(last <= first + allowed, f"{name} grew by more than {allowed}")


def run(soak: Soak, seconds: float) -> None:
    agents = [Agent(soak, number) for number in range(SERVERS + 1)]
    soak.expect("watching" in agents[0].call("status"), "the server does not watch")
    assert agents[0].client
    with ThreadPoolExecutor(len(agents) + 1) as pool:
        jobs = [pool.submit(job) for job in [soak.switch_branches, *(agent.work for agent in agents)]]
        try:
            check_growth(soak, agents[0].client, seconds)
        finally:
            soak.over.set()
    for job in jobs:
        job.result()
    notes = agents[0].call("grep", pattern="^noted", budget=1_000_000)
    for agent in agents:
        agent.check_nothing_is_lost(notes)
        for name, word in agent.words.items():
            found = agents[0].call("search", query=word)
            soak.expect(found.startswith(f"{agent.folder}/{name}"), f"{word} is missing at the end: {found}")
    for agent in agents:
        if agent.client:
            agent.client.process.communicate()
    for kind in ["kills", "notes", "edits", "branch switches"]:
        soak.expect(soak.counts[kind], f"there were no {kind}")


def main() -> None:
    seconds = float(sys.argv[2]) if len(sys.argv) > 2 else 45
    faulthandler.dump_traceback_later(seconds + HANG_SECONDS, exit=True)
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(os.path.abspath(sys.argv[1]), Path(folder))
        run(soak, seconds)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(", ".join(f"{count} {name}" for name, count in sorted(soak.counts.items())))
    print(
        f"{len(soak.faults)} faults in {seconds:.0f} s, with {usage.ru_utime + usage.ru_stime:.0f} s of CPU"
    )
    sys.exit("\n".join(soak.faults[:20]) or None)


if __name__ == "__main__":
    main()
