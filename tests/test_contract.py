"""What every model promises: scikit-learn's conventions, saving, and safety around processes."""

import copy
import inspect
import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import w2vrs
from corpora import TOPICS, topic_rows, write_lines

SMALL = {"vector_size": 12, "epochs": 2, "workers": 1}
LEARNERS = {
    "word2vec": lambda: w2vrs.Word2Vec(hs=True, negative=2, window=(2, 3), **SMALL),
    "doc2vec": lambda: w2vrs.Doc2Vec(dm_concat=True, window=2, **SMALL),
    "dbow": lambda: w2vrs.Doc2Vec(dm=False, hs=True, **SMALL),
    "nnlm": lambda: w2vrs.NNLM(order=3, hidden_size=8, **SMALL),
}
MODELS = {**LEARNERS, "phrases": lambda: w2vrs.Phrases(min_count=2, threshold=0.5)}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]()


@pytest.fixture(params=LEARNERS)
def learner(request):
    return LEARNERS[request.param]()


def result(model, sentences):
    """Something that depends on all that a model has learned."""
    if isinstance(model, w2vrs.NNLM):
        return model.score(sentences[:20]).tolist()
    return [list(row) for row in model.transform(sentences[:20])]


def fitted_result(model, sentences):
    return result(model.fit(sentences), sentences)


def test_constructors_only_store_keywords(model):
    parameters = inspect.signature(type(model)).parameters
    assert {parameter.kind for parameter in parameters.values()} == {inspect.Parameter.KEYWORD_ONLY}
    odd = {name: object() for name in parameters}
    assert type(model)(**odd).get_params() == odd
    assert model.set_params(**odd).get_params() == odd
    with pytest.raises(ValueError, match="min_cuont"):
        model.set_params(min_cuont=1)


def test_results_before_fit_are_errors(model, sentences, tmp_path):
    for unfitted in (
        model,
        clone(copy.copy(model).fit(sentences)),
        pickle.loads(pickle.dumps(model)),
    ):
        assert unfitted.get_params() == model.get_params()
        with pytest.raises(w2vrs.NotFittedError):
            result(unfitted, sentences)
    with pytest.raises(w2vrs.NotFittedError):
        model.save(tmp_path / "model.w2v")
    assert not list(tmp_path.iterdir())


def test_fit_starts_from_nothing_and_one_seed_gives_equal_bits(model, sentences):
    before = model.get_params()
    assert model.fit(sentences, y=range(len(sentences))) is model
    first = result(model, sentences)
    model.fit(sentences[:300])
    assert result(model, sentences) != first
    assert fitted_result(model, sentences) == first
    assert model.get_params() == before


def test_other_seeds_give_other_results(learner, sentences):
    results = [
        fitted_result(learner.set_params(seed=seed), sentences) for seed in (1, 2, None, None)
    ]
    assert len({str(each) for each in results}) == 4


@pytest.mark.parametrize("way", ["load", "mmap", "pickle", "deepcopy"])
def test_a_model_comes_back_whole(model, sentences, tmp_path, way):
    model.fit(sentences).save(tmp_path / "model.w2v")
    back = {
        "load": lambda: w2vrs.load(tmp_path / "model.w2v"),
        "mmap": lambda: w2vrs.load(tmp_path / "model.w2v", mmap=True),
        "pickle": lambda: pickle.loads(pickle.dumps(model)),
        "deepcopy": lambda: copy.deepcopy(model),
    }[way]()
    assert type(back) is type(model)
    assert back.get_params() == model.get_params()
    assert result(back, sentences) == result(model, sentences)
    back.save(tmp_path / "again.w2v")
    assert (tmp_path / "again.w2v").read_bytes() == (tmp_path / "model.w2v").read_bytes()


def test_a_failed_fit_leaves_the_model(model, sentences):
    def failing():
        yield from sentences[:100]
        raise ZeroDivisionError

    before = fitted_result(model, sentences)
    with pytest.raises(ZeroDivisionError):
        model.fit(failing())
    assert result(model, sentences) == before


def test_a_missing_file_is_the_error_of_open(model, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.txt"):
        model.fit(tmp_path / "absent.txt")


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("workers", 0, ValueError),
        ("workers", 1.5, TypeError),
        ("vector_size", 0, ValueError),
        ("vector_size", 10**9, ValueError),
        ("vector_size", "100", TypeError),
        ("epochs", 0, ValueError),
        ("alpha", -1, ValueError),
        ("alpha", float("nan"), ValueError),
        ("min_count", -1, ValueError),
        ("seed", "one", TypeError),
        ("progress", "yes", TypeError),
    ],
)
def test_bad_settings_are_refused_before_the_corpus_is_touched(
    learner, sentences, name, value, error
):
    corpus = iter(sentences)
    with pytest.raises(error, match=name):
        learner.set_params(**{name: value}).fit(corpus)
    assert next(corpus) is sentences[0]


def test_divergence_is_an_error(learner, sentences):
    with pytest.raises(ValueError, match="diverged"):
        learner.set_params(alpha=1e30).fit(sentences)


def test_callbacks_see_each_epoch_and_change_nothing(learner, sentences, tmp_path):
    seen = []

    def look(epoch):
        epoch.model.save(tmp_path / "snapshot.w2v")
        seen.append((epoch.number, epoch.loss, result(epoch.model, sentences)))

    plain = fitted_result(learner, sentences)
    learner.fit(sentences, callbacks=[look])
    assert result(learner, sentences) == plain == seen[1][2] != seen[0][2]
    assert [each[:2] for each in seen] == list(enumerate(learner.losses, 1))
    assert len(learner.fit(sentences, callbacks=[lambda epoch: True]).losses) == 1


def test_progress_is_drawn_only_when_wanted(learner, sentences, capfd):
    learner.fit(sentences)
    assert capfd.readouterr() == ("", "")
    learner.set_params(progress=True).fit(sentences)
    out, bar = capfd.readouterr()
    assert not out
    assert all(part in bar for part in ("/s", "loss", "100%"))


def test_ctrl_c_stops_a_fit_and_leaves_no_thread(learner):
    def interrupt_soon(epoch):
        if epoch.number == 1:
            timer.start()

    rows, timer = topic_rows(20_000), threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT))
    threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        learner.set_params(epochs=10**6, workers=2).fit(rows, callbacks=[interrupt_soon])
    timer.join()
    assert set(threading.enumerate()) <= threads


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_and_two_threads_can_fit(model, sentences):
    clone(model).set_params(workers=2).fit(topic_rows(60_000))
    expected = fitted_result(clone(model), sentences)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply_async(clone(model).set_params(workers=2).fit, [topic_rows(60_000)]).get(120)
        assert pool.apply_async(fitted_result, (model, sentences)).get(120) == expected
    with ThreadPoolExecutor(2) as threads:
        assert (
            list(threads.map(fitted_result, [clone(model), clone(model)], [sentences] * 2))
            == [expected] * 2
        )


@pytest.mark.parametrize("name", ["word2vec", "doc2vec", "phrases"])
def test_fit_transform_reads_once(name, sentences, tmp_path):
    model = MODELS[name]()
    expected = [list(row) for row in model.fit(sentences).transform(sentences)]
    assert [list(row) for row in model.fit_transform(iter(sentences))] == expected
    assert [
        list(row) for row in model.fit_transform(write_lines(tmp_path / "text", sentences))
    ] == expected


@pytest.mark.parametrize("encoder", [w2vrs.Word2Vec(sg=True), w2vrs.Doc2Vec(dm=False)], ids=repr)
def test_grid_search_over_a_pipeline(encoder, sentences):
    pipeline = make_pipeline(w2vrs.Phrases(), encoder, LogisticRegression(max_iter=500))
    size = f"{type(encoder).__name__.lower()}__vector_size"
    search = GridSearchCV(
        pipeline.set_params(**{size.replace("vector_size", "sample"): 0}),
        {size: [1, 16]},
        cv=2,
        n_jobs=2,
        error_score="raise",
    )
    search.fit(sentences, np.arange(len(sentences)) % TOPICS)
    assert search.best_params_ == {size: 16}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("width", [6, 24])
def test_vectors_of_another_width_are_neither_saved_nor_misread(
    learner, width, sentences, tmp_path
):
    path = tmp_path / "model.w2v"
    learner.fit(sentences).save(path)
    saved = path.read_bytes()
    resized = learner.dv if isinstance(learner, w2vrs.Doc2Vec) else learner.wv
    resized.vectors = np.ones((len(resized), width))
    calls = {
        "save": path,
        "partial_fit": sentences,
        "score": sentences,
        "predict_output_word": ["w0"],
    }
    for name, argument in calls.items():
        if hasattr(learner, name):
            with pytest.raises(ValueError, match=f"now has {width} columns"):
                getattr(learner, name)(argument)
    assert path.read_bytes() == saved
