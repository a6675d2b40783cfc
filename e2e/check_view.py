"""Uses `sectio view` in headless Chromium, on the Node.js manual and on a workspace of 50,000 files.

Usage: check_view.py BINARY [FOLDER FOR SCREENSHOTS]
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import inputs
from playwright.sync_api import Browser, Page, expect, sync_playwright
from serving import environment

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
QUERY = "read a file line by line"
PAYLOAD = '<img src="x" onerror="window.ran=1"><script>window.ran=1</script>'
MANY_FILES = 50_000
MOST_TILES = 2_000
# The map may take this many times as long as `sectio outline` of the same folder.
MOST_SLOWDOWN = 5


@dataclass
class Workspace:
    binary: str
    root: Path

    @property
    def variables(self) -> dict[str, str]:
        return environment(self.root.with_name("home"))

    def run(self, *arguments: str) -> str:
        return subprocess.check_output(
            [self.binary, *arguments], cwd=self.root, env=self.variables, text=True
        )

    @contextmanager
    def viewed(self, browser: Browser) -> Iterator[Page]:
        """Yields the open page. It must raise no error and ask no other site, and the server must end cleanly."""
        command = [self.binary, "view", "--no-open"]
        with (
            subprocess.Popen(
                command, cwd=self.root, env=self.variables, stdout=subprocess.PIPE, text=True
            ) as server,
            browser.new_context(viewport={"width": 1360, "height": 850}) as context,
        ):
            assert server.stdout
            try:
                url, page = server.stdout.readline().strip(), context.new_page()
                faults: list[str] = []
                requested: list[str] = []
                page.on("pageerror", lambda error: faults.append(error.message))
                page.on("request", lambda request: requested.append(request.url))
                page.goto(url)
                yield page
                assert not faults, faults
                assert all(address.startswith(url.split("#")[0]) for address in requested), requested
                server.terminate()
                assert server.wait(timeout=10) == 0
            finally:
                server.kill()


def settle(page: Page) -> None:
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def search(page: Page, query: str) -> None:
    page.keyboard.press("/")
    page.keyboard.type(query)
    page.keyboard.press("Enter")
    settle(page)


def shoot(page: Page, folder: Path, name: str) -> None:
    settle(page)
    page.emulate_media(color_scheme="dark")
    dark = page.screenshot(path=folder / f"{name}-dark.png", animations="disabled")
    page.emulate_media(color_scheme="light")
    assert dark != page.screenshot(path=folder / f"{name}-light.png", animations="disabled")


def browse_by_keyboard(page: Page, workspace: Workspace, shots: Path) -> None:
    title = page.locator("#reader .title")
    expect(page.locator("#map .tile").first).to_be_visible()
    shoot(page, shots, "start")
    search(page, QUERY)
    assert page.locator("#list pre").text_content() == workspace.run("search", QUERY)
    hits = [hit["ref"] for hit in json.loads(workspace.run("search", QUERY, "--json"))["hits"]]
    expect(page.locator("#list .ref")).to_have_text(hits)

    for key in ["ArrowDown", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(title).to_have_text(hits[1])
    settle(page)
    path, _, _ = hits[1].partition("#")
    lines = (workspace.root / path).read_text().split("\n")
    rows = page.locator("#reader [data-line]")
    first = int(rows.first.get_attribute("data-line") or 0)
    assert rows.all_text_contents() == lines[first - 1 : first - 1 + rows.count()]
    shoot(page, shots, "hit")

    page.keyboard.press("g")
    far_end = (page.locator("#graph a:focus").get_attribute("title") or "").split("\n")[0]
    assert far_end in workspace.run("related", hits[1], "--json")
    page.keyboard.press("Enter")
    expect(title).to_have_text(far_end)
    page.go_back()
    expect(title).to_have_text(hits[1])
    settle(page)
    page.keyboard.press("u")
    expect(title).not_to_have_text(hits[1])

    page.get_by_role("link", name="compose", exact=True).click()
    expect(page.locator("#list pre")).to_contain_text("  hash ")
    assert json.loads(workspace.run("recent", "--json"))["total"] == 0
    assert page.locator("#list pre").text_content() == workspace.run("compose", QUERY)
    print("by keyboard: searched, opened a hit, followed an edge and went back; nothing was recorded")


def follow_a_link(page: Page) -> None:
    page.goto(page.url.split("&")[0] + "&ref=fs.md%23fscreatereadstreampath-options")
    expect(page.locator("#graph .hub")).to_contain_text("#fscreatereadstream")
    backlink = page.locator("#graph a[data-edge=backlink]").first
    far_end = (backlink.get_attribute("title") or "").split("\n")[0]
    backlink.click()
    expect(page.locator("#reader .title")).to_have_text(far_end)
    expect(page.locator("#reader .body")).to_contain_text("fs.createReadStream")
    print(f"a backlink of fs.createReadStream led to {far_end}")


def show_hostile_text(page: Page, workspace: Workspace, shots: Path) -> None:
    hostile = workspace.root / "hostile.html"
    hostile.write_text(f"<h1>Quokka {PAYLOAD.replace('<', '&lt;')}</h1>\n{PAYLOAD}\n")
    control = page.context.new_page()
    control.set_content(hostile.read_text())
    assert control.evaluate("window.ran") == 1, "the file must be one that would run"
    control.close()
    (workspace.root / "<img src=x onerror=window.ran=1>.md").write_text(f"# Quokka\n\n{PAYLOAD}\n")
    workspace.run("note", PAYLOAD, "--ref", "hostile.html")
    workspace.run(
        "edit",
        "<img src=x onerror=window.ran=1>.md",
        "--mode",
        "replace_text",
        "--old",
        "<script>",
        "--text",
        "<script >",
    )

    def is_text(pane: str) -> None:
        expect(page.locator(f"#{pane} .body")).to_contain_text("onerror=")
        settle(page)
        assert page.locator("main :is(img, script)").count() == 0 and page.evaluate("window.ran") is None

    search(page, "quokka")
    is_text("list")
    page.locator("#list .ref", has_text="hostile.html").first.click()
    is_text("reader")
    page.locator("#map .title a", has_text="hostile.html").click()
    expect(page.locator("#reader .title")).to_have_text("hostile.html")
    settle(page)
    page.get_by_role("link", name="source", exact=True).click()
    expect(page.locator("#reader [data-line='2']")).to_have_text(PAYLOAD)
    is_text("map")
    for tab in ["notes", "activity", "edits"]:
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.locator("#tabs [aria-current]")).to_have_text(tab)
        is_text("list")
        shoot(page, shots, tab)
    page.locator("#list .row").first.click()
    expect(page.locator("#reader .added")).to_contain_text("<script >")
    is_text("reader")
    shoot(page, shots, "diff")

    page.goto(page.url.split("#")[0])
    expect(page.locator("#map .body")).to_contain_text("lacks the server's token")
    print("markup in a file, a heading, a file name, a note and a diff stayed text")


def map_many_files(browser: Browser, workspace: Workspace) -> None:
    for number in range(MANY_FILES):
        folder = workspace.root / f"part{number % 20}" / f"group{number % 500}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.md").write_text(f"# Page {number}\n" + "Some words. " * (number % 97))
    start = time.monotonic()
    workspace.run("outline")
    outline_seconds = time.monotonic() - start
    with workspace.viewed(browser) as page:
        expect(page.locator("#map .facts")).to_contain_text(f"{MANY_FILES:,} files")
        settle(page)
        start = time.monotonic()
        page.reload()
        page.wait_for_function("() => document.querySelector('.tile')")
        seconds, tiles = time.monotonic() - start, page.locator(".tile").count()
        print(
            f"{MANY_FILES:,} files: {tiles} tiles in {seconds:.2f} s; sectio outline takes {outline_seconds:.2f} s"
        )
        assert tiles <= MOST_TILES and seconds <= MOST_SLOWDOWN * outline_seconds
        page.locator(".tile[data-level='1']").first.click()
        expect(page.locator("#map .facts")).to_contain_text("100 files")


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve())
    expect.set_options(timeout=30_000)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        shots = Path(sys.argv[2] if len(sys.argv) > 2 else scratch)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        manual = Workspace(binary, Path(scratch, "node-manual"))
        shutil.copytree(inputs.node_manual(), manual.root)
        manual.run("index")
        with manual.viewed(browser) as page:
            browse_by_keyboard(page, manual, shots)
            follow_a_link(page)
            show_hostile_text(page, manual, shots)
        map_many_files(browser, Workspace(binary, Path(scratch, "many")))


if __name__ == "__main__":
    main()
