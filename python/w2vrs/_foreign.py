"""Telling the user what a file is, when it is not what they took it for."""

import re

_PICKLE = (
    "a Python pickle, such as gensim's save() writes, and w2vrs runs no code from files. If you "
    "trust it, export its vectors with gensim: m = gensim.utils.SaveLoad.load(path); "
    'getattr(m, "wv", m).save_word2vec_format("vectors.bin", binary=True)'
)
_SIGNATURES = {
    rb"\x80[\x02-\x05]|c(copy_reg|gensim)[\w.]*\n": _PICKLE,
    rb"\xba\x16\x4f\x2f": "a fastText model (.bin); use the .vec file that comes with it",
    rb"PK\x03\x04": "a zip archive; unpack it, and give the vector file inside",
    rb"(?s).{257}ustar(\x0000|  \x00)": "a tar archive; unpack it, and give the vector file inside",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html(>(?![ \t]+[-.\d])| [a-z])|\?xml )": (
        "an HTML or XML page, probably from a failed download; download the file itself"
    ),
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"FiFu.\x00\x00\x00": "a finalfusion file; convert it to word2vec's format with finalfusion",
    rb"%%MatrixMarket": "a Matrix Market file, which has no keys; give a word2vec or GloVe file",
    rb"\x93NUMPY": "a NumPy array, which has no keys; use KeyedVectors(keys, numpy.load(path))",
    rb'(?s).{4}\x00{4}\{"__metadata__":\{"w2vrs_format"': "a w2vrs file; open it with w2vrs.load",
}


def describe(head: bytes) -> str | None:
    """What a file that starts with these bytes is, and the way out."""
    return next((what for start, what in _SIGNATURES.items() if re.match(start, head)), None)
