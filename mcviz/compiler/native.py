"""A formula as machine code, and the `Density` through which kernels call it or any other log-density.

LLVM compiles a formula in milliseconds, and the samplers are compiled once for all targets.
"""

import ctypes
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from mcviz.compiler.instructions import REAL, machine_code, operation
from mcviz.core.formula import Formula, Operand, with_gradient
from mcviz.core.jit import inline, kernel, unordered

_INTEGER = ir.IntType(32)
_VALUE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_void_p)

Axes = np.ndarray | tuple[int, ...]


class Density(NamedTuple):
    """A log-density up to a constant, in any dimension: the addresses of two C functions, and what they read.

    They come from `Compiled`, or from a numba `cfunc`, which must be kept alive while a kernel runs. Neither function
    may change the position, and their values must agree.

    Only the length of `axes` matters. A tuple's length is part of its type, so with a tuple a kernel is compiled for
    that dimension alone and its loops unroll, which pays in the plane. With an array, one kernel serves them all.
    """

    value: int  # double (double *position, double *data)
    value_and_gradient: int  # double (double *position, double *data, double *gradient)
    data: np.ndarray
    axes: Axes


def _signature(arrays: int) -> ir.FunctionType:
    return ir.FunctionType(REAL, [REAL.as_pointer()] * arrays)


def _define(function: ir.Function, formula: Formula) -> None:
    """The body of either function of a `Density`: it returns the first result, and stores any others."""
    builder, known = ir.IRBuilder(function.append_basic_block()), dict[str, ir.Value]()
    for array, names in zip(function.args, (formula.variables, formula.constants), strict=False):
        known |= {name: builder.load(builder.gep(array, [_INTEGER(i)])) for i, name in enumerate(names)}

    def value(operand: Operand) -> ir.Value:
        return known[operand] if isinstance(operand, str) else REAL(operand)

    for (name, args), result in formula.steps.items():
        known[result] = operation(builder, name, [value(arg) for arg in args])
    for i, slope in enumerate(formula.results[1:]):
        builder.store(value(slope), builder.gep(function.args[2], [_INTEGER(i)]))
    builder.ret(value(formula.results[0]))


class Compiled:
    """Its densities are valid only while it is alive: hold on to it for as long as a kernel runs."""

    def __init__(self, formula: Formula) -> None:
        self.formula, module = formula, ir.Module()
        _define(ir.Function(module, _signature(2), "mcviz_value"), formula)
        _define(ir.Function(module, _signature(3), "mcviz_gradient"), with_gradient(formula))
        self._engine = machine_code(module)
        self._value, self._gradient = map(self._engine.get_function_address, ("mcviz_value", "mcviz_gradient"))
        self._axes = (0, 1) if len(formula.variables) == 2 else np.arange(len(formula.variables))

    def density(self, constants: Mapping[str, float]) -> Density:
        """With the formula's constants looked up by name. New values need no new code."""
        data = np.array([constants[name] for name in self.formula.constants], float)
        return Density(self._value, self._gradient, data, self._axes)

    def at(self, *position: float, **constants: float) -> float:
        """The formula's own value, which may be NaN or infinite."""
        point = np.array(position, float).reshape(len(self.formula.variables))
        return _VALUE(self._value)(point.ctypes, self.density(constants).data.ctypes)

    def over(self, *position: np.ndarray | float, **constants: float) -> np.ndarray:
        """The same at many points, whose coordinates are broadcast together."""
        points = np.stack(np.broadcast_arrays(*position), dtype=float)
        values = np.empty(points.shape[1:])
        columns = points.reshape(len(self.formula.variables), values.size)
        _evaluate(self.density(constants), np.ascontiguousarray(columns), np.empty(len(columns)), values.reshape(-1))
        return values


@intrinsic
def _call(typing: Any, address: Any, arrays: Any) -> Any:
    """Call the C function at `address` with a pointer to each of a tuple of contiguous arrays of floats."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, args: Sequence[ir.Value]) -> ir.Value:
        values = zip(arrays, cgutils.unpack_tuple(builder, args[1]), strict=True)
        pointers = [context.make_array(kind)(context, builder, value).data for kind, value in values]
        return builder.call(builder.inttoptr(args[0], _signature(len(pointers)).as_pointer()), pointers)

    fit = all(array.dtype == types.float64 and array.layout == "C" for array in arrays)
    return (types.float64(types.intp, arrays), generate) if fit else None


@kernel
def _evaluate(density: Density, columns: np.ndarray, point: np.ndarray, values: np.ndarray) -> None:
    """`values[i]` = f(`columns[:, i]`), for `columns` of shape (dimension, points). `point` is room for one."""
    for i in range(len(values)):
        for j in range(len(density.axes)):
            point[j] = columns[j, i]
        values[i] = _call(density.value, (point, density.data))


@inline
def log_density(density: Density, position: np.ndarray) -> float:
    """Where the function is undefined, as a logarithm is below zero, or overflows, the density is zero."""
    value = _call(density.value, (position, density.data))
    return value if value < math.inf else -math.inf


@unordered
def _size(axes: Axes, vector: np.ndarray) -> float:
    size = 0.0
    for j in range(len(axes)):
        size += abs(vector[j])
    return size


@inline
def log_density_and_gradient(density: Density, position: np.ndarray, gradient: np.ndarray) -> float:
    """The same, and the gradient, or zeros where there is none: any fixed field of slopes leaves a sampler exact."""
    value = _call(density.value_and_gradient, (position, density.data, gradient))
    size = _size(density.axes, gradient)
    for j in range(0 if size < math.inf else len(density.axes)):  # An `if` would make numba count references.
        gradient[j] = 0.0
    return value if value < math.inf else -math.inf
