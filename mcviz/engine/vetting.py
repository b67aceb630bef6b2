"""Checks on a model from outside the package, so that a slip in it gets a message and not a wrong answer."""

import hashlib
import re
from typing import Any

import numpy as np

from mcviz.core.draws import Quantity
from mcviz.core.errors import InputError, listed, quote
from mcviz.core.model import Model
from mcviz.core.params import Number, Values

# No parameter may have these names: Run, the commands and the replicates study have options called so.
_RESERVED = re.compile(
    "model|preset|seed|chains|thin|memory|steps|burn_in|mcse|quantity|replicates|tab|file|help|quiet|json|csv|table"
    "|plot|animation|coda|save|panel|pin|log_steps|dark|frames|keys|values|items|get"
    "|caption|figure_size|type_size|transparent|explain"
)
_TRIAL = 100  # Steps.
_RUBBISH: Any = np.array([101, 113]).reshape(2, 1, 1)  # Any two values will do.


def _require(holds: object, model: Model, rule: str) -> None:
    if not holds:
        raise InputError(f"in the model {model.name}, {rule}")


def check_declarations(model: Any) -> Model:
    model = model() if isinstance(model, type) and issubclass(model, Model) else model
    if not (isinstance(model, Model) and all(hasattr(model, part) for part in ("name", "title", "params"))):
        raise InputError(f"{quote(model)} is not an mcviz.Model with a name, a title and params")
    _require(re.fullmatch("[a-z][a-z0-9_-]*", model.name), model, "the name must be in lower case, such as my-model")
    _require(Values in getattr(model.params, "__mro__", ()), model, "params must be a subclass of mcviz.Values")
    for name in (name for name, member in vars(Model).items() if callable(member)):
        _require(callable(getattr(model, name)), model, f"{name} must be a method")
    _require(all(flag.endswith("__") for flag in model.flags), model, "flags must be a tuple of names that end in __")
    for d in model.declared({}):
        _require(not _RESERVED.fullmatch(d.name), model, f"rename {d.name}: mcviz has an option that is called so")
        _require(d.effect in ("live", "restart", "view"), model, f"the effect of {d.name} must be live or restart")
        _require(d.default is None or d.parse(d.default) == d.default, model, f"{d.name} must be {d.expects}")
        from_zero = isinstance(d, Number) and d.log and (d.slider or [d.low])[0] <= 0
        _require(not from_zero, model, f"the logarithmic slider of {d.name} must start above 0")
    for preset in (None, *model.presets):
        model.initial(preset, {})
    return model


def check_shapes(model: Model, p: Values) -> None:
    first, second = (model.init(p, np.random.default_rng(0), chain) for chain in range(2))
    plain = hasattr(first, "_fields") and all(isinstance(a, np.ndarray) and a.dtype.kind in "biufc" for a in first)
    _require(plain, model, "init must return a NamedTuple of arrays of numbers: that is what is saved")
    _require(not any(map(np.may_share_memory, first, second)), model, "init must make new arrays for each chain")
    _require(all(isinstance(q, Quantity) for q in model.quantities(p)), model, "each quantity must be a Quantity")
    names = ["chain", "step", "segment", *model.columns(p)]  # Those three begin every row of a CSV.
    _require(len(set(names)) == len(names), model, "quantities need distinct names, other than chain, step and segment")


def try_out(model: Model, p: Values) -> str:
    """Take the same steps twice, batched differently, over different rubbish. Returns a digest of them."""
    names = np.array(model.columns(p))
    whole, pieces = np.tile(_RUBBISH, (1, _TRIAL, len(names))).astype(model.dtype)
    for rows, cuts in (whole, []), (pieces, [1, 8]):
        state = model.init(p, rng := np.random.Generator(np.random.SFC64(0)), 0)
        for step, batch in zip([0, *cuts], np.split(rows, cuts), strict=True):
            model.advance(state, p, rng, step, batch)
    unfilled = names[np.equal([whole, pieces], _RUBBISH).all(axis=0).any(axis=0)]
    _require(not len(unfilled), model, f"advance must fill every row of out, but leaves gaps in {listed(unfilled)}")
    rule = "the same seed must give the same steps: keep all memory in the state, and draw from rng one step at a time"
    _require(np.allclose(whole, pieces, atol=0, equal_nan=True), model, rule)
    return hashlib.sha256(whole.astype(np.float32).data).hexdigest()  # Processors differ in a double's last digits.
