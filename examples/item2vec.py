"""item2vec (Barkan and Koenigstein 2016): vectors for products, from what is bought together.

python examples/item2vec.py orders.csv "green tea"
"""

import argparse
import csv
from collections import defaultdict

import w2vrs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("orders", help='a CSV file with the columns "order" and "item"')
parser.add_argument("queries", nargs="*", help="items to find neighbours for")
options = parser.parse_args()

baskets = defaultdict(set)
with open(options.orders, encoding="utf-8-sig", newline="") as file:
    for row in csv.DictReader(file):
        baskets[row["order"]].add(row["item"])

# A basket has no order, so the whole of it is each item's context.
model = w2vrs.Word2Vec(sg=True, window=10**6, shrink_windows=False, vector_size=32, epochs=20)
wv = model.fit(baskets.values()).wv
for item in options.queries:
    print(f"{item}:", ", ".join(str(key) for key, _ in wv.most_similar(item, topn=5)))
