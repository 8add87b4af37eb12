import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vector_samples import as_gensim

from w2vrs import FormatError, KeyedVectors
from w2vrs.vectors._sets import read_analogies, read_pairs

STEMS = 60


@pytest.fixture(scope="module")
def wv():
    """Noisy singulars and plurals, some again in capitals, and rows that no question names."""
    random = np.random.default_rng(0)
    stems = random.normal(size=(STEMS, 20))
    words = np.stack([stems, stems + random.normal(size=20)], axis=1).reshape(-1, 20)
    keys = [f"词n{stem}{end}" for stem in range(STEMS) for end in ("", "s")]
    values = np.concatenate([words, words[:40], random.normal(size=(2200, 20))])
    values += random.normal(size=values.shape) * 0.6
    return KeyedVectors([*keys, *(k.upper() for k in keys[:40]), *map(str, range(2200))], values)


def analogy_lines():
    pairs = np.random.default_rng(1).integers(STEMS + 5, size=(400, 2))
    lines = [f"词n{a} 词n{a}s 词{'nN'[a % 2]}{b} 词n{b}s" for a, b in pairs if a != b]
    return [": one", *lines[:100], ": two", *lines[100:], ": unknown", "p q r s"]


def pair_rows():
    random = np.random.default_rng(2)
    drawn = zip(*random.integers(STEMS + 5, size=(3, 150)), strict=True)
    return [(f"词N{a}", f"词n{b}s", str(c / 8)) for a, b, c in drawn]


@pytest.fixture
def saved(tmp_path):
    def save(lines, end="\n", encoding="utf-8"):
        (tmp_path / "set.txt").write_bytes(end.join(lines).encode(encoding))
        return str(tmp_path / "set.txt")

    return save


KEYWORDS = [{}, {"restrict_vocab": 70}, {"case_insensitive": False}]


@pytest.mark.parametrize("keywords", KEYWORDS)
def test_analogies_equal_gensims(wv, saved, keywords):
    path = saved(analogy_lines())
    accuracy, sections = as_gensim(wv).evaluate_word_analogies(path, **keywords)
    ours = wv.evaluate_word_analogies(path, **keywords, workers=2)
    assert 0.05 < ours.accuracy == accuracy < 0.95
    assert [(name, s.correct, s.answered) for name, s in ours.sections.items()] == [
        (s["section"], len(s["correct"]), len(s["correct"] + s["incorrect"])) for s in sections[:-1]
    ]
    assert ours.skipped == len(analogy_lines()) - 3 - ours.answered
    assert ours.sections["unknown"].accuracy is None


@pytest.mark.parametrize("keywords", KEYWORDS)
def test_pairs_equal_gensims(wv, saved, keywords):
    path = saved(map("\t".join, pair_rows()))
    pearson, spearman, unknown = as_gensim(wv).evaluate_word_pairs(path, **keywords)
    ours = wv.evaluate_word_pairs(path, **keywords)
    assert (ours.pearson, ours.spearman) == pytest.approx((pearson[0], spearman[0]), abs=1e-5)
    assert ours.skipped == round(unknown * 1.5)


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("", "{0},{1},{2}"),
        ("", "{0}  {1} {2} "),
        ("Word 1\tWord 2\tHuman (mean)", "{0}\t{1}\t{2}"),
        ("# a b 1.0\n\n#c", "{0}, {1}, {2}"),
        ("Ratings, 2020\n,,\nword1,word2,sim", '"{0}","{1}",{2},0.5,"x, y"'),
        ("a\tb\tPOS\tscore\tsd", "{0}\t{1}\tN\t{2}\t1.5"),
        ("a;b;score", "{0};{1};{3}"),
        ("", "{0} {1} {3}"),
        (",a,b,score", "{4},{0},{1},{2}"),
        ("score,a,b", "{2},{0},{1}"),
        ("", "{0}\t\t{1}\t{2}"),
        ("0,1,2", "{0},{1},{2}"),
    ],
)
def test_pairs_as_people_save_them(wv, saved, heading, row):
    clean = wv.evaluate_word_pairs(saved(map("\t".join, pair_rows())))
    lines = [row.format(*r, r[2].replace(".", ","), n) for n, r in enumerate(pair_rows())]
    assert wv.evaluate_word_pairs(saved([heading, *lines, ""], "\r\n", "utf-8-sig")) == clean


@pytest.mark.parametrize("blank", ["\t", "  ", ",", ", ", "\u3000"])
def test_analogies_as_people_save_them(wv, saved, blank):
    clean = wv.evaluate_word_analogies(saved(analogy_lines()))
    lines = [line if ":" in line else line.replace(" ", blank) for line in analogy_lines()]
    assert wv.evaluate_word_analogies(saved(["# a b c", *lines], "\r\n\r\n", "utf-8-sig")) == clean


def test_an_accent_may_stand_apart_from_its_letter(saved):
    wv = KeyedVectors(["caf\xe9", "tea", "car"], [[1, 0], [1, 1], [0, 1]])
    assert wv.evaluate_word_pairs(saved(["cafe\u0301 tea 8", "cafe\u0301 car 1"])).answered == 2


def test_other_encodings_need_their_name(wv, saved):
    clean = wv.evaluate_word_analogies(saved(analogy_lines()))
    path = saved(analogy_lines(), encoding="gb18030")
    with pytest.raises(FormatError, match="encoding="):
        wv.evaluate_word_analogies(path)
    assert wv.evaluate_word_analogies(path, encoding="gb18030") == clean


def test_sets_that_give_no_figure(wv, saved):
    for evaluate, lines, error, words in [
        (wv.evaluate_word_analogies, [": a", "p q r s"], ValueError, "0 of the 1 questions"),
        (wv.evaluate_word_analogies, [], ValueError, "no questions"),
        (wv.evaluate_word_analogies, [": a", "1 2 3 4", "1 2 3"], FormatError, "line 3"),
        (wv.evaluate_word_pairs, ["p q 1", "r s 2"], ValueError, "0 of the 2 pairs"),
        (wv.evaluate_word_pairs, ["4 5 1", "6 7 1"], ValueError, "all equal"),
        (wv.evaluate_word_pairs, ["4 5 1", "6 7 2", "8 9 nan"], FormatError, "line 3"),
        (wv.evaluate_word_pairs, ["p q n/a", "r s 2", "t u 3"], FormatError, "line 1"),
        (wv.evaluate_word_pairs, analogy_lines(), FormatError, "line 1"),
    ]:
        with pytest.raises(error, match=words):
            evaluate(saved(lines))


PIECES = st.sampled_from([*' \t\n\r,;|:#"\0\xa0', "a", "b c", "1", "0.5", "1e999", "nan", "٣"])


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(PIECES, max_size=40))
def test_any_text_is_a_well_formed_set_or_a_format_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any-set"
    path.write_bytes("".join(pieces).encode())
    with contextlib.suppress(FormatError):
        for first, second, score in read_pairs(path, "utf-8", "strict", None):
            assert all([first, second, np.isfinite(score)])
    with contextlib.suppress(FormatError):
        for section in read_analogies(path, "utf-8", "strict").values():
            assert all(len(question) == 4 and all(question) for question in section)
