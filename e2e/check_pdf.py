"""PDF on real manuals: words beside pdftotext, bookmarks beside pypdf, speed, and files that go wrong."""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import inputs
from pypdf import PdfReader, PdfWriter

MANUALS = {
    "r-doc-pdf": ["R-intro.pdf", "R-exts.pdf"],
    "debian-reference-en": ["debian-reference.en.pdf"],
    "debian-reference-ja": ["debian-reference.ja.pdf"],
    "debian-reference-zh-cn": ["debian-reference.zh-cn.pdf"],
    "debian-policy": ["policy.pdf.gz", "fhs-3.0.pdf.gz"],
    "bash-doc": ["bashref.pdf", "bash.pdf"],
    "gnuplot-doc": ["gnuplot.pdf"],
    "maint-guide-ru": ["maint-guide.ru.pdf"],
}
MAX_PAGES = 50_000
CATALOG = b"<< /Type /Catalog /Pages 2 0 R >>"
FONT = b"/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
TEXT = b"BT /F 12 Tf 72 600 Td (Tide tables) Tj ET"
BINARY = str(Path(sys.argv[1]).resolve())


def sectio(root: Path, *arguments: str) -> Any:
    command = [BINARY, *arguments, "--root", str(root), "--json", "--budget", "0"]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def words(text: str) -> Counter[str]:
    """CJK counts by character. Case, punctuation, ligatures and hyphens do not count."""
    text = re.sub(r"(?<=\w)[-\u2010\xad](\n|(?=\w))", "", unicodedata.normalize("NFKC", text).lower())
    return Counter(re.findall(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+", text))


def f1(ours: str, theirs: str) -> float:
    one, other = words(ours), words(theirs)
    return 2 * (one & other).total() / (one.total() + other.total()) if one or other else 1.0


def bookmarks(reader: PdfReader, items: list[Any]) -> Iterator[tuple[str, int]]:
    for item in items:
        if isinstance(item, list):
            yield from bookmarks(reader, item)
        else:
            yield "".join(item.title.split()), (reader.get_destination_page_number(item) or 0) + 1


def check_manuals(root: Path) -> dict[str, bool]:
    scores, placed, marked, ours, theirs, page_count = [], 0, 0, 0.0, 0.0, 0
    for package, names in MANUALS.items():
        for name in names:
            file = root / name.removesuffix(".gz")
            file.write_bytes(inputs.unzipped(next(inputs.debian(package).rglob(name))))
            start = children_seconds()
            pages = subprocess.check_output(["pdftotext", file, "-"], text=True).split("\f")[:-1]
            between = children_seconds()
            sections = sectio(root, "outline", file.name)["sections"]
            theirs, ours = theirs + between - start, ours + children_seconds() - between

            refs = [f"{file.name}#page={number + 1}" for number in range(len(pages))]
            parts = sectio(root, "read", *refs)["parts"]
            scores.append(mean(f1(part["text"], page) for part, page in zip(parts, pages, strict=True)))
            reader = PdfReader(file)
            wanted = Counter(bookmarks(reader, reader.outline))
            found = wanted & Counter(("".join(s["title"].split()), s["start_page"]) for s in sections)
            placed, marked = placed + found.total(), marked + wanted.total()
            page_count += len(pages)
            print(f"{file.name:28} F1 {scores[-1]:.3f}  bookmarks {found.total()}/{wanted.total()}")
    return {
        f"word F1 {mean(scores):.3f} on {len(scores)} files, {page_count} pages": mean(scores) >= 0.97,
        f"{placed} of {marked} bookmarks are sections on their page": placed >= 0.98 * marked,
        f"{ours:.2f} s of CPU, {ours / theirs:.2f} of pdftotext's {theirs:.2f} s": ours <= theirs,
    }


def stream(keys: bytes, data: bytes) -> bytes:
    packed = zlib.compress(data)
    return b"<< %b /Filter /FlateDecode /Length %d >>\nstream\n%b\nendstream" % (keys, len(packed), packed)


def nested_forms(innermost: bytes, depth: int) -> bytes:
    """A page that draws `innermost` 10 ** depth times."""
    form = b"/Subtype /Form /BBox [0 0 612 792] /Resources << %b /XObject << /X %d 0 R >> >>"
    objects = [
        CATALOG,
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 /MediaBox [0 0 612 792] >>",
        b"<< /Type /Page /Parent 2 0 R /Contents 4 0 R /Resources << /XObject << /X 5 0 R >> >> >>",
        stream(b"", b"/X Do"),
        *(stream(form % (FONT, 6 + level), b"/X Do " * 10) for level in range(depth)),
        stream(form % (FONT, 5), innermost),
    ]
    return file_of(objects)


def pages_of_text(count: int) -> bytes:
    kids = b" ".join(b"%d 0 R" % (4 + number) for number in range(count))
    shared = b"/MediaBox [0 0 612 792] /Resources << %b >>" % FONT
    return file_of(
        [
            CATALOG,
            b"<< /Type /Pages /Kids [%b] /Count %d %b >>" % (kids, count, shared),
            stream(b"", b"BT /F 12 Tf 72 400 Td (Tide tables) Tj ET"),
            *[b"<< /Type /Page /Parent 2 0 R /Contents 3 0 R >>"] * count,
        ]
    )


def file_of(objects: list[bytes]) -> bytes:
    file, size = bytearray(b"%PDF-1.7\n"), len(objects) + 1
    table = bytearray(b"xref\n0 %d\n0000000000 65535 f \n" % size)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (size, len(file))
    return bytes(file + table + trailer)


def said(root: Path, name: str) -> str:
    reply = sectio(root, "read", name)
    return str(reply["error"]["message"] if "error" in reply else reply["parts"][0]["text"])


def check_encryption(root: Path) -> dict[str, bool]:
    (root / "open.pdf").write_bytes(nested_forms(TEXT, 0))
    results = {}
    for algorithm in ["RC4-40", "RC4-128", "AES-128", "AES-256"]:
        for password, expected in [("", "Tide tables"), ("secret", "password-protected")]:
            writer = PdfWriter(clone_from=root / "open.pdf")
            writer.encrypt(password, "owner", algorithm=algorithm)
            writer.write(root / "locked.pdf")
            results[f"{algorithm}, password {password!r}: {expected}"] = expected in said(root, "locked.pdf")
    return results


def is_running(process: str) -> bool:
    status = Path(f"/proc/{process}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


def dies_with_parent(root: Path, name: str) -> bool:
    with subprocess.Popen([BINARY, "read", name, "--root", root]) as parent:
        children: list[str] = []
        while not children and parent.poll() is None:
            time.sleep(0.5)
            listed = Path(f"/proc/{parent.pid}/task").glob("*/children")
            children = [child for file in listed for child in file.read_text().split()]
        parent.kill()
    time.sleep(2)
    return bool(children) and not any(map(is_running, children))


def check_limits(root: Path) -> dict[str, bool]:
    (root / "endless.pdf").write_bytes(nested_forms(b"q Q", 20))
    (root / "huge.pdf").write_bytes(nested_forms(b"BT /F 0.01 Tf 9 9 Td (%b) Tj ET" % (b"x" * 30000), 6))
    results = {"the child dies with its parent": dies_with_parent(root, "endless.pdf")}
    results["an endless file is stopped"] = "more than 30 s" in said(root, "endless.pdf")
    results["a file that fills memory is stopped"] = "of memory" in said(root, "huge.pdf")
    start = children_seconds()
    again = said(root, "endless.pdf")
    results["the failure is remembered"] = "more than 30 s" in again and children_seconds() - start < 5
    for count, expected in [(MAX_PAGES, "Tide tables"), (MAX_PAGES + 1, f"more than {MAX_PAGES} pages")]:
        (root / "long.pdf").write_bytes(pages_of_text(count))
        results[f"{count} pages: {expected}"] = expected in said(root, f"long.pdf#page={count}")
    return results


def main() -> int:
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as home:
        os.environ["SECTIO_HOME"] = home
        results = check_manuals(Path(root)) | check_encryption(Path(root)) | check_limits(Path(root))
    for result, passed in results.items():
        print("ok  " if passed else "FAIL", result)
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
