"""The examples of the manual. A test module takes those that it runs while it is imported, and
unpacks them unless it runs them all, so that a new example cannot go unnoticed."""

import re
import textwrap

from harness import TOP

PAGES = [TOP / "README.md", *sorted((TOP / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```|(?<=\n\n)((?: {4}[^\n]*\n)+)", re.S | re.M)

# The page, language and text of each. An indented block is for the shell.
EXAMPLES = [
    (page.stem, language if fenced else "sh", fenced or textwrap.dedent(indented))
    for page in PAGES
    for language, fenced, indented in BLOCK.findall(page.read_text())
]
taken = set()


def take(page, language, containing=""):
    found = [each for each in EXAMPLES if each[:2] == (page, language) and containing in each[2]]
    assert found, f"{page}.md has no such example"
    taken.update(found)
    return [text for _, _, text in found]


# For tests/python, whose modules cannot be imported without the package.
PYTHON_EXAMPLES = take("python", "python")
(RAY_EXAMPLE,) = take("fuzzing", "python")
