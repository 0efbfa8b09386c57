"""Eight float32 values as one value inside a kernel.

This is LLVM's portable `<8 x float>`: one AVX register, or two of SSE or NEON. Lanes support
`+`, `-`, `*` and `/` with each other. None of these functions can be called from plain Python.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from npckit.core.kernels.jit import inline

WIDTH = 8

Lanes: TypeAlias = Any

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_HALF = ir.VectorType(ir.FloatType(), WIDTH // 2)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="npckit.Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType()
register_model(_LanesType)(_LanesModel)


def _intrinsic(typer: Callable[..., Any]) -> Callable[..., Lanes]:
    return cast(Callable[..., Lanes], intrinsic(typer))


def _is_flat_float32(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.ndim == 1 and array.layout == "C")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@_intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array[start : start + 8]` of a flat float32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4, typ=_VECTOR)

    return (_LANES(array, types.intp), emit) if _is_flat_float32(array) else None


@_intrinsic
def store(typing: Any, array: Any, start: Any, value: Any) -> Any:
    """`array[start : start + 8] = value`, in a flat float32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return (types.void(array, types.intp, _LANES), emit) if _is_flat_float32(array) else None


@_intrinsic
def splat(typing: Any, number: Any) -> Any:
    """`number` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), args[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)([0] * WIDTH))

    return _LANES(types.float32), emit


@_intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if a < b else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], args[1]), args[2], args[3])

    return _LANES(_LANES, _LANES, _LANES, _LANES), emit


@_intrinsic
def sqrt(typing: Any, value: Any) -> Any:
    """The square root of each lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.sqrt.v8f32"), args
        )

    return _LANES(_LANES), emit


def _shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, len(order))(order))


def _half_addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return [builder.bitcast(builder.gep(data, [at]), _HALF.as_pointer()) for at in args[1:3]]


@_intrinsic
def load_halves(typing: Any, array: Any, low: Any, high: Any) -> Any:
    """Four values from index `low` of a flat float32 array, then four from `high`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _half_addresses(context, builder, signature, args)
        a, b = (builder.load(address, align=4, typ=_HALF) for address in addresses)
        return _shuffle(builder, a, b, list(range(WIDTH)))

    return (_LANES(array, types.intp, types.intp), emit) if _is_flat_float32(array) else None


@_intrinsic
def store_halves(typing: Any, array: Any, low: Any, high: Any, value: Any) -> Any:
    """The reverse of `load_halves`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _half_addresses(context, builder, signature, args)
        for address, order in zip(addresses, ([0, 1, 2, 3], [4, 5, 6, 7]), strict=True):
            builder.store(_shuffle(builder, args[3], args[3], order), address, align=4)
        return context.get_dummy_value()

    signature = types.void(array, types.intp, types.intp, _LANES)
    return (signature, emit) if _is_flat_float32(array) else None


@_intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        byte = ir.IntType(8).as_pointer()
        address = builder.bitcast(_address(context, builder, signature, args), byte)
        kind = ir.FunctionType(ir.VoidType(), [byte, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # read, keep, data
        return context.get_dummy_value()

    return (types.void(array, types.intp), emit) if _is_flat_float32(array) else None


@_intrinsic
def transposed(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four values, taken as the rows of two 4 by 4 matrices side by side, each transposed.

    It turns `load_halves` of items (0, 4), (1, 5), (2, 6) and (3, 7) into x, y, z, w, and back.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        woven = [
            [_shuffle(builder, args[i], args[i + 1], order) for i in (0, 2)]
            for order in ([0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15])
        ]
        rows = [
            _shuffle(builder, upper, lower, order)
            for upper, lower in woven
            for order in ([0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15])
        ]
        return context.make_tuple(builder, signature.return_type, rows)

    return types.UniTuple(_LANES, 4)(_LANES, _LANES, _LANES, _LANES), emit


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    @_intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            # "contract" lets a product and a sum fuse into one instruction.
            return getattr(builder, instruction)(*args, flags=("contract",))

        return _LANES(_LANES, _LANES), emit

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
        return (lambda a, b: apply(a, b)) if a == _LANES and b == _LANES else None

    for each in operators:
        overload(each)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv, operator.itruediv)


@inline
def lesser(a: Lanes, b: Lanes) -> Lanes:
    """Lane by lane; `b` where `a` is NaN."""
    return if_less(a, b, a, b)


@inline
def greater(a: Lanes, b: Lanes) -> Lanes:
    """Lane by lane; `b` where `a` is NaN."""
    return if_less(b, a, a, b)


@inline
def if_set(flag: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    """Lane by lane, `yes if flag > 0 else no`."""
    return if_less(splat(0), flag, yes, no)
