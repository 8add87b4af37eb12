"""Word vectors in which "new york" is one word.

python examples/text_with_phrases.py corpus.txt new_york
"""

import argparse

import w2vrs
from w2vrs.phrases import ENGLISH_CONNECTOR_WORDS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", help="lower-case English, a sentence a line")
parser.add_argument("queries", nargs="*", help="words or phrases to find neighbours for")
options = parser.parse_args()

phrases = w2vrs.Phrases(scoring="npmi", passes=2, connector_words=ENGLISH_CONNECTOR_WORDS)
joined = phrases.fit_transform(options.corpus)
print(f"{len(phrases.scores):,} phrases, such as:", *list(phrases.scores)[:5])

wv = w2vrs.Word2Vec(sg=True).fit(joined).wv
for query in options.queries:
    print(f"{query}:", *(key for key, _ in wv.most_similar(query, topn=5)))
