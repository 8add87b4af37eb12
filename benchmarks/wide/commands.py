"""Each command, as a whole process, beside a script that does the same with the peer."""

import contextlib
import sys
from functools import partial

from benchmarks.harness import Run, run_command
from benchmarks.wide import Job
from benchmarks.wide.training import EPOCHS

OPENING = "from gensim.models import *; from gensim.models.word2vec import LineSentence as Lines\n"
VECTORS = "wv = KeyedVectors.load('vectors.gensim', mmap='r')\n"
SCRIPTS = {
    "train text.txt -o saved.bin --epochs {epochs} --workers {workers}": (
        "Word2Vec(corpus_file='text.txt', epochs={epochs}, workers={workers}, alpha=0.05)"
        ".wv.save_word2vec_format('saved.bin', binary=True)"
    ),
    "train text.txt -o saved.txt --model doc2vec --epochs {epochs} --workers {workers}": (
        "Doc2Vec(corpus_file='text.txt', epochs={epochs}, workers={workers}, sample=1e-4)"
        ".dv.save_word2vec_format('saved.txt')"
    ),
    "infer doc2vec.w2v few.txt -o saved.txt": (
        "import numpy; model = Doc2Vec.load('doc2vec.gensim')\n"
        "numpy.savetxt('saved.txt', [model.infer_vector(words) for words in Lines('few.txt')])"
    ),
    "phrases text.txt -o saved.txt": (
        "phrases = Phrases(Lines('text.txt')).freeze()\n"
        "with open('saved.txt', 'w') as out:\n"
        " out.writelines(' '.join(phrases[words]) + '\\n' for words in Lines('text.txt'))"
    ),
    "similar vectors.w2v key1": VECTORS + "print(wv.most_similar('key1'))",
    "similar vectors.bin key1": (
        "print(KeyedVectors.load_word2vec_format('vectors.bin', binary=True).most_similar('key1'))"
    ),
    "analogy vectors.w2v key1 key2 key3": (
        VECTORS + "print(wv.most_similar(['key2', 'key3'], ['key1']))"
    ),
    "eval vectors.w2v analogies.txt pairs.txt": (
        VECTORS + "wv.evaluate_word_analogies('analogies.txt'); wv.evaluate_word_pairs('pairs.txt')"
    ),
    "convert vectors.txt saved.bin": (
        "KeyedVectors.load_word2vec_format('vectors.txt')"
        ".save_word2vec_format('saved.bin', binary=True)"
    ),
    "info vectors.w2v": VECTORS + "print(wv, wv.index_to_key[:10])",
    "cluster vectors.w2v -k 100": (
        VECTORS + "import faiss; unit = wv.get_normed_vectors()\n"
        "means = faiss.Kmeans(100, 100, spherical=True, max_points_per_centroid=len(wv))\n"
        "means.train(unit); print(*zip(wv.index_to_key, means.assign(unit)[1]), sep='\\n')"
    ),
    "plot vectors.w2v key1 key2 key3 key4 -o saved.png": (
        VECTORS + "import matplotlib.pyplot as plt; from sklearn.decomposition import PCA\n"
        "keys = ['key1', 'key2', 'key3', 'key4']; points = PCA(2).fit_transform(wv[keys])\n"
        "plt.scatter(*points.T); [*map(plt.annotate, keys, points)]; plt.savefig('saved.png')"
    ),
}


def jobs(workers: int) -> list[Job]:
    def run(command: str, is_ours: bool, folder: str, _seed: int) -> Run:
        fill = {"epochs": EPOCHS, "workers": workers}
        ours = ["-m", "w2vrs", *command.format(**fill).split()]
        theirs = ["-c", OPENING + SCRIPTS[command].format(**fill)]
        with contextlib.chdir(folder):
            return run_command([sys.executable, *(ours if is_ours else theirs)])

    return [
        Job(f"w2vrs {command.split(' --epochs')[0]}", "gensim", partial(run, command))
        for command in SCRIPTS
    ]
