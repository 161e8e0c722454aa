// vote and refit, on bit-sliced counters: plane p holds bit p of the scores of 64 indices.

constexpr int LOW_PLANES = 12;   // In registers; enough for most scores.
constexpr int HIGH_PLANES = 52;  // In local memory, and touched only as far as needed.
constexpr int GROUP = 8;         // The voters that one tree of carry-save adders takes.
constexpr int LIGHT = 16;        // A voter of more weight than this is cheaper on its own.

// Adds two bits to `sum`, and returns the carry: two instructions for 32 indices.
HELPER word carry_save(word& sum, word a, word b) {
    const word carry = (a & b) | (sum & (a | b));
    sum ^= a ^ b;
    return carry;
}

struct Counter {
    word low[LOW_PLANES], *high;
    int n_high = 0;
    word vetoed = 0;  // The indices that cannot win, whatever their score.

    // Scores stay within `reach` of zero. They start at minus the quorum, so the winners are
    // those whose top plane ends up clear.
    HELPER Counter(word* spare, i64 reach, i64 quorum) : high(spare) {
        while ((reach + quorum) >> (LOW_PLANES + n_high - 1)) n_high++;
        for_planes([&](word& plane, int p) { plane = -(word)(-quorum >> p & 1); });
    }
    template <class Visit>
    HELPER void for_planes(Visit visit, int first = 0) {
#pragma unroll
        for (int p = 0; p < LOW_PLANES; p++)
            if (p >= first) visit(low[p], p);
#pragma unroll 1
        for (int p = 0; p < n_high; p++) visit(high[p], LOW_PLANES + p);
    }

    // One voter of any weight.
    HELPER void add(word up, word down, i64 reward, i64 penalty) {
        word carry = 0;
        for_planes([&](word& plane, int p) {
            const word term = (up & -(word)(reward >> p & 1)) | (down & -(word)(-penalty >> p & 1));
            carry = carry_save(plane, term, carry);
        });
    }

    // Adds one for each voter of a group that holds an index or, with a `flip` of all ones, takes
    // one off. The latter adds the complements, and takes off eight.
    HELPER void add_group(const word (&voters)[GROUP], word flip) {
        auto twos = [&](int t) { return carry_save(low[0], voters[t] ^ flip, voters[t + 1] ^ flip); };
        auto fours = [&](int t) {
            const word first = twos(t);
            return carry_save(low[1], first, twos(t + 2));
        };
        const word first = fours(0);
        word change = carry_save(low[2], first, fours(4)) ^ flip;
        auto ripple = [&](word& plane, int) {
            const word before = plane;
            plane ^= change;
            change &= before ^ flip;
        };
        for_planes(ripple, 3);
    }

    HELPER word winners() const {
        return ~vetoed & ~(n_high ? high[n_high - 1] : low[LOW_PLANES - 1]);
    }
    HELPER i64 excess() {
        const word won = winners();
        i64 sum = 0;
        for_planes([&](word& plane, int p) { sum += (i64)__popcll(plane & won) << p; });
        return sum;
    }
};

// The members of a line, one at a time. It reads half words, which take half the instructions.
struct Members {
    const unsigned* halves;
    unsigned count, read = 0, rest = 0;

    HELPER Members(const word* line, i64 words) : halves((const unsigned*)line), count(2 * words) {}
    HELPER bool has_more() {
        while (!rest && read < count) rest = halves[read++];
        return rest;
    }
    HELPER i64 next() {
        const unsigned bit = __ffs(rest) - 1;
        rest &= rest - 1;
        return (word)(read - 1) * 32 | bit;
    }
};

// The voters of one selector, whose weights add up to `turnout`.
struct Election {
    const word* selector;
    i64 across;
    const i64* weights;
    i64 turnout, reward, penalty;

    // A penalty above all that an index can gain need not be counted.
    HELPER bool has_veto() const { return penalty > reward * turnout; }
    HELPER i64 counted_penalty() const { return has_veto() ? 0 : penalty; }
    HELPER i64 reach() const { return turnout * larger(reward, counted_penalty()); }

    // `ballot(j, up, down)` sets the indices that voter j is for, and those that it is against.
    template <class Ballot>
    HELPER void count(Counter& counter, Ballot ballot) const {
        const i64 penalty = counted_penalty(), heaviest = LIGHT / larger(1, reward + penalty);
        const word veto = has_veto() ? ~0ull : 0;
        if (weights || !heaviest)
            for_members(selector, across, [&](i64 j) {
                const i64 times = weight(weights, j);
                if (times <= heaviest) return;
                word up, down;
                ballot(j, up, down);
                counter.add(up, down, times * reward, times * penalty);
                counter.vetoed |= down & veto;
            });

        // A light voter takes as many places in the groups as it weighs.
        Members members(selector, heaviest ? across : 0);
        i64 j;
        int places = 0;
        auto advance = [&] {
            while (!places && members.has_more()) {
                j = members.next();
                const i64 times = weight(weights, j);
                places = times <= heaviest ? times : 0;
            }
        };
        advance();
        while (places) {
            word ups[GROUP] = {}, downs[GROUP] = {};
#pragma unroll
            for (int t = 0; t < GROUP; t++)
                if (places) ballot(j, ups[t], downs[t]), places--, advance();
#pragma unroll
            for (int t = 0; t < GROUP; t++) counter.vetoed |= downs[t] & veto;
#pragma unroll 1
            for (int r = 0; r < reward; r++) counter.add_group(ups, 0);
#pragma unroll 1
            for (int r = 0; r < penalty; r++) counter.add_group(downs, ~0ull);
        }
    }
};

// A warp takes one selector on 32 words.
KERNEL vote(const word* selectors, const word* pro, const word* contra, const i64* quorum,
            const i64* line_weights, const i64* word_weights, word* winners, i64* totals,
            i64 reward, i64 penalty, i64 p, i64 m, i64 words) {
    const i64 pieces = parts(words, WARP), across = parts(m, 64);
    FOR_EACH_WARP (item, p * pieces) {
        const i64 i = item % p, w = item / p * WARP + lane();
        const word* selector = selectors + i * across;
        i64 turnout = 0, total = 0;
        for (i64 v = lane(); v < across; v += WARP)
            for_members(selector + v, 1,
                        [&](i64 bit) { turnout += weight(line_weights, 64 * v + bit); });
        turnout = warp_sum(turnout);
        if (w < words) {
            const Election election{selector, across, line_weights, turnout,
                                    reward,   contra ? penalty : 0};
            word spare[HIGH_PLANES];
            Counter counter(spare, election.reach(), quorum[i]);
            election.count(counter, [&](i64 j, word& up, word& down) {
                up = pro[j * words + w];
                down = contra ? contra[j * words + w] : 0;
            });
            winners[i * words + w] = counter.winners();
            total = counter.excess() + quorum[i] * __popcll(counter.winners());
            total *= weight(word_weights, w);
        }
        total = warp_sum(total);
        if (lane() == 0) deliver(totals + i, total, pieces);
    }
}

// The cells that do not count for each chain: those of its other factors, and the unknown ones.
// `factors` (b, m, [k]) is the transposed intents.
KERNEL cover_of_others(const word* extents, const word* factors, const i64* slots,
                       const word* unknown, word* covers, i64 b, i64 k, i64 m, i64 words) {
    FOR_EACH_THREAD (item, b * m * words) {
        const i64 chain = item / words / m, w = item % words;
        word cover = unknown ? unknown[item % (m * words)] : 0;
        for_members(factors + item / words * parts(k, 64), parts(k, 64), [&](i64 factor) {
            if (factor != slots[chain]) cover |= extents[(chain * k + factor) * words + w];
        });
        covers[item] = cover;
    }
}

// A block takes one start of one chain. `intents` (b, s, [m]) holds the starts, and is replaced.
KERNEL refit_starts(word* extents, word* intents, i64* gains, const word* covers, const word* ones,
                    const word* row_coins, const word* column_coins, i64 reward, i64 penalty,
                    i64 least_rows, i64 passes, i64 b, i64 s, i64 n, i64 m) {
    const i64 words = parts(n, 64), across = parts(m, 64);
    FOR_EACH_BLOCK (item, b * s) {
        const i64 chain = item / s;
        const word* cover = covers + chain * m * words;
        word *rows = extents + item * words, *columns = intents + item * across;
        i64 size = 0, gain = 0;
        for (i64 pass = 0; pass < passes; pass++) {
            i64 width = 0;
            for (i64 v = 0; v < across; v++) width += __popcll(columns[v]);
            size = gain = 0;
            for (i64 w = threadIdx.x; w < words; w += THREADS) {
                const Election election{columns, across, nullptr, width, reward, penalty};
                word spare[HIGH_PLANES];
                Counter counter(spare, election.reach(), 1);
                counter.add(row_coins[chain * words + w], 0, 1, 0);
                election.count(counter, [&](i64 j, word& up, word& down) {
                    const word free = ~cover[j * words + w], cells = ones[j * words + w];
                    up = free & cells;
                    down = free & ~cells;
                });
                rows[w] = counter.winners();
                size += __popcll(rows[w]);
            }
            size = block_sum(size);
            for (i64 octet = warp(); octet < 8 * across; octet += WARPS) {
                unsigned char chosen = 0;
                for (i64 j = 8 * octet; j < smaller(8 * octet + 8, m); j++) {
                    i64 score = 0;
                    for (i64 w = lane(); w < words; w += WARP) {
                        const word free = rows[w] & ~cover[j * words + w],
                                   cells = ones[j * words + w];
                        score +=
                            reward * __popcll(free & cells) - penalty * __popcll(free & ~cells);
                    }
                    score = warp_sum(score);
                    chosen |= (score + has(column_coins + chain * across, j) > 0) << j % 8;
                    if (lane() == 0 && score > 0) gain += score;
                }
                if (lane() == 0) ((unsigned char*)columns)[octet] = chosen;
            }
            gain = block_sum(gain);
        }
        if (threadIdx.x == 0) gains[item] = size >= least_rows ? gain : 0;
    }
}
