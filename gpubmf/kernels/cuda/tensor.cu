// overlaps and product on the one-bit tensor cores of sm_80 to sm_90.

constexpr int TILE = 128;       // The lines of each side that a block takes.
constexpr int STAGE_PAIRS = 4;  // A stage holds so many pairs of words of each line.
constexpr int STAGES = 3;       // One is counted while two are on their way.

// Adds the overlaps of 16 x 8 pairs on four words. Lane 4g + t brings word t of the left lines g
// and g + 8 and of the right line g, and holds those left lines' sums with right lines 2t, 2t + 1.
HELPER void add_overlaps(int (&sums)[4], word upper, word lower, word right) {
    asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"((unsigned)upper), "r"((unsigned)lower), "r"((unsigned)(upper >> 32)),
          "r"((unsigned)(lower >> 32)), "r"((unsigned)right), "r"((unsigned)(right >> 32)));
}

// Starts to copy the first `count` of two words to shared memory. The others become zeros.
HELPER void start_copy(Pair* to, const word* from, int count, bool is_aligned) {
    const unsigned address = __cvta_generic_to_shared(to);
    if (is_aligned) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :: "r"(address), "l"(from), "r"(8 * count) : "memory");
        return;
    }
#pragma unroll
    for (int t = 0; t < 2; t++)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;"
                     :: "r"(address + 8 * t), "l"(t < count ? from + t : from),
                        "r"(t < count ? 8 : 0) : "memory");
}

// The block starts to copy one stage of a tile's lines: the words from `from`, but none past `to`.
HELPER void start_stage(Pair (*stage)[STAGE_PAIRS], const word* lines, int height, i64 words,
                        int from, int to) {
    const bool is_aligned = words % 2 == 0 && (word)lines % sizeof(Pair) == 0;
    const int pair = threadIdx.x % STAGE_PAIRS, w = from + 2 * pair;
#pragma unroll
    for (int top = 0; top < TILE; top += THREADS / STAGE_PAIRS) {
        const int line = top + threadIdx.x / STAGE_PAIRS;
        const int count = line < height && w < to ? min(to - w, 2) : 0;
        start_copy(&stage[line][pair], count ? lines + line * words + w : lines, count, is_aligned);
    }
}

// A block takes 128 x 128 pairs on `depth` words, an even number below 2^25, and a warp 64 x 32 of
// them. It delivers to `sizes` (p, q) or, if that is null, marks the pairs that meet in `halves`
// (p, [q]), which must start at zero. Two blocks fit on a multiprocessor.
extern "C" __global__ __launch_bounds__(THREADS, 2) void tensor_overlaps(
    const word* x, const word* y, i64* sizes, unsigned* halves, i64 p, i64 q, i64 words,
    i64 depth) {
    // Eight lanes read two whole lines of a stage at once, so no two share a bank.
    __shared__ Pair left[STAGES][TILE][STAGE_PAIRS], right[STAGES][TILE][STAGE_PAIRS];
    // Tiles are numbered in 32 bits, since the sums leave few registers.
    const int down = parts(p, TILE), across = parts(q, TILE), pieces = parts(words, depth);
    const int group = lane() / 4, slot = lane() % 4;
    const int row = warp() / 4 * 64 + group, column = warp() % 4 * 32;
    FOR_EACH_BLOCK (item, (i64)down * across * pieces) {
        const int tile_row = item / across % down, tile_column = item % across;
        const i64 top = (i64)tile_row * TILE, side = (i64)tile_column * TILE;
        const i64 first = item / across / down * depth;
        const word *upper_left = x + top * words + first, *upper_right = y + side * words + first;
        const int height = smaller(p - top, TILE), width = smaller(q - side, TILE);
        const int length = smaller(depth, words - first), steps = parts(length, 2 * STAGE_PAIRS);
        auto fetch = [&](int step) {
            if (step < steps) {
                const int from = 2 * STAGE_PAIRS * step;
                start_stage(left[step % STAGES], upper_left, height, words, from, length);
                start_stage(right[step % STAGES], upper_right, width, words, from, length);
            }
            asm volatile("cp.async.commit_group;" ::: "memory");
        };

        int sums[4][4][4] = {};
        __syncthreads();
        fetch(0);
        fetch(1);
        for (int step = 0; step < steps; step++) {
            asm volatile("cp.async.wait_group 1;" ::: "memory");
            __syncthreads();
            fetch(step + 2);
            const int stage = step % STAGES;
#pragma unroll
            for (int a = 0; a < 4; a++) {
                const Pair upper = left[stage][row + 16 * a][slot];
                const Pair lower = left[stage][row + 16 * a + 8][slot];
#pragma unroll
                for (int c = 0; c < 4; c++) {
                    const Pair other = right[stage][column + 8 * c + group][slot];
                    add_overlaps(sums[a][c], upper.low, lower.low, other.low);
                    add_overlaps(sums[a][c], upper.high, lower.high, other.high);
                }
            }
        }

#pragma unroll
        for (int line = 0; line < 8; line++) {
            const int i = row + 8 * line;
            unsigned meets = 0;
#pragma unroll
            for (int pair = 0; pair < 8; pair++) {
                const int bit = pair / 2 * 8 + 2 * slot + pair % 2;
                const int size = sums[line / 2][pair / 2][line % 2 * 2 + pair % 2];
                meets |= (unsigned)(size > 0) << bit;
                if (sizes && i < height && column + bit < width)
                    deliver(sizes + (top + i) * q + side + column + bit, size, pieces);
            }
            meets |= __shfl_xor_sync(ALL, meets, 1);
            meets |= __shfl_xor_sync(ALL, meets, 2);
            if (!sizes && meets && slot == 0)
                atomicOr(halves + (top + i) * 2 * parts(q, 64) + (side + column) / 32, meets);
        }
    }
}
