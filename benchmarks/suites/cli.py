"""`w2vrs similar` beside a gensim script that does the same, as whole processes."""

import argparse
import sys
import tempfile

from benchmarks.harness import Run, compare, run_command

# Each library maps its own kind of file.
GENSIM_SCRIPT = """
import sys
from gensim.models import KeyedVectors
for key, cosine in KeyedVectors.load(sys.argv[1], mmap="r").most_similar(sys.argv[2]):
    print(key, cosine)
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=200_000, help="random vectors (default 200000)")
    parser.add_argument("--size", type=int, default=300, help="their size (default 300)")


def run(options: argparse.Namespace) -> None:
    import gensim
    import numpy as np

    import w2vrs

    keys = [f"word{row}" for row in range(options.rows)]
    vectors = np.random.default_rng(1).standard_normal((options.rows, options.size), np.float32)
    answers = set()

    def query(*command: str) -> Run:
        result = run_command([sys.executable, *command, keys[0]])
        answers.add(tuple(line.split()[0] for line in result.output.splitlines()))
        return result

    with tempfile.TemporaryDirectory() as folder:
        w2vrs.KeyedVectors(keys, vectors).save(f"{folder}/vectors.w2v")
        theirs = gensim.models.KeyedVectors(options.size)
        theirs.add_vectors(keys, vectors)
        theirs.save(f"{folder}/vectors.kv")
        programs = {
            "w2vrs similar": lambda _: query("-m", "w2vrs", "similar", f"{folder}/vectors.w2v"),
            "gensim script": lambda _: query("-c", GENSIM_SCRIPT, f"{folder}/vectors.kv"),
        }
        compare(f"One query of {options.rows:,} x {options.size}", programs, options.rounds)
    if len(answers) != 1:
        raise SystemExit(f"the answers differ: {answers}")
