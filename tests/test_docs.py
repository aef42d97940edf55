"""Run the manual: each page's blocks in order, in an empty folder. Also run the docstrings.

CONTRIBUTING.md says how to write a page. `python -m tests.test_docs PAGE...` records the pages'
output and pictures anew.
"""

import doctest
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from textwrap import dedent
from unittest.mock import patch

import matplotlib.pyplot as plt
import pytest
from PIL import Image

import deapclust
from deapclust.algorithms.registry import ALGORITHMS, KMEANS_ALGORITHMS
from deapclust.cli.arguments import build_parser
from deapclust.cli.main import main
from deapclust.objectives import OBJECTIVES
from tests.browser import new_page, wait_for_charts

ROOT = Path(__file__).parents[1]
PACKAGE = Path(deapclust.__file__).parent
FRONT_PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md"]
PAGES = [*FRONT_PAGES, *sorted(ROOT.glob("docs/**/*.md"))]
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]

BLOCK = re.compile(
    r"(?:<!-- not run: (?P<reason>[^\n]*\w[^\n]*) -->\s*?)?"
    r"^(?P<indent> *)```(?P<language>\w*)(?P<options>[^\n]*)\n(?P<code>.*?)^(?P=indent)```$"
    r"(?:\n+```text\n(?P<output>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)
NOT_CODE = {"", "text", "toml", "json", "csv"}
INSTALLS = re.compile(r"\b(pip|make|micromamba|conda|apt-get)\s")
TIMING = re.compile(r"\d[\d.,]* ?(?:ms|s|seconds)\b")
DECIMAL = re.compile(r"(-?\d+\.\d+)")


@dataclass
class Printed:
    """What a block printed, what its page shows, and where in the page's text that stands."""

    real: str
    shown: str
    span: tuple[int, int]


@contextmanager
def sandbox(folder):
    """Work in `folder`, and forget whatever was registered or drawn."""
    plt.switch_backend("agg")
    with (
        chdir(folder),
        patch.dict(ALGORITHMS),
        patch.dict(KMEANS_ALGORITHMS),
        patch.dict(OBJECTIVES),
    ):
        yield
    plt.close("all")


def commands(script):
    """Each command of a shell block, as its line and its words."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        if words := list(lexer):
            yield line, words


def run_shell(script):
    assert not INSTALLS.search(script), f"mark this block <!-- not run: REASON -->:\n{script}"
    for line, words in commands(script):
        needs_shell = any(set(word) <= set("|&;<>()") for word in words)
        if words[0] == "deapclust" and not needs_shell:
            status = main(words[1:])  # a new process would spend seconds on imports
        else:
            path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
            done = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", line],
                env=os.environ | {"PATH": path},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            print(done.stdout, end="")
            status = done.returncode
        assert status == 0, f"exit status {status}: {line}"


def check_syntax(language, code):
    if language == "python":
        compile(code, "<block>", "exec")
        return
    for _, words in commands(code):
        if Path(words[0]).name == "deapclust":
            build_parser().parse_args(words[1:])


def run_block(language, code, namespace):
    """Return what the block writes to standard output and error, as a terminal would show it."""
    screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    try:
        with redirect_stdout(screen), redirect_stderr(screen):
            if language == "python":
                exec(code, namespace)
            else:
                run_shell(code)
    except BaseException as error:
        error.add_note(
            f"in the block:\n{code}\nwhich printed:\n{screen.buffer.getvalue().decode()}"
        )
        raise
    lines = screen.buffer.getvalue().decode().splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines if not line.startswith("Compiling"))


def run_page(text, folder):
    """Run the blocks, and return a Printed for each one whose output the page shows."""
    namespace, printed = {"__name__": "docs"}, []
    with sandbox(folder):
        for block in BLOCK.finditer(text):
            language, code = block["language"], dedent(block["code"])
            if file := re.search(r'title="(\S+\.\w+)"', block["options"]):
                Path(file[1]).write_text(code, encoding="utf-8")
            elif language not in NOT_CODE:
                assert language in ("python", "sh"), f"write python or sh, not {language}"
                if block["reason"]:
                    assert block["output"] is None, "a block that is not run may show no output"
                    check_syntax(language, code)
                    continue
                real = run_block(language, code, namespace)
                if block["output"] is not None:
                    printed.append(Printed(real, block["output"], block.span("output")))
    return printed


def same_line(shown, real):
    """Equal but for spacing, timings, and one in the last digit of a decimal."""
    shown, real = (DECIMAL.split(" ".join(TIMING.sub("TIME", s).split())) for s in (shown, real))
    return shown[::2] == real[::2] and all(
        abs(float(a) - float(b)) < 1.5 * 10 ** -len(a.partition(".")[2])
        for a, b in zip(shown[1::2], real[1::2], strict=True)
    )


def same_output(shown, real):
    """Compare line by line. A line of `...` stands for any number of lines."""
    real = real.strip().splitlines()
    reached = {0}
    for line in shown.strip().splitlines():
        if line == "..." and reached:
            reached = set(range(min(reached), len(real) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(real) and same_line(line, real[i])}
    return len(real) in reached


def pictures(page):
    """The pictures in `images/` that the page shows. Its code must draw them."""
    links = re.findall(r"\]\(((?:\.\./)*images/[^)]+)\)", page.read_text(encoding="utf-8"))
    return [page.parent / link for link in links]


def source_of(picture, folder):
    """`NAME-report.png` is a screenshot of the report `NAME.html`. Any other is drawn as it is."""
    return Path(folder, picture.name.replace("-report.png", ".html"))


def screenshot(report, picture):
    """From the top of the report to the end of its heatmap."""
    with new_page(1024) as page:
        page.goto(report.as_uri())
        wait_for_charts(page)
        box = page.locator("figure:visible").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": 1024, "height": box["y"] + box["height"] + 16}
        image = Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip)))
    image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(picture, optimize=True)


def record(page):
    text = page.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for printed in reversed(run_page(text, folder)):
            if not same_output(printed.shown, printed.real):
                text = text[: printed.span[0]] + printed.real + text[printed.span[1] :]
        for picture in pictures(page):
            source = source_of(picture, folder)
            (screenshot if source.suffix == ".html" else shutil.copyfile)(source, picture)
    page.write_text(text, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_page_runs_and_shows_its_real_output(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    for printed in run_page(text, tmp_path):
        assert same_output(printed.shown, printed.real), (
            f"the page shows:\n{printed.shown}\nbut the block prints:\n{printed.real}"
        )
    for picture in pictures(page):
        assert source_of(picture, tmp_path).exists(), f"no block draws {picture.name}"


@pytest.mark.parametrize("page", FRONT_PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    """`mkdocs build --strict` checks the other pages' links."""
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_docstring_examples(module, tmp_path):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    with sandbox(tmp_path):
        failed, attempted = doctest.testmod(import_module(module), optionflags=flags)
    assert attempted
    assert not failed


@pytest.mark.parametrize(
    ("shown", "same"),
    [
        ("3 clusters in 12.5 s\nARI  0.914", True),
        ("...\nARI 0.915", True),
        ("4 clusters in 0.2 s\nARI 0.915", False),
        ("3 clusters in 0.2 s\nARI 0.917", False),
        ("3 clusters in 0.2 s", False),
        ("...\nNMI 0.915\n...", False),
    ],
)
def test_only_timings_and_last_digits_may_differ(shown, same):
    assert same_output(shown, "3 clusters in 0.2 s\nARI 0.915\n") == same


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("```sh\ndeapclust cluster absent.csv\n```", AssertionError),
        ("```sh\nfalse | cat\n```", AssertionError),
        ("- A step:\n\n    ```python\n    1 / 0\n    ```", ZeroDivisionError),
        ("```py\npass\n```", AssertionError),
        ("<!-- not run: slow -->\n```sh\ndeapclust cluster a.csv --absent\n```", SystemExit),
    ],
)
def test_a_broken_block_fails_its_page(text, error, tmp_path):
    with pytest.raises(error):
        run_page(text, tmp_path)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        record(Path(name).resolve())
