"""Each command gives what the library gives, and a mistake is one line."""

import gzip
import inspect
import io
import itertools
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import w2vrs
from w2vrs import KeyedVectors
from w2vrs.cli import COMMANDS, _settings, main

W2VRS = [sys.executable, "-m", "w2vrs"]
QUICK = {"vector_size": 8, "epochs": 2, "workers": 1}
QUICK_OPTIONS = "--vector-size 8 --epochs 2 --workers 1"
WORDS = ["man", "woman", "king", "queen", "new york", *(f"w{number}" for number in range(40))]
HOSTILE = ["\x1b]0;title\x07", "\x9b31m", "a\rb", "\u202eevil", "tab\tand\nline", "\udcff"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.fixture(autouse=True)
def wv(tmp_path, monkeypatch):
    """Each test runs in a folder with corpus.txt, and with these vectors as v.bin and v.w2v."""
    # A relative PYTHONPATH would not survive the change of folder.
    monkeypatch.setenv("PYTHONPATH", str(Path(w2vrs.__file__).parent.parent))
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    Path("corpus.txt").write_text(
        "".join(" ".join(s) + "\n" for s in random.choice(WORDS, (200, 8)))
    )
    vectors = KeyedVectors([w.replace(" ", "_") for w in WORDS], random.normal(size=(45, 6)))
    vectors.save_word2vec_format("v.bin", binary=True)
    vectors.save("v.w2v")
    return vectors


@pytest.fixture
def run(capsys, monkeypatch):
    def run(line, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        status = main(line.split())
        output, errors = capsys.readouterr()
        assert (status, errors) == (0, "")
        return output

    return run


def assert_same(path, expected):
    """The file holds these vectors. Text and binary files have only strings for keys."""
    loaded = w2vrs.load(path) if ".w2v" in path else KeyedVectors.load_word2vec_format(path)
    assert list(map(str, loaded)) == list(map(str, expected))
    assert np.array_equal(loaded.vectors, expected.vectors)


def as_lists(answers):
    return [list(pair) for pair in answers]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(command, capsys, run):
    assert re.search(rf"^  {command} +\w", run(""), re.MULTILINE)
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert capsys.readouterr().out.startswith(f"usage: w2vrs {command}")
    assert f"| `{command}" in (Path(__file__).parent.parent / "docs/cli.md").read_text("utf-8")


@pytest.mark.parametrize("name", ["Word2Vec", "Doc2Vec", "NNLM", "Phrases"])
def test_every_keyword_is_a_described_option(name, capsys):
    with pytest.raises(SystemExit):
        main(["phrases", "-h"] if name == "Phrases" else ["train", "--model", name.lower(), "-h"])
    text, model = capsys.readouterr().out, getattr(w2vrs, name)
    for keyword in inspect.signature(model).parameters:
        assert f"  --{keyword.replace('_', '-')}" in text
        assert _settings._descriptions(model)[keyword]


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ("", {}),
        ("--sg --no-shrink-windows", {"sg": True, "shrink_windows": False}),
        ("--hs 1 --sg=0 --cbow-mean 0", {"hs": True, "cbow_mean": False}),
        ("--window 3,0 --ns-exponent -0.5", {"window": (3, 0), "ns_exponent": -0.5}),
        ("--sample 1e-2 --max-final-vocab 9", {"sample": 0.01, "max_final_vocab": 9}),
    ],
)
def test_train_takes_the_keywords(options, keywords, run):
    assert run(f"train {options} corpus.txt {QUICK_OPTIONS} -o out.txt") == ""
    assert_same("out.txt", w2vrs.Word2Vec(**QUICK, **keywords).fit("corpus.txt").wv)


def test_train_on_several_files_from_old_vectors(run, wv):
    Path("more.gz").write_bytes(gzip.compress("café man\n".encode("cp1252") * 9))
    run(
        "train corpus.txt --vector-size 6 more.gz --encoding cp1252 --init v.bin --freeze "
        "--checkpoint state --save-vocab vocab.txt -o model.w2v"
    )
    trained = w2vrs.load("model.w2v").wv
    assert np.array_equal(trained["king"], wv["king"])
    assert "café 9" in Path("vocab.txt").read_text("utf-8").splitlines()
    assert Path("state").exists()


def test_documents(run):
    model = w2vrs.Doc2Vec(**QUICK).fit("corpus.txt")
    for output in ("docs.bin", "model.w2v"):
        run(f"train corpus.txt --model doc2vec {QUICK_OPTIONS} -o {output}")
    assert_same("docs.bin", model.dv)
    assert json.loads(run("similar model.w2v 17 --json")) == as_lists(model.dv.most_similar(17))
    assert run("similar model.w2v king -n 1").split()[0] == model.wv.most_similar("king")[0][0]
    run("convert model.w2v words.bin --vectors words")
    assert_same("words.bin", model.wv)
    Path("new.txt").write_text("king queen\n\nman\n")
    run("infer model.w2v new.txt --epochs 3 -o new.w2v")
    assert_same("new.w2v", KeyedVectors(range(3), model.transform("new.txt", epochs=3)))


def test_language_model(run):
    options = "--hidden-size 8 --order 3 --valid corpus.txt"
    run(f"train corpus.txt --model nnlm {QUICK_OPTIONS} {options} -o model.w2v")
    model = w2vrs.NNLM(**QUICK, hidden_size=8, order=3).fit("corpus.txt", valid="corpus.txt")
    perplexity = model.perplexity("corpus.txt")
    assert json.loads(run("eval model.w2v corpus.txt --json"))["perplexity"] == pytest.approx(
        perplexity
    )
    assert f"{perplexity:.2f}" in run("eval model.w2v corpus.txt")


@pytest.mark.parametrize("file", ["v.bin", "v.w2v"])
def test_queries(file, run, wv):
    (key, cosine), *_ = answers = wv.most_similar("king")
    assert run(f"similar {file} king -n 1") == f"{key}\t{cosine:.6f}\n"
    assert json.loads(run(f"similar {file} --json king")) == as_lists(answers)
    analogy = as_lists(wv.most_similar(["king", "woman"], ["man"], restrict_vocab=9))
    for query in (f"analogy {file} man king woman", f"similar {file} king woman --negative man"):
        assert json.loads(run(f"{query} --json --restrict-vocab 9")) == analogy
    cosmul = as_lists(wv.most_similar_cosmul(["king", "woman"], ["man"]))
    assert json.loads(run(f"analogy {file} --cosmul --json", "man king woman")) == cosmul


def test_the_prompt_goes_on_after_a_missing_word(capsys, monkeypatch, wv):
    monkeypatch.setattr(sys, "stdin", io.StringIO("king\r\n\nemperor\nman woman\n"))
    assert main(["similar", "v.bin", "--json"]) == 2
    output, errors = capsys.readouterr()
    first, last = (as_lists(wv.most_similar(query)) for query in ("king", ["man", "woman"]))
    assert list(map(json.loads, output.splitlines())) == [first, None, last]
    assert "'emperor'" in errors


def test_integer_and_dashed_keys_can_be_queried(run):
    KeyedVectors([7, -3, "8", "-lrb-"], [[1, 0], [1, 0.1], [0, 1], [0.1, 1]]).save("ids.w2v")
    for query, answer in {"7": -3, "-3": 7, "8": "-lrb-", "-- -lrb-": "8"}.items():
        assert json.loads(run(f"similar --json ids.w2v {query}"))[0][0] == answer


@pytest.mark.parametrize("command", ["similar x.w2v a", "info x.w2v", "cluster x.w2v -k 2"])
def test_keys_are_shown_as_text(command, run):
    KeyedVectors(["a", *HOSTILE], np.eye(7) + 1).save("x.w2v")
    output = run(command)
    assert output.replace("\n", "").replace("\t", "").isprintable()
    assert r"\x1b]0;title\x07" in output
    assert r"tab\tand\nline" in output


@posix_only
def test_a_file_written_to_a_terminal_is_shown_as_text():
    Path("x.txt").write_text("a \x1b[2J \x9b1m\n", "utf-8")
    screen, terminal = os.openpty()
    command = [*W2VRS, "phrases", "x.txt", "-o", "-"]
    subprocess.run(command, stdout=terminal, check=True)
    assert os.read(screen, 999).strip() == rb"a \x1b[2J \x9b1m"
    os.close(screen), os.close(terminal)
    assert subprocess.check_output(command) == Path("x.txt").read_bytes()


def test_eval_tells_the_kinds_of_set_apart(run, wv):
    best = wv.most_similar(["king", "woman"], ["man"])[0][0]
    Path("a.txt").write_text(f": one\nman king woman {best}\n: two\nman king woman w0\na b c d\n")
    Path("p.csv").write_text("# a note\nman,woman,9\nking,queen,7\nman,w1,1\nman,unseen,2\n")
    analogies, pairs = map(json.loads, run("eval v.bin a.txt p.csv --json").splitlines())
    assert (analogies["accuracy"], analogies["skipped"]) == (0.5, 1)
    assert (pairs["spearman"], pairs["skipped"]) == (wv.evaluate_word_pairs("p.csv").spearman, 1)
    assert re.search(
        r"50\.0.*\n  one .*100\.0.*\n  two .*\n.*Spearman", run("eval v.bin a.txt p.csv")
    )


def test_phrases(run):
    model = w2vrs.Phrases(threshold=5, delimiter="+", connector_words=["w1", "w2", ","])
    text = "".join(" ".join(line) + "\n" for line in model.fit_transform("corpus.txt"))
    assert "new+york" in text
    options = "--threshold 5 --delimiter + --connector-words w1,w2 , --save p.w2v --scores s.txt"
    run(f"phrases corpus.txt -o joined.gz {options}")
    assert gzip.decompress(Path("joined.gz").read_bytes()).decode() == text
    assert f"new+york {model.scores['new+york']}\n" in Path("s.txt").read_text()
    assert w2vrs.load("p.w2v").connector_words == ("w1", "w2", ",")
    Path("new.txt").write_text("in  new york </s> now\n\nend")
    assert run("phrases new.txt --load p.w2v -o -") == "in new+york </s> now\n\nend\n"
    assert json.loads(run("info p.w2v --json"))["phrases"] == len(model.scores)


def test_an_outputs_name_picks_its_format(run, wv):
    names = ["v.bin", "a.w2v", "b.vec", "c.BIN.gz", "d.w2v.xz", "e.txt"]
    for source, target in itertools.pairwise(names):
        run(f"convert {source} {target}")
        assert_same(target, wv)
    assert gzip.decompress(Path("c.BIN.gz").read_bytes()) == Path("v.bin").read_bytes()
    lines = Path("e.txt").read_text().splitlines(keepends=True)
    assert run("convert v.w2v - --no-header --limit 2") == "".join(lines[1:3])


def test_info_cluster_and_plot(run, wv):
    facts = json.loads(run("info v.bin --json"))
    assert (facts["keys"], facts["vector_size"], facts["first"][0]) == (45, 6, "man")
    classes = zip(wv, wv.cluster(3, seed=4), strict=True)
    assert run("cluster v.bin -k 3 --seed 4") == "".join(f"{k} {c}\n" for k, c in classes)
    run("plot v.bin man woman king -o map.png")
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


def test_demo(run):
    output = run("demo")
    assert "words a second" in output
    neighbours = re.search("directory: (.*)", output)[1].split(", ")
    assert {"directories", "dir", "subdirectories", "subdirectory", "folder"} & set(neighbours)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tarin", "'train'"),
        ("train corpus.txt", "-o"),
        ("train missing.txt -o out", "missing.txt: No such file"),
        ("train corpus.txt -o out --size 9", "--size"),
        ("train corpus.txt -o out --epochs many", "'many' is not a number"),
        ("train corpus.txt -o out --vector-size 0", "--vector-size"),
        ("train corpus.txt -o out --epochs 1.5", "--epochs"),
        ("train corpus.txt -o out --min-count 9999", "--min-count"),
        ("train corpus.txt -o out --model nnlm --sg", "--sg"),
        ("train v.bin -o out", "--encoding"),
        # Since v.bin is no text, these show that the output is checked first.
        ("train v.bin -o missing/out", "missing/out: No such file"),
        ("train v.bin -o out --checkpoint -", "checkpoint must name a file"),
        ("train v.bin -o out --checkpoint=", "No such file"),
        ("train v.bin -o out --init=", "No such file"),
        ("train v.bin -o out --errors surrogateescape", "backslashreplace"),
        ("train v.bin -o out.bin --no-header", "drop --no-header"),
        ("train v.bin -o out --window 1,000", "'1,000' is not a number"),
        pytest.param(f"train v.bin -o out --alpha {10**400}", "must be finite", id="huge alpha"),
        ("convert v.w2v out.bin --no-header", "drop --no-header"),
        ("train v.bin -o out --save-vocab ./out", "two outputs"),
        ("train corpus.txt -o ./corpus.txt", "is an input too"),
        ("phrases . -o corpus.txt", "is an input too"),
        ("phrases corpus.txt -o out --load v.w2v", "holds a KeyedVectors"),
        ("phrases corpus.txt -o out --load v.w2v --passes 2", "drop --passes"),
        ("similar v.bin emperor", "'emperor' is not among"),
        ("similar v.bin king -n -1", "topn"),
        ("similar corpus.txt king", "corpus.txt"),
        ("similar \x1b[2J king", r"\x1b[2J"),
        ("similar v.bin king --vectors documents", "only a Doc2Vec"),
        ("analogy v.bin man king", "three words"),
        ("eval v.bin corpus.txt", "corpus.txt"),
        ("infer v.w2v corpus.txt -o out", "--model doc2vec"),
        ("convert v.w2v out --limit -1", "--limit"),
        ("cluster v.bin -k 0 -o out", "(see -k)"),
        ("plot v.bin man woman king -o out.nope", "nope"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(line, message, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(line.split()) == 2
    output, errors = capsys.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert message in errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_corpus_on_standard_input_is_not_replaced():
    before = Path("corpus.txt").read_bytes()
    with open("corpus.txt", "rb") as corpus:
        command = [*W2VRS, "train", "-", "-o", "corpus.txt"]
        done = subprocess.run(command, stdin=corpus, capture_output=True)
    assert b"is an input too" in done.stderr
    assert Path("corpus.txt").read_bytes() == before


def test_our_own_file_is_known_by_its_content_when_compressed(run, wv):
    run("convert v.bin v.gz --format w2v")
    assert json.loads(run("similar v.gz king --json")) == as_lists(wv.most_similar("king"))


def test_a_query_goes_by_what_was_trained_not_by_later_settings(run):
    model = w2vrs.Doc2Vec(**QUICK).fit("corpus.txt")
    model.set_params(dm=False).save("model.w2v")
    assert json.loads(run("similar model.w2v man --json")) == as_lists(model.wv.most_similar("man"))


def test_commands_make_a_pipeline():
    data = Path("corpus.txt").read_bytes()
    for line in ("phrases - -o -", f"train - -o - {QUICK_OPTIONS}", "similar - king --json"):
        done = subprocess.run([*W2VRS, *line.split()], input=data, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        data = done.stdout
    model = w2vrs.Word2Vec(**QUICK).fit(w2vrs.Phrases().fit_transform("corpus.txt"))
    assert json.loads(data) == as_lists(model.wv.most_similar("king"))


@posix_only
@pytest.mark.parametrize("line", ["similar v.bin", "similar v.bin king", "convert v.bin -", "-h"])
def test_a_closed_pipe_ends_quietly(line):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        command = [*W2VRS, *line.split()]
        done = subprocess.run(command, input=b"king\n", stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


@posix_only
def test_ctrl_c_ends_a_training_without_a_traceback_or_an_output():
    line = "train corpus.txt -o out.bin --epochs 1000000 --workers 1 --progress"
    # A shell starts background jobs with the signal ignored.
    listen = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [*W2VRS, *line.split()], stderr=subprocess.PIPE, preexec_fn=listen
    ) as job:
        seen = b""
        while b"loss" not in seen and job.poll() is None:
            seen += job.stderr.read1()
        job.send_signal(signal.SIGINT)
        assert b"Traceback" not in job.communicate(timeout=60)[1]
    assert job.returncode == 130
    assert not Path("out.bin").exists()


def test_a_query_imports_no_trainer_and_no_extra():
    code = "import sys, w2vrs.cli as c; c.main(['similar', 'v.w2v', 'man']); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "w2vrs.vectors" in modules
    assert not modules & {"w2vrs.word2vec", "w2vrs.nnlm", "tqdm", "matplotlib", "distributed"}
