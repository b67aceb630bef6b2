"""Operations as LLVM instructions, on one number or on a vector of them, and a module as machine code."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import binding, ir

from mcviz.compiler.formula import COMPARISONS

REAL, WORD, LANE = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
_INSTRUCTIONS = {"+": ir.IRBuilder.fadd, "-": ir.IRBuilder.fsub, "*": ir.IRBuilder.fmul, "/": ir.IRBuilder.fdiv}
_INTRINSICS = {"abs": "llvm.fabs", "sqrt": "llvm.sqrt", "floor": "llvm.floor"}  # The rest have their names in C.
_SMALL_POWERS = range(-16, 17)  # These become a few multiplications, which cost less than a call of pow.
_LOG_2 = 0.6931471803691238, 1.9082149292705877e-10  # In two parts, of which the first times an exponent is exact.
_ROUNDER = 1.5 * 2**52  # Adding it leaves the nearest whole number in a float's lowest bits.


def like(value: ir.Value, element: ir.Type) -> ir.Type:
    """The type that holds as many of `element` as `value` has lanes."""
    return ir.VectorType(element, value.type.count) if isinstance(value.type, ir.VectorType) else element


def constant(kind: ir.Type, number: float) -> ir.Constant:
    return kind([number] * kind.count) if isinstance(kind, ir.VectorType) else kind(number)


def call(builder: ir.IRBuilder, symbol: str, args: Sequence[ir.Value], result: ir.Type = REAL) -> ir.Value:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(builder.module.globals.get(symbol) or ir.Function(builder.module, signature, symbol), args)


def lane_by_lane(builder: ir.IRBuilder, args: Sequence[ir.Value], each: Callable[..., Any]) -> ir.Value:
    """Apply `each`, which gives a real number or nothing, to one lane of the arguments at a time."""
    if not isinstance(args[0].type, ir.VectorType):
        return each(*args)
    result = like(args[0], REAL)(ir.Undefined)
    for lane in map(LANE, range(args[0].type.count)):
        value = each(*(builder.extract_element(arg, lane) for arg in args))
        result = result if value is None else builder.insert_element(result, value, lane)
    return result


def _truth(value: ir.Value) -> ir.Value | None:
    """The comparison that a 0 or 1 was made from."""
    return value.operands[0] if getattr(value, "opname", "") == "uitofp" else None


def _polynomial(builder: ir.IRBuilder, x: ir.Value, coefficients: Sequence[float]) -> ir.Value:
    """By Estrin's scheme, whose steps overlap where Horner's wait for each other."""
    terms = [constant(x.type, each) for each in coefficients]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        sums = [builder.fadd(a, builder.fmul(b, x, flags=["contract"]), flags=["contract"]) for a, b in pairs]
        terms, x = sums + terms[2 * len(sums) :], builder.fmul(x, x)
    return terms[0]


def _exp(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """2ᵏ exp(r) with |r| ≤ (log 2)/2, by Taylor's series. Results below 10⁻³⁰⁷ are zero."""
    real, word = (lambda number, kind=kind: constant(like(x, kind), number) for kind in (REAL, WORD))
    shifted = builder.fadd(builder.fmul(x, real(1 / math.log(2))), real(_ROUNDER))
    k, r = builder.fsub(shifted, real(_ROUNDER)), x
    for part in _LOG_2:
        r = builder.fsub(r, builder.fmul(k, real(part), flags=["contract"]), flags=["contract"])
    power = builder.shl(builder.add(builder.bitcast(shifted, like(x, WORD)), word(1023)), word(52))
    series = _polynomial(builder, r, [1 / math.factorial(n) for n in range(13)])
    return flushed(builder, x, builder.fmul(series, builder.bitcast(power, x.type)))


def flushed(builder: ir.IRBuilder, x: ir.Value, value: ir.Value) -> ir.Value:
    """The `value` of exp(x), or zero or infinity beyond the range of the vector form."""
    real = partial(constant, x.type)
    value = builder.select(builder.fcmp_ordered("<", x, real(-708.0)), real(0.0), value)
    return builder.select(builder.fcmp_ordered(">", x, real(709.4)), real(math.inf), value)


def _log(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """k log 2 + 2 atanh((m − 1)/(m + 1)), for x = 2ᵏm with m within √2 of 1. Below 10⁻³⁰⁸ it is about −709."""
    real, word = (lambda number, kind=kind: constant(like(x, kind), number) for kind in (REAL, WORD))
    root_half = 0x3FE6A09E667F3BCD
    bits = builder.add(builder.bitcast(x, like(x, WORD)), word((1023 << 52) - root_half))
    biased = builder.bitcast(builder.or_(builder.lshr(bits, word(52)), word(0x433 << 52)), x.type)
    m = builder.bitcast(builder.add(builder.and_(bits, word((1 << 52) - 1)), word(root_half)), x.type)
    s = builder.fdiv(builder.fsub(m, real(1.0)), builder.fadd(m, real(1.0)))
    series = builder.fmul(s, _polynomial(builder, builder.fmul(s, s), [2 / (2 * n + 1) for n in range(10)]))
    value = builder.fadd(builder.fmul(builder.fsub(biased, real(2.0**52 + 1023)), real(math.log(2))), series)
    value = builder.select(builder.fcmp_ordered("<", x, real(math.inf)), value, x)
    edge = builder.select(builder.fcmp_ordered("==", x, real(0.0)), real(-math.inf), real(math.nan))
    return builder.select(builder.fcmp_ordered(">", x, real(0.0)), value, edge)


def operation(builder: ir.IRBuilder, name: str, args: Sequence[ir.Value], flags: Sequence[str] = ()) -> ir.Value:
    """One of the operations of `formula`. Any other name is that of a C function of real numbers."""
    kind, truths = args[0].type, list(map(_truth, args))
    vector = isinstance(kind, ir.VectorType)
    if name == "*" and all(truths):
        return builder.uitofp(builder.and_(*truths), kind)
    if name in _INSTRUCTIONS:
        return _INSTRUCTIONS[name](builder, *args, flags=flags)
    if name in COMPARISONS:
        return builder.uitofp(builder.fcmp_ordered(name, *args), kind)
    if name == "if":
        return builder.select(truths[0] or builder.fcmp_ordered("!=", args[0], constant(kind, 0.0)), *args[1:])
    if name in _INTRINSICS:
        return call(builder, f"{_INTRINSICS[name]}.{f'v{kind.count}' if vector else ''}f64", args, kind)
    if vector and name in ("exp", "log"):
        return (_exp if name == "exp" else _log)(builder, args[0])
    if name == "^" and isinstance(args[1], ir.Constant) and args[1].constant in _SMALL_POWERS:
        return call(builder, "llvm.powi.f64.i32", [args[0], LANE(int(args[1].constant))])
    return lane_by_lane(builder, args, lambda *lanes: call(builder, "pow" if name == "^" else name, lanes))


def machine_code(module: ir.Module, tuned: bool = False) -> Any:
    """An engine whose functions last as long as it does. If `tuned`, they use all that this processor has."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    host = {"cpu": binding.get_host_cpu_name(), "features": binding.get_host_cpu_features().flatten()} if tuned else {}
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(jit=True, **host)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    engine.finalize_object()
    return engine
