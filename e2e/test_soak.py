"""Four servers and the command line share a changing workspace while processes are killed at random.

A run is a number of steps, so a slow machine does the same work. Pauses only mix the steps up.
"""

import os
import random
import re
import subprocess
import threading
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import pytest
from project import Project
from rows import PARTIAL, hit_refs, is_best_hit
from stdio_client import Client, ServerGoneError
from waiting import wait_until

SERVERS = 4
# Enough that the servers rely on inotify, while the command line scans.
STILL_FILES = 5100
OWN_FILES = [f"{number}.md" for number in range(12)]
LONGEST_PAUSE_SECONDS = 1.2
BRANCHES = ["larboard", "starboard"]


def signed(word: str) -> str:
    """A line that proves itself whole."""
    return f"harbour {word} {zlib.crc32(word.encode()):08x}"


def tracked_pages(branch: str) -> list[str]:
    return [f"tracked/{name}/page.md" for name in [*"abcdefgh", branch]]


class Soak:
    """What the agents share."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.over = threading.Event()
        self.counts: Counter[str] = Counter()
        # Words that no file holds any more.
        self.gone: set[str] = set()
        # The number of switches so far with the branch, or None during a switch.
        self.checkout: tuple[int, str] | None = (0, BRANCHES[-1])
        for number in range(STILL_FILES):
            project.write(f"still/{number % 50}/{number}.txt", f"ballast {number}\n")
        project.write("ledger.md", "".join(f"# Agent {n}\n\n- opened\n\n" for n in range(SERVERS + 1)))
        self.git("init")
        for branch in BRANCHES:
            self.git("switch", "--orphan", branch)
            for page in tracked_pages(branch):
                project.write(page, f"# Page {Path(page).parent.name}\n\n{signed(branch)}\n")
            self.git("add", "tracked")
            self.git("commit", "-m", branch)

    def git(self, *arguments: str) -> None:
        command = ["git", "-c", "user.name=soak", "-c", "user.email=soak@example.com", *arguments]
        environment = self.project.environment | {"GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(command, cwd=self.project.root, env=environment, check=True, capture_output=True)

    def switch_branches(self) -> None:
        while not self.over.wait(3):
            branch = BRANCHES[self.counts["branch switches"] % 2]
            self.checkout = None
            self.git("switch", branch)
            self.counts["branch switches"] += 1
            self.checkout = (self.counts["branch switches"], branch)


class Agent:
    """Changes a folder of its own, so it knows what sectio must say about it.

    Agent 0 has a server that is never killed, so that its growth shows. The last uses the command line.
    """

    def __init__(self, soak: Soak, number: int) -> None:
        self.soak = soak
        self.project = soak.project
        self.number = number
        self.chance = random.Random(number)
        self.folder = f"agent{number}/first"
        # The word that each of its files holds.
        self.words: dict[str, str] = {}
        self.notes: list[str] = []
        self.edits: list[str] = []
        self.process: subprocess.Popen[Any] | None = None
        self.killed: subprocess.Popen[Any] | None = None
        self.client: Client | None = None
        (self.project.root / self.folder).mkdir(parents=True)
        self.package = f"package{number}"
        function = self.new_word()
        self.project.write(f"{self.package}/callee.py", f"def {function}():\n    return 1\n")
        caller = f"from .callee import {function}\n\n\ndef caller():\n    return {function}()\n"
        self.project.write(f"{self.package}/caller.py", caller)

    def new_word(self) -> str:
        return "".join(self.chance.choices("bcdfghjkmnpqrtvwxz", k=12))

    def kill(self) -> None:
        process = self.process
        if process and process.poll() is None:
            self.killed = process
            process.kill()
            self.soak.counts["kills"] += 1

    def call_server(self, tool: str, arguments: dict[str, Any]) -> str:
        if not self.client:
            self.client = self.project.serve()
            self.process = self.client.process
        try:
            return self.client.call(tool, **arguments)
        except ServerGoneError:
            self.client.process.communicate()
            self.client = None
            raise

    def call_command(self, tool: str, arguments: dict[str, Any]) -> str:
        (_, positional), *named = arguments.items()
        flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in named]
        self.process = self.project.start(tool, positional, *flags, stderr=subprocess.STDOUT)
        if self.chance.random() < 0.15:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(self.chance.uniform(0, 0.08))
            self.kill()
        text, _ = self.process.communicate()
        if self.process.returncode < 0:
            raise ServerGoneError
        assert self.process.returncode in (0, 1), text
        return text

    def call(self, tool: str, **arguments: Any) -> str:
        """The reply without its warnings, once every signed line in it has been checked."""
        gone_before = self.soak.gone.copy()
        send = self.call_server if self.number < SERVERS else self.call_command

        def whole_reply() -> str | None:
            self.soak.counts["calls"] += 1
            text = send(tool, arguments)
            return None if PARTIAL in text else text

        text = wait_until("the index is whole", whole_reply)
        assert not re.search("(?m)^warning: .*not (searched|shown)", text), text
        text = re.sub("(?m)^warning: .*\n", "", text)
        for line, word in re.findall(r"(harbour (\w+).*)", text):
            assert line == signed(word), f"{tool} gave wrong text"
            assert word not in gone_before, f"{tool} gave stale text"
        return text

    def change_a_file(self) -> None:
        """Deletes, renames, rewrites or replaces a file, and sometimes renames the folder too."""
        name = self.chance.choice(OWN_FILES)
        path = self.project.root / self.folder / name
        free_names = set(OWN_FILES) - {name, *self.words}
        old_word = self.words.pop(name, None)
        choice = self.chance.random()
        if old_word and choice < 0.15:
            path.unlink()
        elif old_word and choice < 0.3 and free_names:
            name = min(free_names)
            path.rename(path.with_name(name))
            self.words[name] = old_word
            old_word = None
        else:
            self.words[name] = self.new_word()
            written = path if choice < 0.7 else self.project.folder / f"draft{self.number}"
            written.write_text(f"# Log\n\n{signed(self.words[name])}\n")
            written.rename(path)
        if old_word:
            self.soak.gone.add(old_word)
        if self.chance.random() < 0.1:
            renamed = f"agent{self.number}/{self.new_word()}"
            (self.project.root / self.folder).rename(self.project.root / renamed)
            self.folder = renamed

        if word := self.words.get(name):
            ref = f"{self.folder}/{name}#log"
            assert is_best_hit(self.call("search", query=word), ref)
            assert signed(word) in self.call("read", refs=ref)
        if old_word:
            self.call("search", query=old_word)

    def look_around(self) -> None:
        self.call("search", query="harbour", limit=30)
        self.call("compose", query="harbour log")
        self.call("grep", pattern="harbour")
        checkout = self.soak.checkout
        reply = self.call("search", query=" ".join(BRANCHES), path="tracked", limit=30)
        if checkout and checkout == self.soak.checkout:
            _, branch = checkout
            assert sorted(ref.partition("#")[0] for ref in hit_refs(reply)) == tracked_pages(branch)
            assert set(re.findall(r"harbour (\w+)", reply)) == {branch}

    def note(self) -> None:
        word = self.new_word()
        self.call("note", text=f"noted {word}")
        self.notes.append(word)
        assert word in self.call("search", query=word)

    def edit(self) -> None:
        line = f"- {self.new_word()}"
        self.call("edit", ref=f"ledger.md#agent-{self.number}", mode="append", text=line)
        self.edits.append(line)

    def function_name(self) -> str:
        """Its package's function. An edit comes first, as that rolls back one that was killed."""
        self.edit()
        [name] = re.findall(r"def (\w+)", self.project.read(f"{self.package}/callee.py"))
        assert self.project.read(f"{self.package}/caller.py").count(name) == 2, "a rename was left half done"
        return str(name)

    def rename_function(self) -> None:
        """Renames it in both files at once, asks what depends on the new name, and sometimes undoes it."""
        old_name = self.function_name()
        name = self.new_word()
        self.call("edit", ref=self.package, old=old_name, text=name, all=True, word=True)
        self.soak.counts["renames"] += 1
        assert f"def {name}():" in self.call("read", refs=name)
        assert "caller.py" in self.call("related", ref=f"{self.package}/callee.py#{name}")
        assert name in self.call("changes", base="HEAD", path=self.package)
        assert old_name not in self.call("outline", ref=self.package)
        if self.chance.random() < 0.3:
            self.call("undo", path=f"{self.package}/caller.py")
            assert self.function_name() == old_name

    def step(self) -> None:
        self.soak.over.wait(self.chance.uniform(0, LONGEST_PAUSE_SECONDS))
        actions = [self.change_a_file, self.look_around, self.note, self.edit, self.rename_function]
        [action] = self.chance.choices(actions, [8, 1, 1, 2, 2])
        if 0 < self.number < SERVERS and self.chance.random() < 0.1:
            threading.Timer(self.chance.uniform(0, 0.04), self.kill).start()
        try:
            action()
        except ServerGoneError:
            assert self.killed is self.process, f"a process of agent {self.number} crashed"

    def work(self, steps: int) -> None:
        for _ in range(steps):
            if not self.soak.over.is_set():
                self.step()


def megabytes(folder: Path) -> float:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total / 1e6


def measure(project: Project, server: Client) -> dict[str, float]:
    process = Path(f"/proc/{server.process.pid}")
    # Without the program's own pages, which come in as each tool is first used.
    [heap_kilobytes] = re.findall(r"RssAnon:\s*(\d+)", (process / "status").read_text())
    return {
        "server heap MB": int(heap_kilobytes) / 1e3,
        "file handles": len(os.listdir(process / "fd")),
        "threads": len(os.listdir(process / "task")),
        "index MB": megabytes(project.home / "index"),
        "memory folder MB": megabytes(project.home / "memory"),
    }


def assert_no_growth(samples: list[dict[str, float]]) -> None:
    """Compares the last third of the run with the first, by their medians."""
    allowed = {
        "server heap MB": 12,
        "file handles": 4,
        "threads": 4,
        "index MB": 0.5,
        # The notes and backups, and SQLite's log of 4 MB.
        "memory folder MB": 4 + len(samples) / 220,
    }
    third = len(samples) // 3
    for name, growth in allowed.items():
        first = median(sample[name] for sample in samples[:third])
        last = median(sample[name] for sample in samples[-third:])
        print(f"{name}: {first:.1f} at first, {last:.1f} at last")
        assert last <= first + growth, name


def assert_nothing_is_lost(agent: Agent, witness: Agent) -> None:
    section = agent.project.read("ledger.md").split("# Agent")[agent.number + 1]
    for line in agent.edits:
        assert section.count(line) == 1
    notes = witness.call("grep", pattern="^noted", budget=1_000_000)
    for word in agent.notes:
        assert word in notes
    for name, word in agent.words.items():
        assert is_best_hit(witness.call("search", query=word), f"{agent.folder}/{name}")


@pytest.mark.parametrize("steps", [50, pytest.param(900, marks=pytest.mark.slow)])
def test_no_reply_is_stale_nothing_is_lost_and_nothing_grows(project: Project, steps: int) -> None:
    soak = Soak(project)
    witness, *others = [Agent(soak, number) for number in range(SERVERS + 1)]
    assert "watching" in witness.call("status")

    samples = []
    with ThreadPoolExecutor(len(others) + 1) as pool:
        switching = pool.submit(soak.switch_branches)
        jobs = [pool.submit(agent.work, steps) for agent in others]
        try:
            for _ in range(steps):
                witness.step()
                samples.append(measure(project, witness.client))
            for job in jobs:
                job.result()
        finally:
            soak.over.set()
    switching.result()

    for agent in [witness, *others]:
        assert_nothing_is_lost(agent, witness)
        soak.counts.update(notes=len(agent.notes), edits=len(agent.edits))
    print(dict(soak.counts))
    assert_no_growth(samples)
    for kind in ["kills", "notes", "edits", "renames", "branch switches"]:
        assert soak.counts[kind], f"there were no {kind}"
