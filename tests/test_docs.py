"""The documentation's examples run, and print what it says. UPDATE_DOCS=1 rewrites their output."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, SAMPLES, saved
from running import cli

from splitcli.cli.app import build

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A command, and the lines that it prints. A last line of "..." stands for the rest.
EXAMPLE = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [block for page in PAGES for block in pattern.findall(page.read_text("utf-8"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "\n$ " in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_shell_examples(page):
    text = page.read_text("utf-8")
    if "| jq" in text and not shutil.which("jq"):
        pytest.skip("jq is absent")
    Path("sample_data").symlink_to(SAMPLES)
    examples = EXAMPLE.findall(text)
    script = "".join(f"{command}\nprintf '\\0'\n" for command, _ in examples)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(
        ["bash", "-c", script], capture_output=True, encoding="utf-8", env=environment
    )
    printed = [
        shown if shown.endswith("...\n") and output.startswith(shown[:-4]) else output
        for (_, shown), output in zip(examples, done.stdout.split("\0"), strict=False)
    ]
    assert done.stderr == ""
    if os.environ.get("UPDATE_DOCS"):
        outputs = iter(printed)
        page.write_text(EXAMPLE.sub(lambda found: f"$ {found[1]}\n{next(outputs)}", text), "utf-8")
    assert printed == [shown for _, shown in examples]


def test_python_and_settings_examples():
    Path("sample_data").symlink_to(SAMPLES)
    for example in blocks("python"):
        exec(example, {})
    (settings,) = blocks("toml")
    assert (
        cli("check", SAMPLES / "customers.csv", "--config", saved(settings, "my.toml")).status == 0
    )


def test_every_command_and_option_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    for name, command in build().commands.items():
        flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
        assert [word for word in (f"`{name} ", *flags) if word not in text] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            headings = re.findall(
                r"^#+ (.*)", (page.parent / (file or page)).read_text("utf-8"), re.M
            )
            assert anchor in ("", *(heading.lower().replace(" ", "-") for heading in headings))
