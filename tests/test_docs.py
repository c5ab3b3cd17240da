"""The manual is true: its examples run, its reference is complete, and its links lead somewhere."""

import importlib
import inspect
import re
from functools import reduce
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import repsel_nb as rs

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = ROOT / "docs" / "reference.md"

FENCED = re.compile(r"^```.*?^```$", re.DOTALL | re.MULTILINE)
EXAMPLE = re.compile(
    r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE
)


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCED.sub("", read(page))


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def look_up(start, dotted_name):
    return reduce(getattr, dotted_name.split("."), start)


def trimmed(output):
    return [line.rstrip() for line in output.splitlines()]


@each([page for page in PAGES if "```py" in read(page)])
def test_examples_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text, namespace = read(page), {}
    examples = list(EXAMPLE.finditer(text))
    assert len(examples) == text.count("```py"), "An example is fenced in a way that is not run."
    try:
        for example in examples:
            line = text.count("\n", 0, example.start(1))
            exec(compile("\n" * line + example[1], str(page), "exec"), namespace)
            printed = capsys.readouterr().out
            assert trimmed(printed) == trimmed(example[2] or ""), f"{page.name}, line {line}"
    finally:
        plt.close("all")


def public_names(module=rs, prefix=""):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public_names(value, f"{name}.")
        else:
            yield prefix + name


def test_reference_names_exactly_the_public_names():
    named = set(re.findall(r"\brs\.([\w.]*\w)", read(REFERENCE)))
    assert named == set(public_names())


def test_reference_has_the_true_signatures():
    shown = re.findall(r"^rs\.([\w.]+)(\(.*(?:\n    .*)*)", read(REFERENCE), re.MULTILINE)
    assert shown
    for name, arguments in shown:
        parameters = inspect.signature(look_up(rs, name)).parameters.values()
        bare = inspect.Signature([one.replace(annotation=one.empty) for one in parameters])
        assert " ".join(arguments.split()) == str(bare), name


def test_formulas_are_where_the_methods_say():
    rows = re.findall(r"/(repsel_nb/[\w/]+)\.py\) \| (.*) \|", read(ROOT / "docs" / "methods.md"))
    assert rows
    for path, names in rows:
        module = importlib.import_module(path.replace("/", "."))
        for name in re.findall(r"`(.+?)`", names):
            assert look_up(module, name)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each(PAGES)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?://)(.+?)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_readme_links_every_page_and_lesson():
    wanted = [*ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    readme = read(ROOT / "README.md")
    assert not [path for path in wanted if f"({path.relative_to(ROOT).as_posix()})" not in readme]
