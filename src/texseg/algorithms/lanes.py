"""Sixteen float32 values that a kernel treats as one number, held in vector registers.

Numba vectorises only long, plain loops, and never `exp` or `log`. With `Lanes` a kernel can keep many
sums in registers and run a whole chain of steps at once. LLVM fits them to the processor at hand.

Lanes take ``+ - * /``, `min`, `max` and `abs`, also with a plain number. As everywhere in Numba, places in
arrays are checked only under ``NUMBA_BOUNDSCHECK=1``.
"""

import operator
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import config, extending, njit, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16  # one AVX-512 register, two of AVX2 or four of NEON

Lanes = Any  # exists in compiled code only
intrinsic: Any = extending.intrinsic  # whose annotation counts the typing context among the arguments

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)
_BIAS, _MANTISSA_BITS = _INTEGERS([127] * WIDTH), _INTEGERS([23] * WIDTH)  # of a float32's exponent field
_SHARED = Path(__file__), Path(__file__).with_name("lane_routines.py")
_REVISION = zlib.crc32(b"".join(path.read_bytes() for path in _SHARED))


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function that may use lanes and `lane_routines`.

    Numba's cache notices edits only to a function's own file, so the cache is named after those two.
    """
    function.__qualname__ += f"_{_REVISION:08x}"
    return njit(cache=True, nogil=True, error_model="numpy")(function)


inlined = njit(forceinline=True, error_model="numpy")  # for a step of a kernel's innermost loops


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}"), values)


def _lowering(build: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's form of ``build(builder, *lanes)``, with plain numbers repeated in every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = (
            value if kind == _LANES else _repeat(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in zip(values, signature.args, strict=True)
        )
        return build(builder, *lanes)

    return lower


def _builtin(name: str) -> Callable[..., Any]:
    """One of LLVM's own functions of a vector."""
    return _lowering(lambda builder, values: _call(builder, f"{name}.v{WIDTH}f32", _FLOATS, values))


def _define(function: Any, build: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda one, other: _LANES if _LANES in (one, other) else None)
    for kinds in (_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES):
        lower_builtin(function, *kinds)(_lowering(build))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in getattr(operator, _name), getattr(operator, f"i{_name}"):
        _define(
            _function,
            lambda builder, *pair, own=_instruction: getattr(builder, own)(*pair, flags=["contract"]),
        )
for _function, _order in (min, "<"), (max, ">"):
    _define(
        _function, lambda builder, *pair, own=_order: builder.select(builder.fcmp_ordered(own, *pair), *pair)
    )
type_callable(abs)(lambda _: lambda values: _LANES if values == _LANES else None)
lower_builtin(abs, _LANES)(_builtin("fabs"))


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return _LANES(value), _lowering(lambda builder, values: values)


@intrinsic
def sqrt(_: Any, values: Any) -> Any:
    return _LANES(values), _builtin("sqrt")


@intrinsic
def if_less(_: Any, one: Any, other: Any, then: Any, otherwise: Any) -> Any:
    """``np.where(one < other, then, otherwise)``."""

    def build(builder: Any, *lanes: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *lanes[:2]), *lanes[2:])

    return _LANES(one, other, then, otherwise), _lowering(build)


@intrinsic
def floor(_: Any, values: Any) -> Any:
    return _LANES(values), _builtin("floor")


@intrinsic
def power_of_two(_: Any, exponents: Any) -> Any:
    """Of whole numbers from -126 to 127."""

    def build(builder: Any, own: Any) -> Any:
        biased = builder.add(builder.fptosi(own, _INTEGERS), _BIAS)
        return builder.bitcast(builder.shl(biased, _MANTISSA_BITS), _FLOATS)

    return _LANES(exponents), _lowering(build)


@intrinsic
def exponent(_: Any, values: Any) -> Any:
    """``floor(log2(values))`` of positive numbers."""

    def build(builder: Any, own: Any) -> Any:
        biased = builder.lshr(builder.bitcast(own, _INTEGERS), _MANTISSA_BITS)
        return builder.sitofp(builder.sub(biased, _BIAS), _FLOATS)

    return _LANES(values), _lowering(build)


def _access(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A `load` or a `store`. The masked form is slow on most processors, so it is kept for short ends."""
    array, stored = context.make_array(signature.args[0])(context, builder, values[0]), values[3:]
    start, count = (context.cast(builder, values[own], signature.args[own], types.intp) for own in (1, 2))
    whole = builder.icmp_signed(">=", count, count.type(WIDTH))
    if config.BOUNDSCHECK:  # type: ignore[attr-defined]
        stop = builder.add(start, builder.select(whole, count.type(WIDTH), count))
        for index in start, builder.sub(stop, count.type(1)):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    address = builder.bitcast(builder.gep(array.data, [start]), _FLOATS.as_pointer())

    def plain() -> Any:
        if not stored:
            return builder.load(address, align=4)
        builder.store(*stored, address, align=4)
        return stored[0]

    def masked() -> Any:
        limit = _repeat(builder, builder.trunc(count, ir.IntType(32)))
        where = address, ir.IntType(32)(4), builder.icmp_signed("<", _INTEGERS(list(range(WIDTH))), limit)
        if not stored:
            return _call(builder, f"masked.load.v{WIDTH}f32.p0", _FLOATS, *where, _FLOATS(None))
        _call(builder, f"masked.store.v{WIDTH}f32.p0", ir.VoidType(), *stored, *where)
        return stored[0]

    if signature.args[2] == types.literal(WIDTH):
        return plain()
    result = cgutils.alloca_once(builder, _FLOATS)
    with builder.if_else(whole, likely=True) as branches:
        for branch, access in zip(branches, (plain, masked), strict=True):
            with branch:
                builder.store(access(), result)
    return builder.load(result)


def _is_flat(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, start: Any, count: Any) -> Any:
    """``array.ravel()[start : start + count]`` of contiguous float32, cut or filled with 0 to `WIDTH`."""
    return (_LANES(array, start, count), _access) if _is_flat(array) else None


@intrinsic(prefer_literal=True)
def store(_: Any, array: Any, start: Any, count: Any, values: Any) -> Any:
    """Write the first ``count`` lanes to where `load` would read them."""
    return (_LANES(array, start, count, _LANES), _access) if _is_flat(array) else None
