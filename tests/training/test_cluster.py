"""Training on Dask, with real worker processes on the loopback address."""

import gzip
import os
import pickle
import signal
import subprocess
import sys
import threading
import time

import dask.bag
import numpy as np
import pytest
from distributed import Client, LocalCluster

import w2vrs
from corpora import topic_agreement, topic_sentences, write_lines
from w2vrs import Word2Vec
from w2vrs.cluster import ranges, tasks

SMALL = {"vector_size": 16, "epochs": 3}


@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    sentences = topic_sentences(90_000, vocabulary=1600, purity=0.3)
    return write_lines(tmp_path_factory.mktemp("cluster") / "corpus.txt", sentences)


def wait_until(is_so):
    for _ in range(600):
        if is_so():
            return
        time.sleep(0.1)
    raise TimeoutError


def wait_until_idle(client):
    wait_until(
        lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    )
    wait_until(
        lambda: not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values())
    )


@pytest.mark.parametrize("sg", [False, True])
@pytest.mark.parametrize("hs", [False, True])
def test_a_cluster_learns_what_one_machine_does(client, corpus, sg, hs):
    local, spread = (
        Word2Vec(sg=sg, hs=hs, **SMALL).fit(corpus, client=each) for each in (None, client)
    )
    assert spread.wv.index_to_key == local.wv.index_to_key
    assert np.array_equal(spread.wv.counts, local.wv.counts)
    assert topic_agreement(spread.wv) > topic_agreement(local.wv) - 0.05
    assert spread.losses == pytest.approx(local.losses, rel=0.03)
    wait_until_idle(client)


@pytest.mark.parametrize("partitions", [1, 5])
def test_a_bag_is_a_corpus(client, sentences, partitions):
    model = Word2Vec(sample=0, **SMALL).fit(
        dask.bag.from_sequence(sentences, npartitions=partitions), client=client
    )
    assert model.wv.index_to_key == Word2Vec(epochs=1).fit(sentences).wv.index_to_key
    assert topic_agreement(model.wv) > 0.8
    wait_until_idle(client)


def test_callbacks_progress_and_checkpoints_work(client, corpus, tmp_path, capfd):
    model, checkpoint = Word2Vec(progress=True, **SMALL), tmp_path / "state.w2v"
    unbroken = model.fit(corpus, client=client).wv.vectors
    assert "100%" in capfd.readouterr().err
    model.fit(
        corpus,
        client=client,
        checkpoint=checkpoint,
        callbacks=[lambda epoch: len(epoch.model.losses) == 2],
    )
    assert len(model.losses) == 2
    assert np.array_equal(
        model.fit(corpus, client=client, checkpoint=checkpoint).wv.vectors, unbroken
    )


def test_a_killed_worker_costs_no_data(client, corpus, monkeypatch):
    from w2vrs.cluster.driver import ClusterText

    unbroken = Word2Vec(**SMALL).fit(corpus, client=client)
    submit_round, rounds = ClusterText._submit_round, []

    def kill_in_mid_round(*arguments):
        rounds.append(None)
        victim = len(rounds) == 25 and max(client.run(os.getpid).values())
        futures = submit_round(*arguments)
        if victim:
            os.kill(victim, signal.SIGKILL)
        return futures

    monkeypatch.setattr(ClusterText, "_submit_round", kill_in_mid_round)
    broken = Word2Vec(**SMALL).fit(corpus, client=client)
    assert len(rounds) > 25
    assert np.array_equal(broken.wv.vectors, unbroken.wv.vectors)
    client.wait_for_workers(2, timeout=60)


def test_ctrl_c_leaves_nothing_on_the_cluster(client, corpus):
    # With this many negatives, a single piece would run for many minutes.
    model = Word2Vec(sg=True, negative=60_000, vector_size=512, epochs=50)

    def interrupt():
        wait_until(lambda: "train_piece" in str(client.processing()))
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt) as held_traceback:
        model.fit(corpus, client=client)
    thread.join()
    wait_until_idle(client)
    assert held_traceback.tb


def test_a_bad_file_is_named(client, corpus, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.txt"):
        Word2Vec().fit([corpus, tmp_path / "absent.txt"], client=client)
    (tmp_path / "latin.txt").write_bytes(b"caf\xe9 au lait\n")
    with pytest.raises(w2vrs.FormatError, match=r"latin\.txt.*encoding="):
        Word2Vec().fit([corpus, tmp_path / "latin.txt"], client=client)
    with pytest.raises(TypeError, match="from_sequence"):
        Word2Vec().fit([["a", "b"]], client=client)
    wait_until_idle(client)


def test_the_command_line_takes_a_scheduler(client, sentences, tmp_path):
    corpus, output = write_lines(tmp_path / "corpus.txt", sentences), tmp_path / "model.w2v"
    train = [
        "train",
        corpus,
        "-o",
        output,
        "--epochs",
        "1",
        "--scheduler",
        client.scheduler.address,
    ]
    subprocess.run([sys.executable, "-m", "w2vrs", *train], check=True)
    assert np.array_equal(
        w2vrs.load(output).wv.vectors, Word2Vec(epochs=1).fit(corpus, client=client).wv.vectors
    )


@pytest.mark.parametrize("shards", [1, 2, 7, 40])
@pytest.mark.parametrize(
    ("end", "encoding"),
    [("\n", "utf-8-sig"), ("\r\n", "gb18030"), ("\r", "utf-8"), (" ", "utf-8"), ("\n", "utf-16")],
)
def test_shards_hold_every_word_once(tmp_path, shards, end, encoding):
    text = "".join(f"猫{line} 犬 {'x' * (line % 9)}{end}" for line in range(300))
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(text.encode(encoding)))
    (tmp_path / "c.txt").write_bytes(b"")
    divided = ranges.divide([tmp_path], shards, encoding)
    parts = ["".join(part.text(encoding, "strict")) for shard in divided for part in shard]
    assert [word for part in parts for word in part.split()] == text.split() * 2
    if end != " ":
        assert [line for part in parts for line in part.splitlines()] == text.splitlines() * 2
    if encoding != "utf-16":
        assert sum(map(bool, divided)) > shards / 2


def test_a_shard_can_move_to_another_worker(sentences):
    shard = tasks.read_partition([*sentences, [7, "</s>", "7"]], "a training")
    assert pickle.loads(pickle.dumps(shard)).corpus.fingerprint() == shard.corpus.fingerprint()
