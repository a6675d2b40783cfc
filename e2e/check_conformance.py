"""Runs the official MCP conformance suite against `sectio serve --http`.

It runs every scenario that applies to a server with tools only. The others call the suite's own fixture
tools, or need resources, prompts, logging, completions or tasks.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import inputs
from serving import http_server

VERSION = "0.2.0-alpha.12"
SCENARIOS = {
    "2025-06-18": ["server-initialize", "server-session-lifecycle", "ping", "tools-list"],
    "2025-11-25": [
        "server-initialize",
        "server-session-lifecycle",
        "ping",
        "tools-list",
        "server-sse-multiple-streams",
        "dns-rebinding-protection",
    ],
    "2026-07-28": [
        "server-stateless",
        "tools-list",
        "server-sse-multiple-streams",
        "dns-rebinding-protection",
        "http-header-validation",
        "caching",
    ],
}
# Single checks within those scenarios that do not apply, with what each needs.
NOT_APPLICABLE = {
    "sep-2575-server-rejects-undeclared-capability": "a fixture tool",
    "sep-2575-missing-capability-http-400": "a fixture tool",
    "sep-2575-http-server-no-independent-requests-on-stream": "a fixture tool",
    "sep-2575-server-no-log-without-loglevel": "a fixture tool",
    "sep-2549-prompts-list-caching-hints": "prompts",
    "sep-2549-resources-list-caching-hints": "resources",
    "sep-2549-resources-templates-list-caching-hints": "resources",
}


def install() -> list[str]:
    """The command that runs the suite."""
    suite = inputs.npm(f"@modelcontextprotocol/conformance@{VERSION}") / "conformance"
    return [str(inputs.conda("nodejs=22") / "node"), str(suite)]


def checks_of(suite: list[str], url: str, revision: str, scenario: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as results:
        flags = ["--url", url, "--scenario", scenario, "--spec-version", revision, "--output-dir", results]
        run = subprocess.run([*suite, "server", *flags], capture_output=True, text=True, check=False)
        checks = [
            check for file in Path(results).rglob("checks.json") for check in json.loads(file.read_text())
        ]
    assert checks, f"{scenario} checked nothing:\n{run.stdout}{run.stderr}"
    return checks


def main(binary: str) -> int:
    suite, totals = install(), Counter[str]()
    with tempfile.TemporaryDirectory() as work:
        root = Path(work, "root")
        root.mkdir()
        with http_server(binary, root, Path(work, "home")) as url:
            for revision, scenarios in SCENARIOS.items():
                for scenario in scenarios:
                    counts = Counter[str]()
                    for check in checks_of(suite, url, revision, scenario):
                        status = check["status"].lower()
                        if status in ("failure", "warning") and check["id"] in NOT_APPLICABLE:
                            status = f"needs {NOT_APPLICABLE[check['id']]}"
                        elif status in ("failure", "warning"):
                            print(f"  {status}: {check['id']}: {check.get('errorMessage', check)}")
                        counts[status] += 1
                    print(f"{revision} {scenario}: {dict(counts)}")
                    totals += counts
    print(f"in all: {dict(totals)}")
    return 1 if totals["failure"] or totals["warning"] else 0


if __name__ == "__main__":
    sys.exit(main(os.path.abspath(sys.argv[1])))
