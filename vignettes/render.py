"""Render the vignettes and the API reference into vignettes/_site.

    pip install ".[docs]"
    python vignettes/render.py [PAGE.qmd]

The first run installs conda-forge's Quarto into the package's cache. It needs bash.
"""

import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from quartodoc import Builder
from rattler.shell import ActivationVariables, Shell, activate

import pyroc_stan as pr
from pyroc_stan.engine import install
from pyroc_stan.engine.toolchain import cache_folder, writable

HERE = Path(__file__).resolve().parent
QUARTO = "1.9"
INTERNAL = ["goal", "of_row", "sizes", "spanning"]  # members that only the package has a use for


def public_names():
    """Return every public function and class, those of public modules included."""
    for name in pr.__all__:
        found = getattr(pr, name)
        if inspect.ismodule(found):
            yield from ((f"{name}.{inner}", getattr(found, inner)) for inner in found.__all__)
        else:
            yield name, found


def section_of(item):
    if not inspect.isclass(item):
        return "Functions"
    return "Errors and warnings" if issubclass(item, Exception) else "Classes"


def write_reference():
    """Write a page for each public name, from its docstring."""
    sections = {"Functions": [], "Classes": [], "Errors and warnings": []}
    for name, item in public_names():
        sections[section_of(item)].append(name)
    shutil.rmtree(HERE / "reference", ignore_errors=True)
    Builder(
        package="pyroc_stan",
        title="API reference",
        renderer={"style": "markdown", "table_style": "description-list"},
        dir=str(HERE / "reference"),
        options={"include_inherited": True, "exclude": INTERNAL},
        sections=[{"title": title, "contents": names} for title, names in sections.items()],
    ).build()
    for page in (HERE / "reference").glob("*.qmd"):
        page.write_text(with_hyphens(without_dead_links(page.read_text("utf-8"))), "utf-8")


def with_hyphens(text):
    """quartodoc reads a type such as array-like as a subtraction, and spaces it out."""
    return re.sub(r"(?<=\w) - (?=[^\[\]\n]*\]\{\.parameter-annotation\})", "-", text)


def without_dead_links(text):
    """quartodoc links each property to a heading that it does not write."""
    link = re.compile(r"\[(\w+)\]\((#[\w.]+)\)")
    return link.sub(lambda found: found[0] if f"{{ {found[2]} }}" in text else found[1], text)


def quarto(*arguments):
    """Run Quarto in its activated environment, with this Python for the code."""
    prefix = writable(cache_folder()) / f"quarto-{QUARTO}"
    install.install(prefix, f"quarto {QUARTO}.*")
    script = activate(prefix, ActivationVariables(), Shell.bash).script
    command = ["bash", "-c", f'{script}\nexec quarto "$@"', "quarto", *arguments]
    return subprocess.call(command, env=os.environ | {"QUARTO_PYTHON": sys.executable})


if __name__ == "__main__":
    pages = [Path(page).name for page in sys.argv[1:]]
    os.chdir(HERE)
    write_reference()
    sys.exit(quarto("render", *pages))
