"""Runs every ```python block of the docs: a page's blocks in order, in one namespace."""

import random
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))
}
PEOPLE = ["king", "queen", "man", "woman", "prince", "princess", "boy", "girl"]
PLACES = ["paris", "france", "new york", "london", "england", "rome", "italy", "berlin", "germany"]
FORMS = ["the {0} went to {1}", "a {0} lives in {1} with the {2}", "the {0} and the {2} left {1}"]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path, monkeypatch):
    pick = random.Random(0).choice
    lines = (pick(FORMS).format(pick(PEOPLE), pick(PLACES), pick(PEOPLE)) for _ in range(600))
    (tmp_path / "corpus.txt").write_text("\n".join(lines))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    namespace = {}
    for block in PAGES[page]:
        exec(compile(block, page, "exec"), namespace)
    assert "w2vrs" in namespace


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
            ]
