"""Installs sectio through each channel and runs its main job outside the checkout.

The builds share the target folder that holds the given binary, so no dependency is compiled again.
`cargo install --git` takes the last commit.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import inputs
import main_job

CHECKOUT = Path(__file__).resolve().parent.parent
CRATES = ["sectio", "sectio-engine", "sectio-parse"]
PYTHON_TOOLS = ["maturin==1.16.0", "pipx==1.21.8", "uv==0.13.15"]


def python_tools() -> Path:
    def fill(folder: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", *PYTHON_TOOLS], check=True)

    return inputs.cached("-".join(PYTHON_TOOLS).replace("==", "-"), fill) / "bin"


def run(*command: str | Path, variables: dict[str, str] | None = None) -> str:
    """Returns stdout and stderr together."""
    environment = os.environ | (variables or {})
    done = subprocess.run(
        command,
        cwd=CHECKOUT,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}"
    return done.stdout


@contextmanager
def step(name: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    print(f"{name}: passed in {time.monotonic() - started:.0f} s", flush=True)


@contextmanager
def preserved(binary: Path, work: Path) -> Iterator[None]:
    """The builds replace the binary, which later checks use."""
    copy = shutil.copy2(binary, work / "given")
    try:
        yield
    finally:
        binary.unlink(missing_ok=True)
        shutil.copy2(copy, binary)


@contextmanager
def tidied(target: Path) -> Iterator[None]:
    """Removes the artifacts that a build adds, which cargo would else reuse for another commit."""
    before = set(target.glob("*/*/*sectio*"))
    try:
        yield
    finally:
        for added in set(target.glob("*/*/*sectio*")) - before:
            shutil.rmtree(added) if added.is_dir() else added.unlink()


def build(*command: str | Path, target: Path) -> set[str]:
    """The crates compiled. It stops at once if a dependency is compiled again, which would take many minutes."""
    environment = os.environ | {"CARGO_TARGET_DIR": str(target), "CARGO_TERM_COLOR": "never"}
    with subprocess.Popen(
        command, cwd=CHECKOUT, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as builder:
        assert builder.stderr
        log, compiled = "", []
        for line in builder.stderr:
            log += line
            compiled += re.findall(r"^ *Compiling (\S+)", line)
            if not set(compiled) <= set(CRATES):
                os.killpg(builder.pid, signal.SIGTERM)
                raise AssertionError(f"{command} does not reuse {target}\n{log}")
    assert builder.returncode == 0, f"{command}\n{log}"
    print(f"  compiled: {', '.join(compiled) or 'nothing'}")
    return set(compiled)


def check_wheel(work: Path, target: Path, profile: str) -> None:
    tools = python_tools()
    with step("maturin build"):
        build(tools / "maturin", "build", "--profile", profile, "--out", work / "dist", target=target)
        [wheel] = (work / "dist").iterdir()
        print(f"  {wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB")
    with step("uvx"):
        uvx = [str(tools / "uvx"), "--quiet", "--offline", "--no-index", "--find-links", str(wheel.parent)]
        folders = {"UV_CACHE_DIR": str(work / "uv"), "UV_TOOL_DIR": str(work / "uv-tools")}
        main_job.run([*uvx, "--python", sys.executable, "sectio"], folders)
    with step("pipx install"):
        folders = {f"PIPX_{name}": str(work / "pipx" / name) for name in ("HOME", "BIN_DIR", "MAN_DIR")}
        run(tools / "pipx", "install", wheel, variables=folders)
        main_job.run([f"{folders['PIPX_BIN_DIR']}/sectio"], {})


def check_cargo(work: Path, target: Path, profile: str) -> None:
    install = ["cargo", "install", "--locked", "--profile", profile]
    with step("cargo install --path"):
        build(*install, "--path", CHECKOUT, "--root", work / "path", target=target)
        main_job.run([str(work / "path/bin/sectio")], {})
    # Cargo would take the checkout's artifacts for those of the commit. Settings of their own make it
    # compile the commit, and quickly.
    settings = ["opt-level=0", "codegen-units=255"]
    apart = [f"--config=profile.{profile}.package.{crate}.{one}" for crate in CRATES for one in settings]
    with step("cargo install --git"), tidied(target):
        line = [*install, *apart, "--git", CHECKOUT.as_uri(), "sectio"]
        compiled = build(*line, "--root", work / "git", target=target)
        assert compiled == set(CRATES), f"the commit was not compiled, only {compiled}"
        main_job.run([str(work / "git/bin/sectio")], {})


def check_shell_files(binary: Path, work: Path) -> None:
    with step("completions and man page"):
        for name in ("bash", "man"):
            (work / name).write_text(run(binary, "completions", name))
        complete = 'source "$0"; COMP_WORDS=(sectio setup --d); COMP_CWORD=2; _sectio sectio --d setup'
        assert run("bash", "-c", f'{complete}; echo "${{COMPREPLY[@]}}"', work / "bash") == "--dry-run\n"
        page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", work / "man")
        assert "SECTIO SETUP" in page and "--dry-run" in page and "troff:" not in page, page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="as cargo left it, in target/release or target/debug")
    parser.add_argument("--profile", choices=["release", "dev"], default="release")
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    target = binary.parent.parent
    assert (binary.parent / "deps").is_dir(), f"{binary} is not in a target folder"

    with step("actionlint"):
        linters = inputs.conda("actionlint=1.7.12", "shellcheck")
        run(linters / "actionlint", "-shellcheck", linters / "shellcheck")
    with tempfile.TemporaryDirectory() as folder, preserved(binary, work := Path(folder)):
        check_shell_files(binary, work)
        check_wheel(work, target, arguments.profile)
        check_cargo(work, target, arguments.profile)


if __name__ == "__main__":
    main()
