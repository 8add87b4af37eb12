"""Every other call from Python. Each side is an expression over the names of `_names`."""

import functools
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.harness import Run, run_function, timed
from benchmarks.wide import Job, inputs

ENOUGH_SECONDS = 0.2
ALIKE = [
    "wv[a]",
    "wv[keys]",
    "a in wv",
    "wv.get_vector(a, norm=True)",
    "wv.get_mean_vector(keys[:20])",
    "wv.get_normed_vectors()",
    "wv.similarity(a, b)",
    "wv.distance(a, b)",
    "wv.n_similarity(keys[:10], keys[10:20])",
    "wv.doesnt_match(keys[:5])",
    "wv.most_similar(a)",
    "wv.most_similar([a, b], [c])",
    "wv.most_similar(a, topn=None)",
    "wv.most_similar(a, restrict_vocab=len(wv) // 2)",
    "wv.most_similar_cosmul([a, b], [c])",
    "wv.similar_by_vector(vector)",
    "wv.evaluate_word_analogies('analogies.txt')",
    "wv.evaluate_word_pairs('pairs.txt')",
    "type(wv).load_word2vec_format('vectors.txt')",
    "type(wv).load_word2vec_format('vectors.txt.gz')",
    "type(wv).load_word2vec_format('vectors.bin', binary=True)",
    "wv.save_word2vec_format('saved.txt')",
    "wv.save_word2vec_format('saved.bin', binary=True)",
    "wv.save('saved')",
    "pickle.loads(pickle.dumps(wv))",
    "word2vec.save('saved')",
    "word2vec.predict_output_word([a, b, c])",
    "doc2vec.infer_vector(few[0])",
    "phrases[few[0]]",
]
UNLIKE = {
    "load('vectors.w2v')": ("gensim", "load('vectors.gensim')"),
    "load('vectors.w2v', mmap=True)": ("gensim", "load('vectors.gensim', mmap='r')"),
    "load('word2vec.w2v')": ("gensim", "load('word2vec.gensim')"),
    "wv.most_similar(a, among=keys)": ("gensim", "np.argsort(wv.distances(a, keys))[:10]"),
    "wv.embedding_matrix(keys)": (
        "gensim",
        "np.array([wv[key] if key in wv else np.zeros(100, np.float32) for key in keys])",
    ),
    "wv.neighbors(keys)": ("faiss", "index.search(wv[keys], 11)"),
    "wv.cluster(100)": (
        "faiss",
        "(means := faiss.Kmeans(100, 100, spherical=True, max_points_per_centroid=len(wv)),"
        "means.train(unit := wv.get_normed_vectors()), means.assign(unit))",
    ),
    "wv.align_to(wv)": (
        "SciPy",
        "wv.vectors @ procrustes(wv.get_normed_vectors(), wv.get_normed_vectors())[0]",
    ),
    "wv.save_projector('projector')": (
        "NumPy",
        "np.savetxt('saved.tsv', wv.vectors, '%.9g', delimiter='\\t')",
    ),
    "word2vec.transform(few)": (
        "gensim",
        "[word2vec.wv.get_mean_vector(s, pre_normalize=False) for s in few]",
    ),
    "word2vec.score(few)": ("gensim", "word2vec.score(few, total_sentences=len(few))"),
    "word2vec.partial_fit(few)": (
        "gensim",
        "word2vec.build_vocab(few, update=True),"
        "word2vec.train(few, total_examples=len(few), epochs=1)",
    ),
    "doc2vec.transform(few)": ("gensim", "[doc2vec.infer_vector(words) for words in few]"),
    "type(phrases)().fit(few)": ("gensim", "models.Phrases(few).freeze()"),
    "list(phrases.transform(few))": ("gensim", "[phrases[words] for words in few]"),
}


def _names(is_ours: bool) -> dict[str, Any]:
    import pickle

    import numpy as np

    if is_ours:
        from w2vrs import load

        names: dict[str, Any] = {"load": load}
    else:
        import faiss
        from gensim import models, utils
        from scipy.linalg import orthogonal_procrustes

        names = {"load": utils.SaveLoad.load, "models": models, "faiss": faiss}
        names |= {"procrustes": orthogonal_procrustes, "index": faiss.IndexFlatIP(100)}
    suffix = "w2v" if is_ours else "gensim"
    names |= {
        kind: names["load"](f"{kind}.{suffix}") for kind in ("word2vec", "doc2vec", "phrases")
    }
    wv = names["load"](f"vectors.{suffix}")
    if not is_ours:
        names["index"].add(wv.get_normed_vectors())
    keys = wv.index_to_key[:1000]
    names |= {"wv": wv, "keys": keys, "vector": wv[keys[0]], "few": inputs.read("few.txt")}
    return names | dict(zip("abc", keys, strict=False), np=np, pickle=pickle)


def time_calls(is_ours: bool, folder: str, expressions: list[str]) -> dict[str, float]:
    """The median of as many calls as take a moment."""
    import os

    os.chdir(folder)
    names, medians = _names(is_ours), {}
    for expression in expressions:
        call = eval(f"lambda: ({expression})", names)
        times = [spent := timed(call)[1]]
        while spent < ENOUGH_SECONDS and len(times) < 2000:
            times.append(timed(call)[1])
            spent += times[-1]
        medians[expression] = statistics.median(times)
    return medians


def jobs(wanted: Callable[[str], object]) -> list[Job]:
    """One process times all the `wanted` calls of a side, since loading takes longer than most."""
    pairs = {call: ("gensim", call) for call in ALIKE} | UNLIKE
    pairs = {ours: pair for ours, pair in pairs.items() if wanted(ours)}

    @functools.cache
    def run_all(is_ours: bool, folder: str, _seed: int) -> Run:
        expressions = [ours if is_ours else theirs for ours, (_, theirs) in pairs.items()]
        return run_function(time_calls, is_ours=is_ours, folder=folder, expressions=expressions)

    def run(ours: str, is_ours: bool, folder: str, seed: int) -> Run:
        whole = run_all(is_ours, folder, seed)
        seconds = whole.figures[ours if is_ours else pairs[ours][1]]
        return Run(seconds, whole.cpu_seconds, whole.peak_mb, "")

    return [Job(ours, peer, partial(run, ours)) for ours, (peer, _) in pairs.items()]
