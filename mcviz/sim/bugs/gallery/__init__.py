"""The models that come with mcviz. Each is NAME.bug in this folder, with its data in NAME.json."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from mcviz.core.dataset import Dataset
from mcviz.files.model_data import read_text

FOLDER = Path(__file__).parent


class Example(NamedTuple):
    title: str
    monitor: str
    watch: str = ""


EXAMPLES = {
    "pumps": Example("Pump failures", "total beta theta"),
}


def code_path(name: str) -> Path:
    return FOLDER / f"{name}.bug"


@cache
def data_of(name: str) -> Dataset:
    return read_text((FOLDER / f"{name}.json").read_text(encoding="utf-8"), f"{name}.json")
