// The lanes of a warp, in teams that each take one line. The size of a team is a power of two.
// Neighbouring lanes are in different teams, so the low bits of a ballot are those of the lines.

struct Team {
    int size, per_warp;  // The lanes in a team, and the teams in a warp.
    int number, member;  // This lane's team, and its place in it.

    HELPER explicit Team(int size) : size(size), per_warp(WARP >> (__ffs(size) - 1)) {
        number = lane() & (per_warp - 1), member = lane() >> (__ffs(per_warp) - 1);
    }

    // The sum over this lane's team. The whole warp calls it.
    template <class Number>
    HELPER Number sum(Number value) const {
        for (int step = per_warp; step < WARP; step *= 2)
            value += __shfl_xor_sync(ALL, value, step);
        return value;
    }

    // The sum over the lanes that have this place in their teams. The whole warp calls it.
    template <class Number>
    HELPER Number sum_across(Number value) const {
        for (int step = 1; step < per_warp; step *= 2) value += __shfl_xor_sync(ALL, value, step);
        return value;
    }
};

// Two counts in one word, so that one sum serves both.
HELPER word paired(unsigned high, unsigned low) { return (word)high << 32 | low; }
HELPER i64 high_of(word pair) { return pair >> 32; }
HELPER i64 low_of(word pair) { return (unsigned)pair; }

// Transposes 32 x 32 bits: bit l of what lane i gets is bit i of what lane l gave.
HELPER unsigned across_lanes(unsigned bits) {
    unsigned low = 0x0000ffffu;
#pragma unroll
    for (int step = WARP / 2; step; step /= 2, low ^= low << step) {
        const unsigned other = __shfl_xor_sync(ALL, bits, step);
        bits = lane() & step ? (bits & ~low) | (other >> step & low)
                             : (bits & low) | (other << step & ~low);
    }
    return bits;
}
