"""Memory under kills, secrets and endless output.

Usage: check_memory.py BINARY
"""

import gzip
import json
import os
import random
import ssl
import string
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

WRITERS = 8
ROUNDS = 40
MAX_RUN_MEGABYTES = 200


class Project:
    """A scratch workspace with its own state folder."""

    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.root, self.home = binary, folder / "root", folder / "home"
        self.root.mkdir(parents=True)
        (self.root / "guide.md").write_text("# Guide\n\n## Install\n\nRun the installer.\n")
        inherited = os.environ.items()
        self.environment = {
            name: value
            for name, value in inherited
            if not name.startswith("SECTIO_") and not name.lower().endswith("_proxy")
        } | {"SECTIO_HOME": str(self.home), "SECTIO_ALLOW_PRIVATE": "1"}

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [self.binary, *arguments],
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments: str) -> str:
        process = self.start(*arguments)
        output, complaints = process.communicate()
        if process.returncode != 0:
            sys.exit(f"sectio {arguments[0]} failed: {complaints}{output}")
        return output


def check_kills(project: Project) -> bool:
    """Each writer saves and searches in turn, and a third of its processes are killed at a random moment."""
    acknowledged: dict[str, str] = {}
    complaints: list[str] = []
    kills: list[int] = []

    def work(writer: int) -> None:
        dice, lifetime, saved = random.Random(writer), 0.05, "installer"
        for number in range(ROUNDS):
            word = f"marker{writer}x{number}"
            for command in ("note", "search"):
                arguments = [word, "--ref", "guide.md#install"] if command == "note" else [saved]
                began, process = time.monotonic(), project.start("--json", command, *arguments)
                if dice.random() < 1 / 3:
                    time.sleep(dice.uniform(0, lifetime))
                    process.kill()
                output, errors = process.communicate()
                if process.returncode == -9:
                    kills.append(writer)
                else:
                    lifetime = time.monotonic() - began
                if not output.endswith("\n") and process.returncode == -9:
                    continue
                reply = json.loads(output or "{}")
                if errors or "error" in reply or reply.get("warnings") != []:
                    complaints.append(errors + output)
                elif command == "note":
                    acknowledged[reply["ref"]] = saved = word
                elif not any(saved in hit["snippet"] for hit in reply["hits"]):
                    complaints.append(f"a search missed {saved}, which was saved before it")

    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(work, range(WRITERS)))
    lines = map(json.loads, project.run("memory", "export").splitlines())
    stored = {line["ref"]: line["text"] for line in lines if line["type"] == "document"}
    lost = [name for name, word in acknowledged.items() if stored.get(name) != word + "\n"]
    print(
        f"{WRITERS} writers, {len(kills)} processes killed: {len(acknowledged)} notes acknowledged, "
        f"{len(lost)} lost, {len(complaints)} errors or warnings"
    )
    for complaint in complaints[:5]:
        print(f"  {complaint.strip()}")
    return bool(kills and acknowledged) and not lost and not complaints


def plant(dice: random.Random) -> list[tuple[str, str]]:
    """Made-up secrets: the text that holds each, and the part of it that must not be stored."""
    letters, capitals = string.ascii_letters + string.digits, string.ascii_uppercase + "234567"
    hexadecimal, key = "0123456789abcdef", "PRIVATE KEY-----"
    kinds = [
        ("ghp_§", letters, 36),
        ("github_pat_11§", letters, 80),
        ("glpat-§", letters, 20),
        ("AKIA§", capitals, 16),
        ("aws_secret_access_key = §", letters + "/+", 40),
        ("AIza§", letters, 35),
        ("ya29.§", letters, 60),
        ("sk-§", letters, 48),
        ("sk-proj-§", letters, 80),
        ("sk-ant-api03-§", letters, 90),
        ("xoxb-1234567890-§", letters, 24),
        ("sk_live_§", letters, 24),
        ("npm_§", letters, 36),
        ("pypi-AgEIcHlwaS5vcmc§", letters, 60),
        ("hf_§", string.ascii_letters, 34),
        ("SG.abcdefghijklmnopqrstuv.§", letters, 43),
        ("SK§", hexadecimal, 32),
        ("dop_v1_§", hexadecimal, 64),
        ("shpat_§", hexadecimal, 32),
        ("123456789:AA§", letters, 33),
        ("hooks.slack.com/services/T0000/B0000/§", letters, 24),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.§", letters, 43),
        (f"-----BEGIN OPENSSH {key}\n§\n-----END OPENSSH {key}", letters, 64),
        ("postgres://app:§@db.example/app", letters, 12),
        ("DB_PASSWORD=§", string.ascii_lowercase, 12),
        ('{"client_secret": "§"}', letters, 24),
        ("AccountName=a;AccountKey=§==;Suffix=b", letters, 86),
        ("Authorization: Bearer §", letters, 24),
        ("Authorization: Basic §", letters, 24),
        ("Cookie: session=§", hexadecimal, 32),
    ]
    values = ["".join(dice.choices(alphabet, k=length)) for _, alphabet, length in kinds]
    return [(kind[0].replace("§", value), value) for kind, value in zip(kinds, values, strict=True)]


@contextmanager
def https_site(project: Project, page: str) -> Iterator[str]:
    """Serves one page, compressed, under a certificate that only `project` trusts."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = gzip.compress(page.encode())
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    key, certificate = project.root.parent / "key.pem", project.root.parent / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    files = ["-keyout", str(key), "-out", str(certificate)]
    subprocess.run([*request.split(), *extensions.split(), *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"https://127.0.0.1:{server.server_port}"
        if "certificate" not in project.start("fetch", address).communicate()[1].lower():
            sys.exit("an untrusted certificate was not refused")
        project.environment["SSL_CERT_FILE"] = str(certificate)
        yield address
        server.shutdown()


def check_secrets(project: Project) -> bool:
    dice = random.Random(1)
    planted = {place: plant(dice) for place in ("note", "edit", "command", "output", "page", "url")}
    commit, uuid = "3dfa386a9bda5d7faa4c5dc346ca2f8e2c54ba3c", "123e4567-e89b-12d3-a456-426614174000"

    def text(place: str) -> str:
        return "".join(f"{line}\n" for line, _ in planted[place]) + f"{place}mark {commit} {uuid}\n"

    note = json.loads(project.run("--json", "note", text("note")))["ref"]
    project.run(
        "edit", note, "--mode", "replace_text", "--old", "notemark", "--text", text("edit") + "notemark"
    )
    project.run("run", "--", "true", text("command"))
    (project.root.parent / "output").write_text(text("output").replace("\n", "\x1b[0m\r\n\x1b[32m"))
    project.run("run", "cat ../output")
    planted["url"] = [(line, value) for line, value in planted["url"] if not set(line) & set(" \n")]
    with https_site(
        project, "<h1>Keys</h1><pre>" + text("page").replace('"', "&quot;") + "</pre>"
    ) as address:
        query = "&".join(f"q={quote(line, safe=':/@=;')}" for line, _ in planted["url"])
        project.run("fetch", f"{address}/keys?{query}")
    marks = [f"{place}mark" for place in planted if place != "url"]
    missing = [mark for mark in marks if mark not in project.run("search", mark)]
    export = project.run("memory", "export")
    state = b"".join(file.read_bytes() for file in project.home.rglob("*") if file.is_file()).lower()
    leaks = [
        f"{place}: {line[:20]}"
        for place, secrets in planted.items()
        for line, value in secrets
        if any(half.lower().encode() in state or half in export for half in (value[:12], value[-12:]))
    ]
    count = sum(map(len, planted.values()))
    print(
        f"{len(planted['note'])} kinds of secret, {count} planted: {len(leaks)} in the state folder", *leaks
    )
    spared = export.count(commit) == export.count(uuid) == len(marks)
    if missing or not spared:
        print(f"  not found by search: {missing}; hashes and UUIDs kept: {spared}")
    return not leaks and not missing and spared


def check_endless_output(project: Project) -> bool:
    half = "head -c 500000000"
    commands = {
        "log lines": f"y() {{ yes 'test tides::case ... ok' | {half}; }}; y; echo; echo 'FATAL: the one'; y",
        "one line": f"y() {{ {half} /dev/zero | tr '\\0' x; }}; y; y",
    }
    passed = True
    for name, command in commands.items():
        began, process = time.monotonic(), project.start("--json", "run", command)
        assert process.stdout is not None
        reply = json.loads(process.stdout.read())
        megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / 1000
        print(f"run printing 1 GB, {name}: {megabytes:.0f} MB at most, {time.monotonic() - began:.1f} s")
        failures = [line["text"] for line in reply["failures"]]
        passed &= megabytes < MAX_RUN_MEGABYTES and reply["status"] == 0 and reply["dropped_bytes"] > 9e8
        passed &= failures == (["FATAL: the one"] if name == "log lines" else [])
    return passed


def main() -> int:
    binary = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        checks = [check_kills, check_secrets, check_endless_output]
        passed = [check(Project(binary, Path(scratch) / check.__name__)) for check in checks]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
