"""Votes and elections on a GPU: allocate, and launch."""

import cupy

from gpubmf.kernels import election as elections
from gpubmf.kernels import primitives
from gpubmf.kernels.cuda import runtime, trials
from gpubmf.kernels.cuda.checking import checked
from gpubmf.kernels.cuda.pacing import LAUNCH_LOADS, QUEUED_LOADS
from gpubmf.kernels.cuda.runtime import (
    BY_BLOCK,
    BY_WARP,
    STRETCH,
    WARP,
    Kernel,
    parts,
    totals,
)
from gpubmf.kernels.devices import Array, Extents, Intents, Lines
from gpubmf.kernels.election import QueuedElection, Stakes
from gpubmf.kernels.words import UNWEIGHTED, Weights

_vote = Kernel("voting", "vote", BY_WARP)
_nominate = Kernel("voting", "election_nominate", BY_BLOCK)
_cover = Kernel("voting", "election_cover", BY_WARP)

_RECORD_LENGTH = 4
_COVERING_WARPS = 4096
"""Each of their blocks reads all bounds, so they are no more than a large card runs at once."""


def _voters(p: int, words: int) -> int:
    """The warps of `vote`. Those of a block take one selector, if it has enough pieces."""
    pieces = parts(words, WARP)
    return p * (pieces if pieces < BY_WARP else BY_WARP * parts(pieces, BY_WARP))


@checked(primitives.vote, trials.vote)
def vote(
    selectors: Lines,
    pro: Lines,
    contra: Lines | None,
    quorum: Array,
    worth: tuple[int, int] = (1, 1),
    weights: Weights = UNWEIGHTED,
) -> tuple[Array, Array]:
    p, (m, words) = len(selectors), pro.shape
    pieces = parts(words, WARP)
    results = runtime.lines(p, words), totals((p,), pieces)
    ballots = selectors, None, pro, contra, quorum, *weights
    _vote(_voters(p, words), *ballots, *results, *worth, p, m, words)
    return results


def election(candidates: Intents, stakes: Stakes) -> QueuedElection:
    return QueuedElection(candidates, stakes, LAUNCH_LOADS, QUEUED_LOADS)


@checked(elections.hold_rounds, trials.hold_rounds)
def hold_rounds(
    candidates: Intents, stakes: Stakes, bounds: Array, groups: int, rounds: int
) -> tuple[Array, Extents]:
    ones, zeros, worth, weights = stakes
    p, (m, words), penalty = len(candidates), ones.shape, worth[1]
    nominees, nominated_rows = totals((groups,), pieces=1), runtime.lines(groups, words)
    records, freed = (cupy.zeros((rounds, size), cupy.int64) for size in (_RECORD_LENGTH, m))
    extents = runtime.lines(rounds, words)
    ballots = candidates, nominees, ones, zeros, None, *weights, nominated_rows, bounds
    covering = candidates, bounds, nominees, nominated_rows, ones, zeros, *weights
    voters, coverers = _voters(groups, words), min(_COVERING_WARPS, m * parts(words, STRETCH))

    def nominate(turn: int, nominees: Array | None) -> None:
        _nominate(groups, candidates, bounds, nominees, records, freed, turn, penalty, p, groups, m)

    for turn in range(rounds):
        nominate(turn, nominees)
        _vote(voters, *ballots, *worth, groups, m, words)
        _cover(coverers, *covering, records, freed, extents, turn, p, groups, m, words)
    nominate(rounds, None)  # It only raises the bounds.
    return records, extents
