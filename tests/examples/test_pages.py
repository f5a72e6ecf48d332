"""The README and the pages under docs/: their links lead somewhere, and their transcripts are what is printed."""

import re
import shlex

import pytest

from support import FIXTURES, REPOSITORY, program, run

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page.relative_to(REPOSITORY)})" not in PAGES[0].read_text()] == []


def test_the_transcript_of_the_tool_is_current():
    transcript = (REPOSITORY / "docs/tool.md").read_text().split("```console\n")[1].split("```")[0]
    steps = transcript.split("$ rntuple ")[1:]
    assert steps
    for step in steps:
        arguments, shown = step.split("\n", 1)
        assert run(program("rntuple"), *shlex.split(arguments), cwd=FIXTURES).stdout == shown
