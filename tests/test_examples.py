"""Each example runs on data with planted groups, and finds them."""

import itertools
import random
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def neighbours(example, lines, query, tmp_path):
    (tmp_path / "data").write_text("\n".join(lines))
    command = [sys.executable, EXAMPLES / example, tmp_path / "data", query]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert output.splitlines()[-1].startswith(f"{query}: ")
    return output.splitlines()[-1].removeprefix(f"{query}: ")


def test_text_with_phrases(tmp_path):
    cities = ["new york", "los angeles", "isle of man", "paris", "rome", "oslo"]
    topics = [cities + [f"street{n}" for n in range(14)], [f"dish{n}" for n in range(20)]]
    draw = random.Random(0).choices
    lines = [" ".join(draw(topic, k=8)) for topic in topics * 3000]
    found = neighbours("text_with_phrases.py", lines, "isle_of_man", tmp_path).split()
    assert len(found) == 5
    assert {word.replace("_", " ") for word in found} <= set(topics[0])


def test_deepwalk(tmp_path):
    cliques = [range(start, start + 12) for start in range(0, 600, 100)]
    edges = [edge for clique in cliques for edge in itertools.combinations(clique, 2)]
    edges += [(one[0], other[1]) for one, other in itertools.pairwise(cliques)]
    found = neighbours("deepwalk.py", [f"{a} {b}" for a, b in edges], "205", tmp_path).split()
    assert len(found) == 5
    assert set(map(int, found)) <= set(cliques[2])


def test_item2vec(tmp_path):
    aisles = [[f"{kind} no. {n}" for n in range(10)] for kind in ("tea", "paint", "seed")]
    draw = random.Random(0).sample
    rows = [f"{n},{item}" for n, aisle in enumerate(aisles * 500) for item in draw(aisle, 4)]
    found = neighbours("item2vec.py", ["order,item", *rows], "tea no. 3", tmp_path).split(", ")
    assert len(found) == 5
    assert set(found) <= set(aisles[0])
