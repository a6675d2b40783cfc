"""The workspace of a task: shared where the agent only finds, and a repository of its own otherwise."""

import re
import shutil
import subprocess
from pathlib import Path

from wrapper import Json

GIT = ["git", "-c", "user.name=trial", "-c", "user.email=trial@example.com", "-c", "core.autocrlf=false"]


def kind_of(task: Json) -> str:
    """`find`, `change` or `review`."""
    return str(task.get("kind", "find"))


def git(root: Path, *arguments: str) -> str:
    return subprocess.run([*GIT, *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def splice(root: Path, splices: list[Json]) -> None:
    """Each gives new `text` to the committed bytes of `path` from `start` up to `end`. They are in order."""
    for one in reversed(splices):
        file = root / one["path"]
        old = file.read_bytes()
        file.write_bytes(old[: one["start"]] + one["text"].encode() + old[one["end"] :])


def prepare(task: Json, corpora: Path, copies: Path) -> Path:
    """Returns the task's root. One to review has its change as uncommitted work."""
    corpus = (corpora / str(task["workspace"])).resolve()
    if kind_of(task) == "find":
        return corpus
    root: Path = copies / task["id"]
    shutil.copytree(corpus, root)
    git(root, "init")
    git(root, "add", "--all", "--force")
    git(root, "commit", "--message", "Start")
    splice(root, task.get("uncommitted", []))
    return root


def faults_of_change(task: Json, root: Path) -> list[str]:
    """Each check has a `path`, a regex `pattern` and the `count` of its matches. No other file may change."""
    faults = []
    for check in task["checks"]:
        file = root / check["path"]
        found = len(re.findall(check["pattern"], file.read_text() if file.exists() else "", re.MULTILINE))
        if found != check["count"]:
            faults.append(f"{check['path']} matches /{check['pattern']}/ {found} times, not {check['count']}")
    allowed = {check["path"] for check in task["checks"]}
    for entry in git(root, "status", "--porcelain", "--no-renames", "-z").split("\0"):
        path = entry[len("XY ") :]
        if path and path not in allowed and "__pycache__" not in path:
            faults.append(f"{path} changed")
    return faults
