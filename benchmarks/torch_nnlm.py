"""The neural language model in PyTorch, as a peer: its network, optimiser and batches."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

ORDER, VECTOR_SIZE, HIDDEN_SIZE = 5, 100, 200
BATCH_SIZE, DROPOUT, ALPHA, WEIGHT_DECAY = 512, 0.2, 0.003, 0.15


def _sentences(path: str) -> list[list[str]]:
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return [[*words, "</s>"] for line in lines if (words := line.split())]


class TorchModel:
    def __init__(self, train: str, workers: int, seed: int) -> None:
        torch.set_num_threads(workers)
        torch.manual_seed(seed)
        counts = Counter(word for sentence in _sentences(train) for word in sentence)
        counts.setdefault("<unk>", 1)
        self.rows = {word: row for row, word in enumerate(counts)}
        self.train_windows = self.windows(train)
        self.network = torch.nn.Sequential(
            torch.nn.Embedding(len(counts), VECTOR_SIZE),
            torch.nn.Flatten(),
            torch.nn.Dropout(DROPOUT),
            torch.nn.Linear((ORDER - 1) * VECTOR_SIZE, HIDDEN_SIZE),
            torch.nn.Tanh(),
            torch.nn.Dropout(DROPOUT),
            torch.nn.Linear(HIDDEN_SIZE, len(counts)),
        )
        with torch.no_grad():
            self.network[0].weight.uniform_(-0.1, 0.1)
            frequencies = torch.tensor(list(counts.values())) / counts.total()
            self.network[-1].bias.copy_(frequencies.log())

    def windows(self, path: str) -> Any:
        """A row for each prediction: its context, then its word."""
        unknown, padding = self.rows["<unk>"], [self.rows["</s>"]] * (ORDER - 1)
        padded = (padding + [self.rows.get(w, unknown) for w in s] for s in _sentences(path))
        views = [np.lib.stride_tricks.sliding_window_view(rows, ORDER) for rows in padded]
        return torch.from_numpy(np.concatenate(views))

    def train(self, epochs: int) -> Iterator[float]:
        """Yields each epoch's seconds."""
        windows = self.train_windows
        optimiser = torch.optim.AdamW(
            self.network.parameters(), ALPHA, weight_decay=WEIGHT_DECAY, fused=True
        )
        steps = epochs * -(-len(windows) // BATCH_SIZE)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, steps)
        for _ in range(epochs):
            start = time.perf_counter()
            self.network.train()
            for batch in windows[torch.randperm(len(windows))].split(BATCH_SIZE):
                optimiser.zero_grad()
                cross_entropy(self.network(batch[:, :-1]), batch[:, -1]).backward()
                optimiser.step()
                schedule.step()
            yield time.perf_counter() - start

    def perplexity(self, windows: Any) -> float:
        self.network.eval()
        with torch.inference_mode():
            loss = sum(
                cross_entropy(self.network(batch[:, :-1]), batch[:, -1], reduction="sum").item()
                for batch in windows.split(BATCH_SIZE)
            )
        return float(np.exp(loss / len(windows)))
