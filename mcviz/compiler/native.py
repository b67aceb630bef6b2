"""A formula as machine code, which the samplers call through a pointer.

LLVM compiles a formula in milliseconds, and the samplers are compiled once for all targets.
"""

import ctypes
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

from mcviz.compiler.formula import COMPARISONS, Formula, Operand, gradient, parse
from mcviz.core.jit import inline, kernel

Pointers = tuple[int, int, float]  # The addresses of the log-density and of its gradient, and ρ.

_REAL = ir.DoubleType()
_VARIABLES = ("x", "y", "rho")
_VALUE = ir.FunctionType(_REAL, [_REAL] * 3)
_SLOPES = ir.FunctionType(ir.LiteralStructType([_REAL] * 2), [_REAL] * 3)
_INSTRUCTIONS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_SYMBOLS = {"abs": "llvm.fabs.f64", "sqrt": "llvm.sqrt.f64", "^": "pow"}  # The rest have their names in C.


def _operation(builder: ir.IRBuilder, name: str, args: Sequence[ir.Value]) -> ir.Value:
    if name in _INSTRUCTIONS:
        return getattr(builder, _INSTRUCTIONS[name])(*args)
    if name in COMPARISONS:
        return builder.uitofp(builder.fcmp_ordered(name, *args), _REAL)
    if name == "if":
        return builder.select(builder.fcmp_ordered("!=", args[0], _REAL(0)), args[1], args[2])
    symbol = _SYMBOLS.get(name, name)
    if name == "^" and isinstance(args[1], ir.Constant) and args[1].constant in range(-16, 17):
        symbol, args = "llvm.powi.f64.i32", [args[0], ir.IntType(32)(int(args[1].constant))]
    module = builder.module
    signature = ir.FunctionType(_REAL, [arg.type for arg in args])
    return builder.call(module.globals.get(symbol) or ir.Function(module, signature, symbol), args)


def _define(module: ir.Module, name: str, signature: ir.FunctionType, formula: Formula) -> None:
    function = ir.Function(module, signature, name)
    builder = ir.IRBuilder(function.append_basic_block())
    known = dict(zip(_VARIABLES, function.args, strict=True))

    def value(operand: Operand) -> ir.Value:
        return known[operand] if isinstance(operand, str) else _REAL(operand)

    for (operation, args), result in formula.steps.items():
        known[result] = _operation(builder, operation, [value(arg) for arg in args])
    returned = value(formula.results[0])
    if signature is _SLOPES:
        returned = builder.insert_value(signature.return_type(ir.Undefined), returned, 0)
        returned = builder.insert_value(returned, value(formula.results[1]), 1)
    builder.ret(returned)


class Compiled:
    """Its addresses are valid only while it is alive: hold on to it for as long as a kernel runs."""

    def __init__(self, text: str) -> None:
        formula = parse(text, _VARIABLES)
        module = ir.Module()
        _define(module, "mcviz_value", _VALUE, formula)
        _define(module, "mcviz_slopes", _SLOPES, gradient(formula))
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(jit=True)
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
        self._engine.finalize_object()
        self.addresses: tuple[int, int] = (
            self._engine.get_function_address("mcviz_value"),
            self._engine.get_function_address("mcviz_slopes"),
        )
        self._call = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)(self.addresses[0])

    def at(self, x: float, y: float, rho: float = 0.0) -> float:
        """The formula's own value, which may be NaN or infinite."""
        return self._call(x, y, rho)

    def over(self, x: np.ndarray | float, y: np.ndarray | float, rho: float = 0.0) -> np.ndarray:
        """The same at many points."""
        xs, ys = (np.array(part, float, order="C") for part in np.broadcast_arrays(x, y))
        _evaluate(self.addresses[0], rho, xs.reshape(-1), ys.reshape(-1))
        return xs


compiled: Callable[[str], Compiled] = lru_cache(maxsize=32)(Compiled)


def _caller(signature: ir.FunctionType, returns: types.Type) -> Callable[..., Any]:
    def generate(context: Any, builder: ir.IRBuilder, _: Any, args: Sequence[ir.Value]) -> ir.Value:
        result = builder.call(builder.inttoptr(args[0], signature.as_pointer()), args[1:])
        if signature is _VALUE:
            return result
        return context.make_tuple(builder, returns, [builder.extract_value(result, i) for i in range(2)])

    def call(typing: Any, address: Any, x: Any, y: Any, rho: Any) -> tuple[Any, Callable[..., ir.Value]]:
        return returns(types.intp, types.float64, types.float64, types.float64), generate

    return intrinsic(call)


_value = _caller(_VALUE, types.float64)
_slopes = _caller(_SLOPES, types.UniTuple(types.float64, 2))


@kernel
def _evaluate(address: int, rho: float, x: np.ndarray, y: np.ndarray) -> None:
    for i in range(len(x)):
        x[i] = _value(address, x[i], y[i], rho)


@inline
def log_density(target: Pointers, x: float, y: float) -> float:
    """Where the formula is undefined, as log(x) is below zero, or overflows, the density is zero."""
    value = _value(target[0], x, y, target[2])
    return value if value < math.inf else -math.inf


@inline
def slope(target: Pointers, x: float, y: float) -> tuple[float, float]:
    """The gradient, or zero where there is none: any fixed field of slopes leaves a sampler exact."""
    dx, dy = _slopes(target[1], x, y, target[2])
    return (dx, dy) if abs(dx) + abs(dy) < math.inf else (0.0, 0.0)
