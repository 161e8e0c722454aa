// Bit-sliced counters, for vote and refit: plane p holds bit p of the scores of 64 indices.

constexpr int LOW_PLANES = 12;   // In registers; enough for most scores.
constexpr int HIGH_PLANES = 52;  // In local memory, and touched only as far as needed.
constexpr int GROUP = 8;         // The voters that one tree of carry-save adders takes.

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
        auto twos = [&](int t) {
            return carry_save(low[0], voters[t] ^ flip, voters[t + 1] ^ flip);
        };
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
