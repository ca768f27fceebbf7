"""The argument parser that all commands share."""

import argparse
from collections.abc import Callable, Sequence
from typing import NoReturn

from reviewspan.cli import COMMANDS
from reviewspan.modeling.errors import suggestion


def whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"takes a whole number, {least} or more, not {text}")
        return int(text)

    return parse


class Parser(argparse.ArgumentParser):
    """Takes `--a-b` and `--a_b` alike, and answers a wrong flag in one line."""

    def __init__(self, command: str) -> None:
        summary = COMMANDS[command]
        super().__init__(
            f"reviewspan {command}",
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
        )

    def parse(self, argv: Sequence[str]) -> argparse.Namespace:
        args, unknown = self.parse_known(argv)
        if unknown:
            flag = unknown[0].partition("=")[0]
            self.error(f"unknown argument {flag}{suggestion(flag, self._option_string_actions)}")
        return args

    def parse_known(self, argv: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
        return self.parse_known_args([self._respell(word) for word in argv])

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")

    def _respell(self, word: str) -> str:
        flag, equals, value = word.partition("=")
        for known in self._option_string_actions:
            if known.replace("_", "-") == flag.replace("_", "-"):
                return known + equals + value
        return word
