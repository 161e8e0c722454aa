"""A vector type for kernels: a *lane* is eight words.

LLVM maps a lane to one AVX-512 register, two of AVX2 or four of NEON, so one kernel serves every
processor. Lanes support ``& | ^ ~ + - *``. `load` and `store` never pass the end of their line.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANE = 8
type Lane = Any
"""Such a vector inside a kernel. Python has no type for it."""
_I1, _I8, _I32, _I64 = (ir.IntType(bits) for bits in (1, 8, 32, 64))
_WORDS = ir.VectorType(_I64, LANE)
_OCTETS = ir.VectorType(_I8, 64)


class _LaneType(types.Type):
    pass


_lane = _LaneType("Lane")
_int, _word = types.int64, types.uint64


@register_model(_LaneType)
class _LaneModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORDS)


def _instruction(result: Any, *operands: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of ``emit(builder, *values)``.

    An operand of None is a contiguous 1-D array, and is passed on as (pointer, length).
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def operand(kind: Any, value: Any) -> Any:
                if not isinstance(kind, types.Array):
                    return value
                array = context.make_array(kind)(context, builder, value)
                return array.data, array.nitems

            value = emit(builder, *map(operand, signature.args, values))
            return context.get_dummy_value() if value is None else value

        def typed(*given: Any) -> Any:
            kinds = (own or other for own, other in zip(operands, given, strict=True))
            return result(*kinds), generate

        by_arity: dict[int, Callable[..., Any]] = {
            1: lambda _, a: typed(a),
            2: lambda _, a, b: typed(a, b),
            3: lambda _, a, b, c: typed(a, b, c),
        }
        return intrinsic(by_arity[len(operands)])

    return define


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(order))(order))


def _splat(builder: Any, value: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_WORDS(None), value, _I32(0)), [0] * LANE)


def _access(builder: Any, line: Any, at: Any, vector: Any, value: Any = None) -> Any:
    """Load a `vector` from ``line[at:]``, or store `value` there, masked at the line's end."""
    data, length = line
    pointer = builder.bitcast(builder.gep(data, [at]), vector.as_pointer())
    left = builder.sub(length, at)
    size, suffix = vector.element.width // 8, f"v{vector.count}{vector.element}.p0"
    slot = cgutils.alloca_once(builder, vector)
    with builder.if_else(builder.icmp_signed(">=", left, _I64(vector.count))) as (whole, part):
        with whole:
            if value is None:
                builder.store(builder.load(pointer, align=size), slot)
            else:
                builder.store(value, pointer, align=size)
        with part:
            bits = builder.sub(builder.shl(_I64(1), left), _I64(1))
            bits = builder.trunc(bits, ir.IntType(vector.count))
            where = pointer, _I32(size), builder.bitcast(bits, ir.VectorType(_I1, vector.count))
            if value is None:
                loaded = _call(builder, f"llvm.masked.load.{suffix}", vector, *where, vector(None))
                builder.store(loaded, slot)
            else:
                _call(builder, f"llvm.masked.store.{suffix}", ir.VoidType(), value, *where)
    return builder.load(slot) if value is None else None


@_instruction(_lane, None, _int)
def load(builder: Any, line: Any, at: Any) -> Any:
    """``line[at : at + 8]``, filled up with zeros."""
    return _access(builder, line, at, _WORDS)


@_instruction(types.void, None, _int, _lane)
def store(builder: Any, line: Any, at: Any, lane: Any) -> None:
    """Write as much of `lane` as fits to ``line[at:]``."""
    _access(builder, line, at, _WORDS, lane)


def _lane_at(builder: Any, line: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(line[0], [at]), _WORDS.as_pointer())


@_instruction(_lane, None, _int)
def load_whole(builder: Any, line: Any, at: Any) -> Any:
    """`load`, for a line that is known to hold the whole lane."""
    return builder.load(_lane_at(builder, line, at), align=8)


@_instruction(types.void, None, _int, _lane)
def store_whole(builder: Any, line: Any, at: Any, lane: Any) -> None:
    """`store`, for a line that is known to hold the whole lane."""
    builder.store(lane, _lane_at(builder, line, at), align=8)


@_instruction(types.void, None, _int)
def prefetch(builder: Any, line: Any, at: Any) -> None:
    """Ask for the lane at `at` to be brought into the cache. It may lie in two cache lines."""
    for word in 0, LANE - 1:
        pointer = builder.gep(line[0], [builder.add(at, _I64(word))])
        where = builder.bitcast(pointer, _I8.as_pointer())
        for_reading, keep_close, as_data = _I32(0), _I32(3), _I32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), where, for_reading, keep_close, as_data)


@_instruction(_word, None, _int)
def load_cells(builder: Any, cells: Any, at: Any) -> Any:
    """The bytes ``cells[at : at + 64]`` as the bits of a word."""
    octets = _access(builder, cells, at, _OCTETS)
    return builder.bitcast(builder.icmp_unsigned("!=", octets, _OCTETS(None)), _I64)


@_instruction(types.void, None, _int, _word)
def store_cells(builder: Any, cells: Any, at: Any, word: Any) -> None:
    """Write the bits of a word as bytes to ``cells[at:]``."""
    bits = builder.bitcast(word, ir.VectorType(_I1, 64))
    _access(builder, cells, at, _OCTETS, builder.zext(bits, _OCTETS))


@_instruction(_lane, _word)
def splat(builder: Any, word: Any) -> Any:
    """Eight copies of a word."""
    return _splat(builder, word)


@_instruction(_lane, _lane)
def ones_in(builder: Any, lane: Any) -> Any:
    """The popcount of each word."""
    return _call(builder, "llvm.ctpop.v8i64", _WORDS, lane)


@_instruction(_lane, _lane, _lane)
def times(builder: Any, a: Any, b: Any) -> Any:
    """The product of each pair of words, both below 2^32."""
    low = _WORDS([2**32 - 1] * LANE)
    return builder.mul(builder.and_(a, low), builder.and_(b, low))


@_instruction(_lane, _lane, _lane)
def is_below(builder: Any, a: Any, b: Any) -> Any:
    """A full word where that of `a` is less than that of `b`, as signed numbers; else an empty."""
    return builder.sext(builder.icmp_signed("<", a, b), _WORDS)


@_instruction(_lane, _lane, _int)
def clipped(builder: Any, lane: Any, most: Any) -> Any:
    """Each word, as a signed number, brought into the range from 0 to `most`."""
    lane = _call(builder, "llvm.smax.v8i64", _WORDS, lane, _WORDS(None))
    return _call(builder, "llvm.smin.v8i64", _WORDS, lane, _splat(builder, most))


@_instruction(_lane, None, _lane)
def look_up(builder: Any, table: Any, indices: Any) -> Any:
    """``table[indices]``."""
    entries = _WORDS(None)
    for at in map(_I32, range(LANE)):
        entry = builder.load(builder.gep(table[0], [builder.extract_element(indices, at)]))
        entries = builder.insert_element(entries, entry, at)
    return entries


@_instruction(_int, _lane)
def total(builder: Any, lane: Any) -> Any:
    """The sum of the words."""
    return _call(builder, "llvm.vector.reduce.add.v8i64", _I64, lane)


@_instruction(_int, _lane)
def nonzero(builder: Any, lane: Any) -> Any:
    """One bit for each word that is not zero."""
    flags = builder.icmp_unsigned("!=", lane, _WORDS(None))
    return builder.zext(builder.bitcast(flags, _I8), _I64)


@_instruction(_lane, _lane, _int)
def shift_up(builder: Any, lane: Any, bits: Any) -> Any:
    """Each word shifted towards its high bits."""
    return builder.shl(lane, _splat(builder, bits))


@_instruction(_lane, _lane, _int)
def shift_down(builder: Any, lane: Any, bits: Any) -> Any:
    """Each word shifted towards its low bits."""
    return builder.lshr(lane, _splat(builder, bits))


@_instruction(_lane, _lane)
def flip_blocks(builder: Any, lane: Any) -> Any:
    """Transpose, in each byte position, the 8 x 8 bits that the eight words have there."""
    for step, pattern in ((4, 0x0F), (2, 0x33), (1, 0x55)):
        low = pattern * 0x0101010101010101
        partner = _shuffle(builder, lane, [i ^ step for i in range(LANE)])
        upper = ir.VectorType(_I1, LANE)([bool(i & step) for i in range(LANE)])
        by = _WORDS([step] * LANE)
        moved = builder.select(upper, builder.lshr(partner, by), builder.shl(partner, by))
        stays = _WORDS([low << step if i & step else low for i in range(LANE)])
        lane = builder.or_(builder.and_(lane, stays), builder.and_(moved, builder.not_(stays)))
    return lane


@_instruction(_int, _word)
def popcount(builder: Any, word: Any) -> Any:
    """The ones in a word."""
    return builder.ctpop(word)


@_instruction(_int, _word)
def lowest(builder: Any, word: Any) -> Any:
    """The position of the lowest one of a word."""
    return builder.cttz(word, _I1(0))


@_instruction(_word, _word)
def without_lowest(builder: Any, word: Any) -> Any:
    """A word with its lowest one cleared."""
    return builder.and_(word, builder.sub(word, _I64(1)))


@_instruction(_int, _word, _int)
def next_one(builder: Any, word: Any, start: Any) -> Any:
    """The position of the first one at or after ``start % 64``, going round."""
    turned = _call(builder, "llvm.fshr.i64", _I64, word, word, start)
    return builder.and_(builder.add(builder.cttz(turned, _I1(0)), start), _I64(63))


def _operator(symbol: Callable[..., Any], name: str) -> None:
    apply = _instruction(_lane, _lane, _lane)(lambda builder, a, b: getattr(builder, name)(a, b))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _lane else None)


for _symbol, _in_place, _name in (
    (operator.and_, operator.iand, "and_"),
    (operator.or_, operator.ior, "or_"),
    (operator.xor, operator.ixor, "xor"),
    (operator.add, operator.iadd, "add"),
    (operator.sub, operator.isub, "sub"),
    (operator.mul, operator.imul, "mul"),
):
    _operator(_symbol, _name)
    _operator(_in_place, _name)

_invert = _instruction(_lane, _lane)(lambda builder, lane: builder.not_(lane))
overload(operator.invert)(lambda a: (lambda a: _invert(a)) if a == _lane else None)
