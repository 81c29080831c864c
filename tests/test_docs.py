"""The manual's links and paths lead somewhere."""

import re
from pathlib import Path
from typing import get_args

import pytest

from sac_agent.runs.state import Phase

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_project_has_its_target(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    pages = [page.relative_to(index.parent) for page in index.parent.rglob("*.md") if page != index]
    assert [page for page in pages if f"]({page})" not in prose(index)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_source_path_that_a_page_names_exists(page):
    folders = "benchmarks|client|functions|infra|layers|sdk|tests"
    paths = re.findall(rf"`((?:{folders})/[\w./-]*)`", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_diagram_of_a_run_has_every_phase():
    page = (ROOT / "docs/internals/architecture.md").read_text("utf-8")
    drawn = set(re.findall(r"(?m)^    (\w+) -->", page.partition("stateDiagram")[2]))
    assert drawn == {phase.__name__ for phase in get_args(Phase)}
