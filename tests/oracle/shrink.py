"""Makes a failing query shorter, by dropping runs of tokens for as long as it still fails."""
import re
from typing import Callable, Iterator

from syntax import tokens


def shorter(words: list[str]) -> Iterator[list[str]]:
    for length in range(len(words) - 1, 0, -1):
        for start in range(1, len(words) - length + 1):
            run = words[start:start + length]
            if run.count("(") == run.count(")"):
                yield words[:start] + words[start + length:]
    for start, word in enumerate(words):
        depth = 0
        for end in range(start, len(words) if word == "(" else 0):
            depth += (words[end] == "(") - (words[end] == ")")
            if not depth:
                yield words[:start] + words[start + 1:end] + words[end + 1:]
                yield words[:start - 1] + words[start + 1:end] + words[end + 1:]
                break


def spelled(words: list[str]) -> str:
    text = ""
    for word in words:
        glued = not text or word in ".,)" or text[-1] in ".(" or (
            word == "(" and re.search(r"[a-z2]$", text))
        text += word if glued else " " + word
    return text


def shrink(sql: str, still_fails: Callable[[str], bool]) -> str:
    words = tokens(sql)
    while found := next((less for less in shorter(words) if still_fails(spelled(less))), None):
        words = found
    return spelled(words)
