"""What a column of chains may be."""

import re

from mcviz.core.reading import IGNORED

QUANTITY, CHAIN, WALKER, STEP, WEIGHT, LOG_WEIGHT = "quantity", "chain", "walker", "step", "weight", "log-weight"
WARM_UP, TIME, SEGMENT = "warm-up", "time", "segment"
ROLES = (QUANTITY, CHAIN, WALKER, STEP, WEIGHT, LOG_WEIGHT, WARM_UP, TIME, SEGMENT, IGNORED)

Roles = dict[int, str]  # By column.
WARM_UP_WORDS = re.compile(r"(is)?(warmup|burnin|tune|tuning|adaptation)")


def key(text: str) -> str:
    """In lower case, without punctuation."""
    return re.sub(r"[\W_]", "", text.lower())


def having(roles: Roles, *wanted: str) -> list[int]:
    return [column for column, role in roles.items() if role in wanted]
