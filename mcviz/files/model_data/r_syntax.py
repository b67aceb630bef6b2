"""The part of R's syntax that data is written in, as a tree."""

from functools import cache
from typing import Any

from lark import Lark, Tree, UnexpectedCharacters, UnexpectedInput

from mcviz.core.errors import InputError, quote
from mcviz.files.model_data.arrays import place
from mcviz.files.model_data.limits import MOST_TOKENS
from mcviz.files.model_data.plain_numbers import NUMBER, UNSIGNED

# RUN is many arguments in one token, which is what makes a long vector quick to read.
_GRAMMAR = rf"""
start: (assignment | call | ";" | ",")*
assignment: (NAME | STRING | QUOTED) ("<-" | "=") sum
call: NAME "(" (RUN | argument ",")* argument? ")"
?argument: sum | (NAME | STRING | QUOTED) "=" sum -> named

?sum: product | sum SIGN product -> binary
?product: span | product TIMES span -> binary
?span: signed | span COLON signed -> binary
?signed: power | SIGN signed -> unary
?power: atom | atom POWER signed -> binary
?atom: NUMBER | NAME | STRING | QUOTED | call | "(" sum ")"

RUN.2: /(?:{NUMBER}\s*+,\s*+){{4,}}+/
NUMBER: /{UNSIGNED}/
NAME: /(?!\.[0-9])(?:[^\W\d]|\.)[\w.]*+/
STRING: /"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|“[^”\n]*+”/
QUOTED: /`[^`\n]++`/
SIGN: /[-+−]/
TIMES: /[*\/]/
POWER: "^"
COLON: ":"
%ignore /#[^\n]*+/
%ignore /\s++/
"""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _mistake(text: str, source: str, error: Any) -> InputError:
    ended = getattr(getattr(error, "token", None), "type", "") == "$END"
    at = len(text.rstrip()) if ended else error.pos_in_stream
    found = text[at] if isinstance(error, UnexpectedCharacters) else str(error.token).partition(",")[0] or ","
    allowed = error.allowed if isinstance(error, UnexpectedCharacters) else error.expected
    if "NUMBER" in allowed:
        wanted = "a value"
    elif text.count("(", 0, at) > text.count(")", 0, at):
        wanted = "a comma or )"
    else:
        wanted = "name <- value, or list(name = value, …)"
    hint = ": the model's text goes apart from its data" if found in "{~" and not ended else ""
    problem = f"expected {wanted}, not {'the end' if ended else quote(found)}{hint}"
    return InputError(f"{place(text, source, at)}: {problem}", at)


def parse(text: str, source: str) -> Tree:
    parser, token = _parser().parse_interactive(text), None
    try:
        for count, token in enumerate(parser.iter_parse()):
            if count > MOST_TOKENS:
                at = token.start_pos or 0
                problem = f"there are over {MOST_TOKENS:,} items besides plain numbers: use CSV for so much text"
                raise InputError(f"{place(text, source, at)}: {problem}", at)
        return parser.feed_eof(token)
    except UnexpectedInput as error:
        raise _mistake(text, source, error) from None
