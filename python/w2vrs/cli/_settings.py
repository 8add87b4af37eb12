"""A model's keywords as options, taken from its constructor's signature and its docstring."""

import argparse
import inspect
import re
from typing import Any

from w2vrs.cli._parser import Parser


def add_settings(parser: Parser, model: type) -> None:
    group = parser.add_argument_group(f"settings of {model.__name__}")
    described = _descriptions(model)
    for name, keyword in inspect.signature(model).parameters.items():
        kinds = set(re.findall(r"\w+", str(keyword.annotation)))
        form: dict[str, Any]
        if "bool" in kinds:
            form = {"action": argparse.BooleanOptionalAction}
        elif "Collection" in kinds:
            form = {"action": _Words, "nargs": "+", "metavar": "WORD"}
        elif isinstance(keyword.default, str):
            form = {"metavar": "TEXT"}
        else:
            form = {"type": _number, "metavar": "N[,N]" if "tuple" in kinds else "N"}
        text = described.get(name, "")
        if keyword.default not in (None, ()):
            default = keyword.default
            text += f" (default: {('off', 'on')[default] if 'bool' in kinds else default})"
        option = "--" + name.replace("_", "-")
        group.add_argument(option, default=argparse.SUPPRESS, help=text.replace("%", "%%"), **form)


def settings_of(options: argparse.Namespace, model: type) -> dict[str, Any]:
    """The keywords that were given."""
    names = inspect.signature(model).parameters
    return {name: value for name, value in vars(options).items() if name in names}


def _descriptions(model: type) -> dict[str, str]:
    """The "Args:" sections of the class and its bases. `a, b: text` describes two keywords."""
    described: dict[str, str] = {}
    for cls in reversed(model.__mro__):
        section = inspect.cleandoc(cls.__doc__ or "").partition("Args:\n")[2]
        for names, text in re.findall(r"(?m)^ {4}(\w[\w, ]*): (.*(?:\n {5,}.*)*)", section):
            described |= dict.fromkeys(names.split(", "), " ".join(text.split()).replace("`", ""))
    return described


def _number(text: str) -> object:
    """A number, several with commas between them, or "none". The model checks the rest."""
    # In "1,000" and "0,025" the comma is a part of one number.
    if "," in text and not re.search(r",0\d", text):
        return tuple(map(_number, text.split(",")))
    if text.lower() == "none":
        return None
    try:
        return int(text) if re.fullmatch(r"\s*[-+]?[\d_]+\s*", text) else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number like 1000 or 0.5") from None


class _Words(argparse.Action):
    """Words with spaces or commas between them. A comma by itself is a word."""

    def __call__(self, parser: Any, options: Any, values: Any, option: Any = None) -> None:
        parts = " ".join(values).split()
        words = [word for part in parts for word in re.findall("[^,]+", part) or [part]]
        setattr(options, self.dest, (*getattr(options, self.dest, ()), *words))
