#!/usr/bin/env python3
"""Sets up one run of the agent trial in the folder RUN, and writes the agent's brief there."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from workspaces import kind_of, prepare
from wrapper import Json, ask_server

HERE = Path(__file__).resolve().parent
SHELL_TOOL = (
    "`shell`: its argument is a bash command, which runs in the workspace. "
    "Use `rg`, `sed`, `cat`, `git`, `python3` and the like, with any flags and pipes."
)


def describe_sectio(binary: str, root: Path, state: Path) -> tuple[list[str], str]:
    """The tools' names, and all that a client would tell its model about them."""
    greeting, listed = ask_server(binary, root, state, "tools/list", {})
    lines = [
        "The MCP server `sectio` has these tools. Their argument is a JSON object.",
        f"The server's instructions: {greeting['instructions']}",
    ]
    for tool in listed["tools"]:
        lines.append(f"`{tool['name']}`: {tool['description']}\n{json.dumps(tool['inputSchema'])}")
    return [tool["name"] for tool in listed["tools"]], "\n\n".join(lines)


def setup_instructions(binary: str) -> str:
    """The block that `sectio setup` puts in a project's AGENTS.md."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder) / "project"
        project.mkdir()
        environment = {"PATH": os.environ["PATH"], "HOME": folder}
        subprocess.run([binary, "setup", "codex"], cwd=project, env=environment, check=True, capture_output=True)
        return (project / "AGENTS.md").read_text()


def describe_workspace(root: Path) -> str:
    """What an agent that was started there would know: its language and its top level."""
    listed = subprocess.run(["rg", "--files"], cwd=root, check=True, capture_output=True, text=True).stdout
    extensions = Counter("".join(Path(file).suffixes[-2:]) for file in listed.splitlines())
    common = " and ".join(extension for extension, _ in extensions.most_common(2))
    folders = sorted(f"{entry.name}/" for entry in root.iterdir() if entry.is_dir() and entry.name[0] != ".")
    return f"mostly {common} files; folders at the top: {' '.join(folders) or 'none'}"


def describe_task(task: Json) -> str:
    return f"## {task['id']} ({kind_of(task)}, in {task['workspace']})\n\n{task['task']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("--arm", choices=["shell", "sectio", "both"], required=True)
    parser.add_argument("--tasks", type=Path, nargs="+", required=True, metavar="FILE")
    parser.add_argument("--corpora", type=Path, required=True, metavar="DIR", help="holds a folder for each workspace")
    parser.add_argument("--bin", default="sectio", help="the sectio binary, as a full path or a name on PATH")
    args = parser.parse_args()

    tasks: list[Json] = [json.loads(line) for file in args.tasks for line in file.read_text().splitlines()]
    for task in tasks:
        corpus = args.corpora / task["workspace"]
        if not corpus.is_dir():
            sys.exit(f"{corpus} is missing; README.md tells how to fetch it")
    run = args.run.resolve()
    run.mkdir(parents=True)
    roots = {task["id"]: prepare(task, args.corpora, run / "workspaces") for task in tasks}
    state = args.corpora.resolve() / "state"

    tools: list[str] = []
    descriptions: list[str] = []
    if args.arm != "sectio":
        tools.append("shell")
        descriptions.append(SHELL_TOOL)
    if args.arm != "shell":
        for root in set(roots.values()):
            environment = {**os.environ, "SECTIO_HOME": str(state)}
            subprocess.run([args.bin, "index", "--root", root], env=environment, check=True, capture_output=True)
        names, description = describe_sectio(args.bin, roots[tasks[0]["id"]], state)
        tools += names
        descriptions.append(description)
    if args.arm == "both":
        descriptions.append(f"Each workspace's AGENTS.md says:\n\n{setup_instructions(args.bin)}")

    settings = {
        "arm": args.arm,
        "binary": args.bin,
        "state": str(state),
        "tools": tools,
        "roots": {task: str(root) for task, root in roots.items()},
        "task_files": [str(file.resolve()) for file in args.tasks],
    }
    (run / "settings.json").write_text(json.dumps(settings, indent=2))
    wrapper = run / "do"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(HERE / "wrapper.py"), str(run)])} "$@"\n')
    wrapper.chmod(0o755)
    workspaces = sorted({task["workspace"] for task in tasks})
    brief = (
        (HERE / "brief.md")
        .read_text()
        .format(
            wrapper=wrapper,
            tools="\n\n".join(descriptions),
            workspaces="\n".join(f"- {name}: {describe_workspace(args.corpora / name)}" for name in workspaces),
            tasks="\n\n".join(describe_task(task) for task in tasks),
        )
    )
    (run / "brief.md").write_text(brief)
    print(run / "brief.md")


if __name__ == "__main__":
    main()
