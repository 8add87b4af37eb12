"""Reading a command's arguments, and wording its errors."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn

_TRUTH = {"1": True, "true": True, "0": False, "false": False}


class Parser(argparse.ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(allow_abbrev=False, **keywords)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see `{self.prog} --help`")

    def read(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Options may stand anywhere, and a setting's flag may be followed by 0 or 1."""
        flags = [a for a in self._actions if isinstance(a, argparse.BooleanOptionalAction)]
        names = {flag.option_strings[0] for flag in flags}
        end = arguments.index("--") if "--" in arguments else len(arguments)
        plain: list[str] = []
        for argument in arguments[:end]:
            name, _, value = argument.partition("=")
            if argument.lower() in _TRUTH and plain and plain[-1] in names:
                name, value = plain.pop(), argument
            if name in names and value.lower() in _TRUTH:
                argument = name if _TRUTH[value.lower()] else f"--no-{name[2:]}"
            plain.append(argument)
        if end < len(arguments):
            return self.parse_args([*plain, *arguments[end:]])
        return self.parse_intermixed_args(plain)

    def explain(self, mistake: Exception) -> str:
        """The library's message, and the options that stand for the keywords in it."""
        if isinstance(mistake, OSError) and mistake.filename is not None:
            return f"{mistake.filename}: {mistake.strerror}"
        message = str(mistake.args[0] if isinstance(mistake, KeyError) else mistake)
        keywords = re.findall(r"\b([a-z_]+)(?:=| must )", message)
        options = {a.dest: a.option_strings[0] for a in self._actions if a.option_strings}
        named = dict.fromkeys(options[keyword] for keyword in keywords if keyword in options)
        return f"{message} (see {', '.join(named)})" if named else message or "out of memory"
