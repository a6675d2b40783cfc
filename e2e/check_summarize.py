"""Summaries of the Node.js manual: against a recording server, and with a real model under llama.cpp.

Usage: check_summarize.py BINARY [recorded|real]. Tokens are counted with the real model's tokenizer.
"""

import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import inputs
import smol_model
from tokenizers import Tokenizer

LARGE_PAGES = ["fs", "crypto", "buffer", "stream", "events"]
LARGE_TOKENS = 200_000
RECORDED_CONTEXT = 4096
EDITS = 8
SHORT_PAGE = "querystring.md"
REAL_CONTEXT = 512
# Writing is the slow part, and this model rarely stops by itself.
REAL_FLAGS = ["--model-answer-tokens", "32"]
# The size of the chat template around two messages.
TEMPLATE_TOKENS = 16

TOKENIZER = Tokenizer.from_file(str(smol_model.published("tokenizer.json"))).compile()
missed: list[str] = []


def count(text: str) -> int:
    return len(TOKENIZER.encode(text).ids)


def expect(holds: bool, figure: str) -> None:
    print(f"{'ok    ' if holds else 'MISSED'} {figure}", flush=True)
    if not holds:
        missed.append(figure)


def summarize(binary: str, text: str, work: Path, url: str, *flags: str) -> Any:
    (work / "root").mkdir(parents=True, exist_ok=True)
    (work / "root/doc.md").write_text(text)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SECTIO_")}
    environment |= {"SECTIO_HOME": str(work / "home"), "SECTIO_MODEL_URL": url}
    command = [binary, "summarize", "doc.md", "--json", "--root", str(work / "root"), *flags]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False).stdout)


class Recorder(ThreadingHTTPServer):
    """Lists its context as vLLM does, and answers at the length that it is asked for."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.fails_a_third = False
        self.sizes: list[int] = []
        self.answered: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Recorder

    def do_GET(self) -> None:
        listed = {"data": [{"id": "recorder", "max_model_len": RECORDED_CONTEXT}]}
        self.reply(200 if self.path == "/v1/models" else 404, listed)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = [message["content"] for message in request["messages"]]
        self.server.sizes.append(sum(map(count, texts)) + TEMPLATE_TOKENS + request["max_tokens"])
        seed = zlib.crc32(texts[-1].encode())
        if self.server.fails_a_third and seed % 3 == 0:
            self.reply(500, {"error": {"message": "out of memory"}})
            return
        self.server.answered.append(texts[-1])
        words = random.Random(seed).choices(["amber", "basil", "cedar", "dune", "elm"], k=80 + seed % 20)
        self.reply(200, {"choices": [{"message": {"content": " ".join(words)}, "finish_reason": "stop"}]})

    def reply(self, status: int, body: object) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def answered_lines(text: str, prompts: list[str]) -> set[int]:
    """The numbers of the lines that stand, with their neighbours, at the start of an answered prompt."""
    seen: set[int] = set()
    for prompt in prompts:
        piece = prompt.rpartition("\n\n")[0]
        start = text.find(piece)
        if start >= 0:
            first = text.count("\n", 0, start)
            seen.update(range(first, first + piece.count("\n")))
    return seen


def check_recorded(binary: str, work: Path) -> None:
    text = "".join((inputs.node_manual() / f"{page}.md").read_text() for page in LARGE_PAGES)
    lines, server = text.splitlines(keepends=True), Recorder()

    def run(text: str, home: str) -> Any:
        server.sizes, server.answered = [], []
        return summarize(binary, text, work / home, server.url, "--model", "recorder")

    reply = run(text, "whole")
    first = len(server.sizes)
    expect(reply["tokens"] >= LARGE_TOKENS, f"document: {reply['tokens']} o200k_base tokens, {first} calls")
    seen = len(answered_lines(text, server.answered))
    expect(seen == len(lines) and reply["coverage"] == 1, f"lines seen: {seen} of {len(lines)}")
    largest = max(server.sizes)
    expect(largest <= RECORDED_CONTEXT, f"largest request with its answer: {largest} of {RECORDED_CONTEXT}")
    is_same = run(text, "whole")["summary"] == reply["summary"]
    expect(is_same and not server.sizes, f"second run: {len(server.sizes)} calls")

    calls = []
    for number in random.Random(7).sample([n for n, line in enumerate(lines) if line.strip()], EDITS):
        edited = [
            *lines[:number],
            lines[number].rstrip() + " This was changed later.\n",
            *lines[number + 1 :],
        ]
        calls.append(len(server.sizes) if run("".join(edited), "whole")["coverage"] == 1 else first)
    figure = f"median {statistics.median(calls):g} calls, worst {max(calls)} ({max(calls) / first:.1%})"
    expect(min(calls) > 0 and max(calls) <= 0.05 * first, f"after each of {EDITS} one-line edits: {figure}")

    server.fails_a_third = True
    reply = run(text, "failing")
    answered = answered_lines(text, server.answered)
    share = count("".join(lines[number] for number in sorted(answered))) / count(text)
    failed = f"{len(server.sizes) - len(server.answered)} of {len(server.sizes)} requests failing"
    # The two tokenizers weigh the same lines a little differently.
    expect(
        abs(reply["coverage"] - share) < 0.005,
        f"{failed}: coverage {reply['coverage']}, answered {share:.4f}",
    )
    refs = [dropped["ref"] for dropped in reply["dropped_sections"]]
    command = [binary, "read", *refs, "--json", "--budget", "0", "--root", str(work / "failing/root")]
    environment = os.environ | {"SECTIO_HOME": str(work / "failing/home")}
    parts = json.loads(subprocess.check_output(command, env=environment))["parts"]
    named = {number for part in parts for number in range(part["start_line"] - 1, part["end_line"])}
    wrong = sum(
        (number in named) == (number in answered) for number, line in enumerate(lines) if line.strip()
    )
    expect(wrong == 0, f"lines that dropped_sections gets wrong: {wrong}")
    server.shutdown()


@contextmanager
def llama_server(log: Path) -> Iterator[str]:
    program, model = inputs.conda("llama.cpp=9222=cpu*") / "llama-server", smol_model.weights()
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    # A second thread only waits for the first wherever the cores are shared.
    command = f"--host 127.0.0.1 --port {port} -c {REAL_CONTEXT} -np 1 -t 1 --offline".split()
    with (
        log.open("w") as output,
        subprocess.Popen([program, "-m", model, *command], stdout=output, stderr=output) as server,
    ):
        try:
            url = f"http://127.0.0.1:{port}"
            while not is_ready(url):
                if server.poll() is not None:
                    sys.exit(f"llama-server stopped:\n{log.read_text()}")
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def is_ready(url: str) -> bool:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/health", timeout=5):
            return True
    except OSError:
        return False


def check_real(binary: str, work: Path) -> None:
    text, log = (inputs.node_manual() / SHORT_PAGE).read_text(), work / "llama.log"
    expect(count(text) >= 3 * REAL_CONTEXT, f"{SHORT_PAGE}: {count(text)} tokens, context {REAL_CONTEXT}")
    cpu_before = os.times().children_user
    with llama_server(log) as url:
        started = time.monotonic()
        reply = summarize(binary, text, work / "real", url, *REAL_FLAGS)
        print(json.dumps(reply, indent=2))
        figure = f"coverage {reply['coverage']} in {reply['calls']} calls, {time.monotonic() - started:.0f} s"
        expect(reply["method"] == "model" and reply["coverage"] == 1 and reply["calls"] > 3, figure)
        is_merged = not any("not merged" in warning for warning in reply["warnings"])
        expect(is_merged and bool(reply["summary"]), "the answers are merged into one summary")
        again = summarize(binary, text, work / "real", url, *REAL_FLAGS)
        expect(
            again["summary"] == reply["summary"] and again["calls"] == 0,
            f"second run: {again['calls']} calls",
        )
    print(f"CPU time: {os.times().children_user - cpu_before:.0f} s")
    overflows = log.read_text().count("exceeds the available context")
    expect(overflows == 0, f"requests that overflowed: {overflows}")


def main() -> None:
    checks = {"recorded": check_recorded, "real": check_real}
    with tempfile.TemporaryDirectory() as work:
        for name in sys.argv[2:] or checks:
            checks[name](str(Path(sys.argv[1]).resolve()), Path(work))
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
