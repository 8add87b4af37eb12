"""`phrases`."""

from collections.abc import Sequence

from w2vrs._core.phrases import block_text
from w2vrs._saved import load
from w2vrs._writing import atomic_write
from w2vrs.cli import _files
from w2vrs.cli._parser import Parser
from w2vrs.cli._settings import add_settings, settings_of
from w2vrs.cli._terminal import screened
from w2vrs.phrases import Phrases


def run_phrases(parser: Parser, arguments: Sequence[str]) -> None:
    parser.usage = "w2vrs phrases CORPUS... -o OUT [options]"
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=_files.CORPUS_HELP)
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help='UTF-8 text; "-" is standard output'
    )
    parser.add_argument("--scores", metavar="FILE", help="write each phrase and its score")
    parser.add_argument("--save", metavar="FILE", help="keep the phrases in a .w2v file")
    parser.add_argument("--load", metavar="FILE", help="join the phrases that --save kept")
    _files.add_text_options(parser)
    add_settings(parser, Phrases)
    options = parser.read(arguments)

    corpus, settings = _files.corpus_files(options.corpus), settings_of(options, Phrases)
    _files.check_outputs([options.output, options.scores, options.save], [*corpus, options.load])
    if options.load:
        if fixed := [name for name in settings if name not in ("workers", "progress")]:
            raise ValueError(f"--load finds no new phrases; drop --{fixed[0].replace('_', '-')}")
        model = load(options.load)
        if not isinstance(model, Phrases):
            raise ValueError(f"{options.load} holds a {model._kind}; give a file from --save")
        join = model.set_params(**{"workers": None, "progress": None, **settings}).transform
        joined = join(corpus, **_files.text_keywords(options))
    else:
        model = Phrases(**settings)
        joined = model.fit_transform(corpus, **_files.text_keywords(options))
    with screened(), atomic_write(options.output) as stream:
        for block in range(joined.ids.block_count):
            text = block_text(joined.ids, block).decode("utf-8", "surrogatepass")
            stream.write(text.encode("utf-8", options.errors))
    if options.scores:
        _files.write_table(options.scores, model.scores, model.scores.values())
    if options.save:
        with screened():
            model.save(options.save)
