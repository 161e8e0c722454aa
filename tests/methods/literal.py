"""The algorithms word for word, on sets. Each returns a list of (rows, columns)."""

import itertools
import math
from fractions import Fraction

import numpy as np


def ones(X):
    return {(int(i), int(j)) for i, j in np.argwhere(X)}


def area(rows, columns):
    return set(itertools.product(rows, columns))


def up(X, rows):
    return {j for j in range(X.shape[1]) if all(X[i, j] for i in rows)}


def down(X, columns):
    return up(X.T, columns)


def climb(X, score, rows=None, columns=None):
    columns = set(range(X.shape[1])) if columns is None else columns
    C, D, value = set(range(X.shape[0])) if rows is None else rows, set(), 0
    while True:
        extents = [C & down(X, {j}) for j in sorted(columns - D)]
        options = [(extent, up(X, extent) & columns) for extent in extents if extent]
        best = max(options, key=lambda option: score(*option), default=None)
        if best is None or score(*best) <= value:
            return C, D, value
        (C, D), value = best, score(*best)


def greedy(X, choose):
    """Cover the ones with what ``choose(gain)`` picks."""
    U, factors = ones(X), []
    while U:
        factors.append(tuple(choose(lambda C, D: len(area(C, D) & U))[:2]))
        U.difference_update(area(*factors[-1]))
    return factors


def oriented(function):
    def run(X, **options):
        if X.shape[1] > X.shape[0]:
            return [(D, C) for C, D in function(X.T, **options)]
        return function(X, **options)

    return run


def grecond(X):
    return greedy(X, lambda gain: climb(X, gain))


@oriented
def naivecol(X):
    concepts = [(down(X, {j}), up(X, down(X, {j}))) for j in range(X.shape[1])]
    return greedy(X, lambda gain: max(concepts, key=lambda concept: gain(*concept)))


def essential(X):
    def inherited(M, i, j):
        return any(M[a, j] and up(M, {a}) < up(M, {i}) for a in range(len(M)))

    E = np.zeros_like(X)
    for i, j in ones(X):
        E[i, j] = not inherited(X, i, j) and not inherited(X.T, j, i)
    return E


def greess(X):
    def core(C, D):
        return area(down(X, up(X, C)), up(X, down(X, D)))

    E = essential(X)
    V, boxes = ones(E), []
    while V:
        C, D, _ = climb(E, lambda C, D: len(core(C, D) & V))
        boxes.append((down(X, D), up(X, C)))
        V.difference_update(core(C, D))

    def choose(gain):
        results = [climb(X, gain, *box) for box in boxes]
        best = max(range(len(boxes)), key=lambda seed: results[seed][2])
        del boxes[best]
        return results[best]

    return greedy(X, choose)


def concepts(X):
    m = X.shape[1]
    subsets = (s for size in range(1, m + 1) for s in itertools.combinations(range(m), size))
    intents = [set(D) for D in subsets if down(X, D) and up(X, down(X, D)) == set(D)]
    return [(down(X, D), D) for D in sorted(intents, key=lambda D: [j not in D for j in range(m)])]


def tiling(X, min_support=0, mandatory_first=False):
    of_columns = [up(X, down(X, {j})) for j in range(X.shape[1])]
    of_rows = [up(X, {i}) for i in range(X.shape[0])]
    least = Fraction(str(min_support)) * len(X)
    pool = [(C, D) for C, D in concepts(X) if len(C) >= least or D in of_columns]
    first = [(C, D) for C, D in pool if mandatory_first and D in of_columns and D in of_rows]
    return greedy(
        X, lambda gain: max([c for c in first if gain(*c)] or pool, key=lambda c: gain(*c))
    )


@oriented
def hyper(X, min_support):
    least = Fraction(str(min_support)) * len(X)
    pool = [{j} for j in range(X.shape[1])]
    pool += [D for C, D in concepts(X) if len(D) > 1 and len(C) >= least]

    def offer(D, gain):
        T, g = set(), 0
        for level in range(len(D), 0, -1):
            rows = {i for i in down(X, D) if gain({i}, D) == level}
            if rows and T and g > level * (len(T) + len(D)):
                break
            T, g = T | rows, g + level * len(rows)
        return T, D, Fraction(len(T) + len(D), g) if g else math.inf

    return greedy(X, lambda gain: min((offer(D, gain) for D in pool), key=lambda o: o[2]))


def asso(X, tau=0.8, strict=True, w_plus=1, w_minus=1):
    def associated(a, b):
        confidence = Fraction(len(down(X, {a, b})), len(down(X, {a})))
        return confidence > Fraction(str(tau)) or (not strict and confidence == Fraction(str(tau)))

    columns = range(X.shape[1])
    pool = [{b for b in columns if X[:, a].any() and associated(a, b)} for a in columns]
    W, factors = np.where(X, Fraction(str(w_plus)), -Fraction(str(w_minus))), []
    while True:
        scores = [[sum(row[j] for j in D) for row in W] for D in pool]
        best = max(columns, key=lambda a: sum(max(s, 0) for s in scores[a]))
        if not (T := {i for i, s in enumerate(scores[best]) if s > 0}):
            return factors
        factors.append((T, pool[best]))
        W[np.ix_(list(T), list(pool[best]))] = 0


def grecond_plus(X, w=2, prune=True):
    U, held = ones(X), []

    def owned(factor):
        others = set().union(*(area(*f[:2]) for f in held if f is not factor))
        return area(*factor[:2]) & ones(X) - others

    def value(C, D):
        return len(area(C, D) & U) - w * len(area(C, D) - ones(X))

    while U:
        core = climb(X, lambda C, D: len(area(C, D) & U))[:2]
        C, D = map(set, core)
        while True:
            C |= {i for i in range(len(X)) if value({i}, D) > 0}
            outside = [j for j in range(X.shape[1]) if j not in D and value(C, {j}) > 0]
            if not outside:
                break
            D.add(max(outside, key=lambda j: value(C, {j})))
        held.append([C, D, *core])
        U.difference_update(area(C, D))
        for factor in list(held) if prune else ():
            if not owned(factor):
                held[:] = [f for f in held if f is not factor]
        for factor in held if prune else ():
            cells = owned(factor)
            factor[:2] = factor[2] | {i for i, _ in cells}, factor[3] | {j for _, j in cells}
    return [(C, D) for C, D, _, _ in held]


def regression(y, patterns):
    weights, chosen = np.where(y, 1, -1), np.zeros(len(patterns), dtype=bool)
    while len(patterns) and (patterns @ weights).max() > 0:
        best = (patterns @ weights).argmax()
        chosen[best], weights[patterns[best]] = True, 0
    return chosen


def eight_m(X, k=10, init=None, cycles=3):
    def refine(A, B):
        for _ in range(cycles):
            A = np.array([regression(row, B) for row in X])
            B = np.array([regression(column, A.T) for column in X.T]).T
        return A, B

    B = np.zeros((0, X.shape[1]), dtype=bool)
    for column in X.T:
        closure = X[column].all(axis=0)
        if column.any() and (closure & ~B.any(axis=0)).any() and len(B) < (init or max(1, k - 2)):
            B = np.vstack([B, closure])
    A, B = refine(None, B)
    visits, steps = 2 * (len(B) == k), itertools.cycle("++-")
    while visits < 2:
        if next(steps) == "-":
            A, B = np.delete(A, -3, axis=1), np.delete(B, -3, axis=0)
        elif (U := X & ~(A @ B)).any():
            j = U.sum(axis=0).argmax()
            A, B = np.column_stack([A, U[:, j]]), np.vstack([B, np.arange(X.shape[1]) == j])
        else:
            break
        A, B = refine(A, B)
        visits += len(B) == k
    pairs = zip(A.T, B, strict=True)
    return [
        (set(np.flatnonzero(a)), set(np.flatnonzero(b))) for a, b in pairs if a.any() and b.any()
    ]


def bits(cells, x):
    return math.log2(cells or 1) - sum(v * math.log2(v / cells) for v in (x, cells - x) if v)


def panda_plus(
    X,
    preset="published",
    row_tolerance=0.1,
    column_tolerance=0.1,
    order="frequency",
    cost="weighted",
    rho=1,
    plain=False,
):
    (n, m), published, factors, cover = X.shape, preset == "published", [], set()

    def total(T, D):
        covered = cover | area(T, D)
        over, under = len(covered - ones(X)), len(ones(X) - covered)
        if cost == "typed_xor":
            errors = bits(len(covered), over) + bits(n * m - len(covered), under)
            return round(bits(n, len(T)) + bits(m, len(D)) + errors, 9)
        return Fraction(str(rho)) * (cost == "weighted") * (len(T) + len(D)) + over + under

    def may_grow(T, D, before):
        rows = all(len(area({i}, D) - ones(X)) <= Fraction(str(row_tolerance)) * len(D) for i in T)
        limit = Fraction(str(column_tolerance)) * len(T)
        columns = all(len(area(T, {j}) - ones(X)) <= limit for j in D)
        return rows and columns and total(T, D) <= total(*before)

    U = ones(X)
    while U:
        K = U if published else ones(X)
        sizes = [sum(a == i for a, _ in U) - 1 if order == "pairs" else 1 for i in range(n)]
        first, *queue = sorted(range(m), key=lambda j: -sum(sizes[i] for i, b in U if b == j))
        T, D, passed, grew = {i for i, j in K if j == first}, {first}, [], True
        while queue and T:
            if order == "correlation" and grew:
                queue.sort(key=lambda j: (-len(area(T, {j}) & U), j))
            j = queue.pop(0)
            narrower = {i for i in T if (i, j) in K}
            if grew := (narrower or not published) and total(narrower, D | {j}) <= total(T, D):
                T, D = narrower, D | {j}
            else:
                passed.append(j)
        while T:
            for i in range(n) if published or not plain else ():
                if may_grow(T | {i}, D, (T, D)):
                    T = T | {i}
            while passed and not may_grow(T, D | {passed[0]}, (T, D)):
                del passed[0]
            if not passed:
                break
            D = D | {passed.pop(0)}
        new = area(T, D) - cover
        nothing = total((), ()) - (bits(n, 0) + bits(m, 0) if cost == "typed_xor" else 0)
        if 2 * len(new & U) <= len(new) or ((published or not plain) and total(T, D) > nothing):
            break
        factors.append((T, D))
        cover |= new
        U.difference_update(new)
    return factors


def panda(X, **options):
    return panda_plus(X, row_tolerance=1, column_tolerance=1, plain=True, **options)


def rank(X, known=None):
    """The fewest concepts that cover the ones, with unknown cells free."""
    pool = [area(*c) for c in concepts(X if known is None else X | ~known)]
    return next(
        k
        for k in itertools.count()
        if any(ones(X) <= set().union(*chosen) for chosen in itertools.combinations(pool, k))
    )
