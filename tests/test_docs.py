"""Runs every ```python block of the docs, and checks their links and the reference.

A page's blocks run in order, in one namespace.
"""

import inspect
import random
import re
from pathlib import Path

import pytest

import w2vrs
import w2vrs.phrases
import w2vrs.vectors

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


REFERENCE = (ROOT / "docs" / "reference.md").read_text("utf-8")
PUBLIC = {
    name: getattr(module, name) for module in (w2vrs, w2vrs.vectors) for name in module.__all__
} | {"ENGLISH_CONNECTOR_WORDS": w2vrs.phrases.ENGLISH_CONNECTOR_WORDS}
# The training loop's side of an Epoch.
INTERNAL = {"make_model", "announce"}


def entry(name, value):
    """As the reference spells it: a callable has its signature, less `self` and the types."""
    if not callable(value):
        return f"`{name}`"
    parameters = inspect.signature(value).parameters.values()
    bare = inspect.Signature(p.replace(annotation=p.empty) for p in parameters if p.name != "self")
    return f"`{name}{bare}`".replace(repr(str), "str").replace("'", '"')


def own_members(cls):
    """The public names of a class, less those that a tuple or an exception brings."""
    bases = [base for base in cls.__mro__ if base.__module__.startswith("w2vrs")]
    names = {name for base in bases for name in vars(base)}
    names.update(getattr(cls, "__dataclass_fields__", ()))
    return sorted(name for name in names - INTERNAL if not name.startswith("_"))


@pytest.mark.parametrize("name", PUBLIC)
def test_the_reference_has_every_name_and_signature(name):
    value = PUBLIC[name]
    if not inspect.isclass(value):
        text, entries = REFERENCE, [entry(name, value)]
    elif hasattr(value, "save"):
        headings = rf"{name}|Every model" if hasattr(value, "fit") else name
        sections = re.split(r"^## ", REFERENCE, flags=re.M)
        text = "".join(section for section in sections if re.match(rf".*({headings})", section))
        entries = [entry(name, value), *(entry(m, getattr(value, m)) for m in own_members(value))]
    else:  # A record or an error has one row.
        text = "".join(re.findall(rf"^\| `{name}` .*", REFERENCE, re.M))
        entries = [f"`{each}`" for each in (name, *own_members(value))]
    assert [each for each in entries if each not in text] == []
