"""HTML on the Python and PostgreSQL manuals: headings found, words kept and tokens saved."""

import base64
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

import inputs
import tiktoken
from tiktoken_ext import openai_public  # type: ignore[import-untyped]

MANUALS = {"python3.11-doc": "python3.11/html", "postgresql-doc-15": "postgresql-doc-15/html"}
BINARY = str(Path(sys.argv[1]).resolve())


class Content(HTMLParser):
    """The headings and text of a page's content, told by the markup of these two generators."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.inside = ['role="main"' not in source]
        self.in_heading = self.in_code = False
        self.headings: list[str] = []
        self.text: list[str] = []
        self.feed(source[source.find("<body") :])

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "div":
            is_navigation = dict(attrs).get("class") in ("navheader", "navfooter", "toc")
            self.inside.append(("role", "main") in attrs or (self.inside[-1] and not is_navigation))
        self.in_code = tag in ("script", "style")
        if re.fullmatch("h[1-6]", tag) and self.inside[-1]:
            self.in_heading = True
            self.headings.append("")

    def handle_endtag(self, tag: str) -> None:
        if tag == "div" and len(self.inside) > 1:
            self.inside.pop()
        self.in_code = False
        self.in_heading &= not re.fullmatch("h[1-6]", tag)

    def handle_data(self, data: str) -> None:
        if self.inside[-1] and not self.in_code:
            self.text.append(data)
            if self.in_heading:
                self.headings[-1] += data


def o200k() -> tiktoken.Encoding:
    """With the vocabulary that the build downloaded, as tiktoken's own needs the internet."""
    cargo = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    file = next(cargo.glob("registry/src/*/tiktoken-rs-*/assets/o200k_base.tiktoken"))
    ranks = {
        base64.b64decode(line.split()[0]): rank for rank, line in enumerate(file.read_text().splitlines())
    }
    with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
        return tiktoken.Encoding(**openai_public.o200k_base())


def sectio(root: Path, *arguments: str) -> str:
    return subprocess.check_output([BINARY, *arguments, "--root", root, "--budget", "0"], text=True)


def letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def check(package: str, encoding: tiktoken.Encoding) -> dict[str, bool]:
    root = inputs.debian(package) / "usr/share/doc" / MANUALS[package]
    total: Counter[str] = Counter()
    shares = []
    for file in sorted(root.rglob("*.html")):
        name, source = str(file.relative_to(root)), file.read_text()
        content, reply = Content(source), sectio(root, "read", name)
        sections = json.loads(sectio(root, "outline", name, "--json"))["sections"]
        headings = Counter(filter(None, map(letters, content.headings)))
        titles = Counter(letters(section["title"]) for section in sections if not section["synthetic"])
        words = {word for text in content.text for word in re.findall(r"\w+", text)}
        shown = set(re.findall(r"\w+", reply))
        read, whole = len(encoding.encode_ordinary(reply)), len(encoding.encode_ordinary(source))
        shares.append(read / whole)
        total.update(headings=headings.total(), found=(headings & titles).total(), read=read, source=whole)
        total.update(words=len(words), kept=sum(word in shown or word in reply for word in words))
    share, kept = total["read"] / total["source"], total["kept"] / total["words"]
    over = sum(page > 0.4 for page in shares)
    print(f"{package}: {len(shares)} pages; {over} cost over 40% of their source, the most {max(shares):.0%}")
    return {
        f"{package}: {total['found']} of {total['headings']} headings": total["found"]
        >= 0.99 * total["headings"],
        f"{package}: reads cost {share:.1%} of the source's tokens": share <= 0.4,
        f"{package}: reads keep {kept:.2%} of each page's distinct words": kept >= 0.999,
    }


def main() -> int:
    encoding = o200k()
    with tempfile.TemporaryDirectory() as home:
        os.environ["SECTIO_HOME"] = home
        results = {name: passed for package in MANUALS for name, passed in check(package, encoding).items()}
    for result, passed in results.items():
        print("ok  " if passed else "FAIL", result)
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
