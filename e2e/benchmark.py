"""Runs sectio beside its peers and prints medians and ratios. Linux only; it needs apt, cargo and ripgrep.

Usage: benchmark.py [--binary PATH] [manuals] [scaling] [hostile] [pdf] [vectors] [linux] [view]

`view` runs only when named, since it needs Chromium and the packages of requirements.txt.
"""

import argparse
import json
import os
import random
import re
import resource
import shutil
import subprocess
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path
from statistics import median, quantiles

import inputs
import loopback
import samples
from project import Project, clean_environment
from rows import PARTIAL, is_best_hit
from stdio_client import Client
from waiting import cpu_seconds

CHECKOUT = Path(__file__).resolve().parent.parent
OUTLINED_BYTES = 750_000
IDLE_SECONDS = 5
MAPPED_FILES = 50_000
SAMPLED_FUNCTIONS = 300
COMMON_WORDS = 100
SCALING_RUNS = 5
EMBEDDED_PASSAGES = 100_000

# Seconds and peak megabytes.
Cost = tuple[float, float]
# A row's name, the root, and the arguments.
Command = tuple[str, Path, list[str]]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def side_by_side(ours: Callable[[], float], theirs: Callable[[], float], runs: int) -> tuple[float, float]:
    pairs = [(ours(), theirs()) for _ in range(runs)]
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


def typical(runs: list[Cost]) -> Cost:
    """The median time and the highest peak."""
    return median(seconds for seconds, _ in runs), max(megabytes for _, megabytes in runs)


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 10 else f"{seconds * 1000:.{int(seconds < 0.1)}f} ms"


def row(measure: str, ours: str, peer: str = "", ratio: str = "") -> None:
    print(f"| {measure} | {ours} | {peer} | {ratio} |", flush=True)


def speedup_row(measure: str, ours: float, theirs: float) -> None:
    row(measure, duration(ours), duration(theirs), f"{theirs / ours:.1f}x faster")


def time_ratio_row(measure: str, ours: float, theirs: float) -> None:
    row(measure, duration(ours), duration(theirs), f"{ours / theirs:.2f}x its time")


def amount_row(measure: str, value: float, unit: str) -> None:
    row(measure, f"{value:.0f} {unit}")


def growth_row(measure: str, once: Cost, ten_times: Cost) -> None:
    large, small = (f"{duration(seconds)}, {megabytes:.0f} MB" for seconds, megabytes in (ten_times, once))
    in_time = ten_times[0] / once[0]
    in_memory = ten_times[1] / once[1]
    ratio = f"{in_time:.1f}x, {in_memory:.1f}x"
    row(f"{measure} on ten times the input, beside once", large, small, ratio)


def children_cpu_seconds(work: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measured(command: list[str], **options: object) -> Cost:
    """A command's seconds and peak megabytes. Its output goes to a pipe, as ripgrep cheats on /dev/null."""
    with tempfile.NamedTemporaryFile("r") as report:
        launch = partial(subprocess.run, ["/usr/bin/time", "-f", "%M", "-o", report.name, *command], check=True)
        seconds = timed(partial(launch, stdin=subprocess.DEVNULL, capture_output=True, **options))
        return seconds, int(report.read()) * 1024 / 1e6


def questions(pages: list[Path], pattern: str, count: int) -> list[str]:
    """Queries of one to eight words, drawn from the corpus's own prose."""
    chance = random.Random(1)
    lines = [line for page in pages for line in re.findall(pattern, page.read_text(errors="replace"), re.MULTILINE)]
    return [" ".join(line.split()[: chance.randint(1, 8)]) for line in chance.sample(lines, count)]


def common_word_queries(pages: list[Path], count: int) -> list[str]:
    """Queries of two or three of the corpus's commonest words of five letters or more."""
    words = Counter(word for page in pages for word in re.findall(r"\b[a-z]{5,}\b", page.read_text()))
    commonest = [word for word, _ in words.most_common(COMMON_WORDS)]
    chance = random.Random(1)
    return [" ".join(chance.sample(commonest, chance.randint(2, 3))) for _ in range(count)]


def function_names(root: Path, count: int) -> list[str]:
    """Names of C functions, drawn evenly from the definitions whose signature is one line."""
    signature = r"^\w[\w ]* \**([a-z_][a-z_0-9]*)\(.*\)\n\{$"
    command = ["rg", "--multiline", "--only-matching", "--no-filename", "--glob=*.c", "--replace=$1", signature, "."]
    names = subprocess.check_output(command, cwd=root, text=True, errors="replace")
    return random.Random(1).sample(sorted(names.split()), count)


def functions(root: Path, count: int) -> list[str]:
    """Refs of C functions drawn evenly from all of them. In Linux, a function's brace has a line to itself."""
    braces = subprocess.check_output(["rg", "--line-number", "--glob", "*.[ch]", r"^\{$", "."], cwd=root, text=True)
    lines = random.Random(1).sample(sorted(braces.splitlines()), count)
    return [line.removeprefix("./").removesuffix(":{") for line in lines]


def complete_related(client: Client, ref: str) -> None:
    text = client.call("related", ref=ref)
    assert "stopped early" not in text and PARTIAL not in text, text


class InstantEmbeddings(loopback.QuietHandler):
    """Answers at once with arbitrary vectors of MiniLM's size, so that only sectio's own time is left."""

    VECTORS = tuple(json.dumps(random.Random(seed).choices(range(-99, 99), k=384)) for seed in range(1000))

    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        vectors = (self.VECTORS[zlib.crc32(text.encode()) % len(self.VECTORS)] for text in texts)
        items = ",".join(f'{{"index":{index},"embedding":{vector}}}' for index, vector in enumerate(vectors))
        body = f'{{"data":[{items}]}}'.encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Bench:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary = str(binary)
        self.scratch = scratch
        self.examples = binary.parent / "examples"
        self.home = scratch / "home"
        self.environment = clean_environment(self.home) | {"FASTMCP_CHECK_FOR_UPDATES": "off"}

    def forget(self) -> None:
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir()

    def server(self, root: Path) -> Client:
        return Client([self.binary, "serve", "--root", str(root)], self.environment)

    def peer(self, root: Path) -> Client:
        database = self.home / f"{root.name}.sqlite3"
        return Client([inputs.chapter_mcp(), "--root", str(root), "--db", str(database)], self.environment)

    def cli(self, root: Path, *arguments: str) -> Cost:
        return measured([self.binary, "--root", str(root), *arguments], env=self.environment)

    def first_answer(self, start: Callable[[Path], Client], root: Path, prepare: Callable[[], None]) -> float:
        prepare()
        started = time.perf_counter()
        with start(root) as client:
            client.call_when_indexed("search", query="read a file line by line")
            return time.perf_counter() - started

    def idle(self, name: str, client: Client) -> None:
        before = cpu_seconds(client.process.pid)
        time.sleep(IDLE_SECONDS)
        amount_row(
            f"Idle server, CPU in {IDLE_SECONDS} s, {name}", (cpu_seconds(client.process.pid) - before) * 1000, "ms"
        )
        amount_row(f"Idle server, memory, {name}", client.resident_megabytes(), "MB")

    def manuals(self) -> None:
        node = inputs.node_manual()
        for name, root in [("Node.js manual", node), ("Python library", inputs.python_library())]:
            ours, theirs = (partial(self.first_answer, start, root) for start in (self.server, self.peer))
            cold = side_by_side(partial(ours, self.forget), partial(theirs, self.forget), 5)
            speedup_row(f"Start to first answer, no index, {name}", *cold)
            self.cli(root, "index")
            warm = side_by_side(partial(ours, lambda: None), partial(theirs, lambda: None), 5)
            speedup_row(f"Start to first answer, index present, {name}", *warm)

        self.forget()
        pages = sorted(node.iterdir())
        query_sets = {
            "phrases": questions(pages, r"^[A-Z][a-z]+(?: [a-z]+){7}", 300),
            "common words": common_word_queries(pages, 300),
        }
        with self.server(node) as client, self.peer(node) as peer:
            for name, queries in query_sets.items():
                medians = [
                    median(timed(partial(one.call, "search", query=query)) for query in queries)
                    for one in (client, peer)
                ]
                speedup_row(f"Search in a running server, Node.js manual, {name}", medians[0], medians[1])
            self.idle("Node.js manual", client)

        joined = self.scratch / "joined" / "all.md"
        joined.parent.mkdir()
        text = "".join(page.read_text() for page in sorted(node.iterdir()))[:OUTLINED_BYTES]
        with self.server(joined.parent) as client:

            def outline(version: int) -> float:
                joined.write_text(f"{text}\n{version}\n")
                return timed(partial(client.call, "outline", ref=joined.name))

            ours_seconds = median(map(outline, range(51)))
        bare = float(subprocess.check_output([self.examples / "markdown_pass", joined]))
        time_ratio_row("`outline` of 750 kB of Markdown, just changed", ours_seconds, bare)

    def linux(self) -> None:
        root = inputs.linux_source()
        self.forget()
        names = subprocess.check_output(["rg", "--files", "--hidden", root])
        measured(["rg", "-c", "warm the page cache|include", str(root)])
        bare = json.loads(subprocess.check_output([self.examples / "parse_only"], input=names))["seconds"]
        seconds, megabytes = self.cli(root, "index")
        time_ratio_row("Full index, Linux, beside tree-sitter alone", seconds, bare)
        amount_row("Full index, peak memory", megabytes, "MB")
        status = json.loads(
            subprocess.check_output([self.binary, "status", "--json", "--root", root], env=self.environment)
        )
        text_bytes = sum(os.path.getsize(name) for name in names.splitlines())
        amount_row("Index size as a share of the text", status["index_bytes"] * 100 / text_bytes, "%")

        def ripgrep(*arguments: str) -> float:
            return measured(["rg", "--hidden", "-n", *arguments], cwd=root)[0]

        def grep(pattern: str) -> float:
            return self.cli(root, "grep", pattern)[0]

        word = "hrtimer_forward"
        ours, rg = side_by_side(lambda: self.cli(root, "search", word)[0], partial(ripgrep, word), 7)
        time_ratio_row("One-off CLI search, Linux, beside `rg`", ours, rg)
        for pattern in [word, "spin_lock_irqsave", r"\bkvm_\w+_init\("]:
            times_taken = side_by_side(partial(grep, pattern), partial(ripgrep, "-C5", pattern), 9)
            time_ratio_row(f"`grep '{pattern}'`, beside `rg -C5`", *times_taken)

        queries = questions(sorted((root / "kernel").rglob("*.c")), r"^ \* ([A-Z][a-z]+(?: \w+){7})", 300)
        with self.server(root) as client:
            client.call_when_indexed("search", query=word)
            times = [timed(partial(client.call, "search", query=query)) for query in queries]
            speedup_row(
                "Search in a running server, 95th percentile, Linux, beside `rg`", quantiles(times, n=20)[-1], rg
            )
            self.idle("Linux", client)
            reads = [timed(partial(client.call, "read", refs=name)) for name in function_names(root, SAMPLED_FUNCTIONS)]
            row("`read NAME` in a running server, 95th percentile, Linux", duration(quantiles(reads, n=20)[-1]))
            related = [timed(partial(complete_related, client, ref)) for ref in functions(root, SAMPLED_FUNCTIONS)]
            percentile = quantiles(related, n=20)[-1] * 1000
            amount_row("`related` of a random function in a running server, 95th percentile, Linux", percentile, "ms")
            saved = root / "kernel" / "just_saved.c"

            def save_and_find(number: int) -> None:
                saved.write_text(f"int quokka{number}(void) {{ return 0; }}\n")
                assert is_best_hit(client.call("search", query=f"quokka{number}"), f"kernel/{saved.name}")

            try:
                slowest = max(timed(partial(save_and_find, number)) for number in range(10))
            finally:
                saved.unlink()
            amount_row("One file saved, then found, slowest of 10", slowest * 1000, "ms")

    def scaling(self) -> None:
        """Each operation on real input, and on ten copies of it."""
        for commands in (self.commands_on_documents, self.commands_on_code):
            pairs = list(zip(commands(1), commands(10), strict=True))
            runs: defaultdict[tuple[str, int], list[Cost]] = defaultdict(list)
            # The commands run in turn, so that one can undo what another did. The two sizes run
            # side by side, since the machine's speed drifts.
            for _ in range(SCALING_RUNS):
                for pair in pairs:
                    for size, (name, root, arguments) in enumerate(pair):
                        runs[name, size].append(self.cli(root, *arguments))
            for (name, _, _), _ in pairs:
                growth_row(name, typical(runs[name, 0]), typical(runs[name, 1]))

    def commands_on_documents(self, copies: int) -> list[Command]:
        """On the Node.js manual, as a folder and as one file."""
        manual = inputs.node_manual()
        folder = self.scratch / f"folder{copies}"
        for copy in range(copies):
            shutil.copytree(manual, folder / str(copy))
        single = self.scratch / f"single{copies}"
        single.mkdir()
        text = "".join(page.read_text() for page in sorted(manual.iterdir()))
        (single / "all.md").write_text(text * copies + "\n# Last\n")
        return [
            ("`index`", folder, ["index", "--rebuild"]),
            ("`search`", folder, ["search", "close a socket"]),
            ("`compose`", folder, ["compose", "close a socket"]),
            ("`grep`", folder, ["grep", "socket"]),
            ("`related`", folder, ["related", "0/net.md#class-netsocket"]),
            ("`outline`", single, ["outline", "all.md"]),
            ("`read`", single, ["read", "all.md#last"]),
            ("`edit`", single, ["edit", "all.md#last", "--mode", "append", "--text", "More."]),
            ("`edit`, renaming a heading", single, ["edit", "all.md#last", "--mode", "rename", "--text", "End"]),
            ("`undo`", single, ["undo", "all.md"]),
            ("`summarize`", single, ["summarize", "all.md"]),
            ("`run`", single, ["run", "cat all.md"]),
        ]

    def commands_on_code(self, copies: int) -> list[Command]:
        """On Python's asyncio in a repository, with a name changed throughout."""
        root = self.scratch / f"code{copies}"
        for copy in range(copies):
            shutil.copytree(inputs.python_library() / "asyncio", root / f"asyncio{copy}")
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        for arguments in (["init"], ["add", "."], ["commit", "--message", "Start"]):
            measured(["git", *identity, *arguments], cwd=root, env=self.environment)
        self.cli(root, "index")
        rename = ["edit", ".", "--old", "call_soon", "--text", "call_next", "--all", "--word"]
        return [
            ("`read NAME`", root, ["read", "sock_sendfile"]),
            ("`outline` of a folder", root, ["outline"]),
            ("`related`, with callers", root, ["related", "asyncio0/tasks.py#ensure_future"]),
            ("`edit --all`", root, rename),
            ("`changes`", root, ["changes"]),
            ("`undo` of many files", root, ["undo", "asyncio0/tasks.py"]),
            ("`recent`", root, ["recent"]),
        ]

    def hostile(self) -> None:
        """`outline` of very long lines and very deep nesting, at a tenth of the tests' size and at all of it."""
        root = self.scratch / "hostile"
        root.mkdir()
        tenth = samples.hostile_files(0.1)
        for name, whole in samples.hostile_files().items():
            results = []
            for text in (tenth[name], whole):
                (root / name).write_text(text)
                results.append(sorted(self.cli(root, "outline", name) for _ in range(3))[1])
            growth_row(f"`outline {name}`", *results)

    def pdf(self) -> None:
        self.forget()
        root = inputs.pdf_manuals()
        ours = 0.0
        theirs = 0.0
        for file in sorted(root.iterdir()):
            ours += children_cpu_seconds(partial(self.cli, root, "outline", file.name))
            theirs += children_cpu_seconds(partial(measured, ["pdftotext", str(file), "-"]))
        time_ratio_row("CPU time to extract the PDF manuals, beside pdftotext", ours, theirs)

    def vectors(self) -> None:
        root = self.scratch / "vectors"
        root.mkdir()
        for page in range(EMBEDDED_PASSAGES // 100):
            sections = (f"# Part {part}\n\nOn topic{page} and item{part}.\n\n" for part in range(100))
            (root / f"{page}.md").write_text("".join(sections))
        query = "topic7 item7"
        with loopback.running(ThreadingHTTPServer(loopback.ANY_PORT, InstantEmbeddings)) as address:
            with_vectors = self.environment | {"SECTIO_EMBEDDING_URL": f"http://{address}"}
            measured([self.binary, "--root", str(root), "index"], env=with_vectors)

            def one_off(environment: dict[str, str]) -> float:
                return measured([self.binary, "--root", str(root), "search", query], env=environment)[0]

            times = side_by_side(partial(one_off, with_vectors), partial(one_off, self.environment), 15)
            amount_row(
                f"Added by {EMBEDDED_PASSAGES:,} vectors to a one-off search", (times[0] - times[1]) * 1000, "ms"
            )
            command = [self.binary, "serve", "--root", str(root)]
            with Client(command, with_vectors) as client, self.server(root) as plain:
                assert "vectors" not in client.call("search", query=query)
                searches = [partial(timed, partial(one.call, "search", query=query)) for one in (client, plain)]
                times = side_by_side(searches[0], searches[1], 51)
            amount_row("The same in a running server", (times[0] - times[1]) * 1000, "ms")

    def view(self) -> None:
        # Only this part needs packages beyond the standard library.
        from browser import chromium, settle, viewed

        folder = self.scratch / "view"
        folder.mkdir()
        with closing(Project(Path(self.binary), folder)) as project, chromium() as browser:
            samples.write_many_pages(project.root, MAPPED_FILES)
            outline_seconds = timed(partial(project.run, "outline"))
            with viewed(project, browser) as page:
                page.wait_for_selector(".tile")
                settle(page)
                map_seconds = timed(page.reload) + timed(partial(page.wait_for_selector, ".tile"))
        time_ratio_row(f"The view's map of {MAPPED_FILES:,} files, beside `outline`", map_seconds, outline_seconds)


PARTS = {
    "manuals": Bench.manuals,
    "scaling": Bench.scaling,
    "hostile": Bench.hostile,
    "pdf": Bench.pdf,
    "vectors": Bench.vectors,
    "linux": Bench.linux,
    "view": Bench.view,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[part for part in PARTS if part != "view"])
    parser.add_argument("--binary", type=Path, help="a release binary, with the examples built beside it")
    arguments = parser.parse_args()
    if not arguments.binary:
        subprocess.run(["cargo", "build", "--release", "--bins", "--examples"], cwd=CHECKOUT, check=True)
    binary = arguments.binary or CHECKOUT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/sectio"
    print("| Measure | sectio | Peer | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(binary.resolve(), Path(scratch))
        for part in arguments.parts:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
