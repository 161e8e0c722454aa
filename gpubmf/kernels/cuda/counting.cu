// overlaps, count, hashes, product, gains, clear and prefix_cover.

constexpr int TILE = 64;
constexpr int TILE_WORDS = 16;

// For few lines: a warp takes one pair on `depth` words. A null `y` is one line of all ones.
KERNEL overlaps_few(const word* x, const word* y, const i64* weights, i64* sizes, i64 p, i64 q,
                    i64 words, i64 depth) {
    const i64 pieces = parts(words, depth);
    FOR_EACH_WARP (item, p * q * pieces) {
        const i64 i = item % p, j = item / p % q, first = item / p / q * depth;
        const i64 last = smaller(first + depth, words);
        i64 size = 0;
        for (i64 from = first; from < last; from += STRETCH) {
            const Stretch own([&](i64 w) { return x[i * words + w]; }, from, last);
            size += (y ? own.within(y + j * words) : own).size(weights);
        }
        size = warp_sum(size);
        if (lane() == 0) deliver(sizes + i * q + j, size, pieces);
    }
}

// A warp takes `depth` words of one line.
KERNEL hashes(const word* lines, const word* salt, i64* prints, i64 n, i64 words, i64 depth) {
    const i64 pieces = parts(words, depth);
    FOR_EACH_WARP (item, n * pieces) {
        const i64 i = item % n, first = item / n * depth, last = smaller(first + depth, words);
        word sum = 0;
#pragma unroll 4
        for (i64 w = first + lane(); w < last; w += WARP) {
            const word bits = lines[i * words + w];
            sum += (bits ^ bits >> 31) * salt[w];
        }
        sum = warp_sum(sum);
        if (lane() == 0) deliver(prints + i, sum, pieces);
    }
}

// A block takes 64 x 64 pairs on `depth` words, through shared memory; a thread holds 4 x 4.
KERNEL overlaps_tiled(const word* x, const word* y, const i64* weights, i64* sizes, i64 p, i64 q,
                      i64 words, i64 depth) {
    __shared__ word left[TILE_WORDS][TILE + 1], right[TILE_WORDS][TILE + 1];
    const i64 down = parts(p, TILE), across = parts(q, TILE), pieces = parts(words, depth);
    const int row = threadIdx.x / 16, column = threadIdx.x % 16;
    FOR_EACH_BLOCK (item, down * across * pieces) {
        const i64 top = item / across % down * TILE, side = item % across * TILE;
        const i64 first = item / across / down * depth, last = smaller(first + depth, words);
        i64 size[4][4] = {};
        for (i64 base = first; base < last; base += TILE_WORDS) {
            __syncthreads();
            for (int line = row; line < TILE; line += 16) {
                const i64 w = base + column, i = top + line, j = side + line;
                left[column][line] = w < last && i < p ? x[i * words + w] : 0;
                right[column][line] = w < last && j < q ? y[j * words + w] : 0;
            }
            __syncthreads();
            for (int w = 0; w < TILE_WORDS && base + w < last; w++) {
                const unsigned times = weight(weights, base + w);
#pragma unroll
                for (int pair = 0; pair < 16; pair++) {
                    const word both =
                        left[w][row + pair / 4 * 16] & right[w][column + pair % 4 * 16];
                    size[pair / 4][pair % 4] += (word)(unsigned)__popcll(both) * times;
                }
            }
        }
#pragma unroll
        for (int pair = 0; pair < 16; pair++) {
            const i64 i = top + row + pair / 4 * 16, j = side + column + pair % 4 * 16;
            if (i < p && j < q) deliver(sizes + i * q + j, size[pair / 4][pair % 4], pieces);
        }
    }
}

// A thread makes one word of the result, and stops once it is full.
KERNEL product(const word* selectors, const word* lines, word* unions, i64 p, i64 q, i64 words) {
    FOR_EACH_THREAD (item, p * words) {
        const word* selector = selectors + item / words * parts(q, 64);
        const word* column = lines + item % words;
        word all = 0;
        for (i64 w = 0; w < parts(q, 64) && ~all; w++)
            for_members(selector + w, 1, [&](i64 bit) { all |= column[(64 * w + bit) * words]; });
        unions[item] = all;
    }
}

// A warp takes one rectangle on a stretch.
KERNEL gains(const word* extents, const word* intents, const word* cells, const i64* line_weights,
             const i64* word_weights, i64* totals, i64 p, i64 m, i64 words) {
    const i64 pieces = parts(words, STRETCH), across = parts(m, 64);
    FOR_EACH_WARP (item, p * pieces) {
        const i64 i = item % p;
        const Stretch rows([&](i64 w) { return extents[i * words + w]; }, item / p * STRETCH,
                           words);
        i64 gain = 0;
        if (!rows.is_empty())
            for_members(intents + i * across, across, [&](i64 j) {
                gain += rows.within(cells + j * words).size(word_weights) * weight(line_weights, j);
            });
        gain = warp_sum(gain);
        if (lane() == 0) deliver(totals + i, gain, pieces);
    }
}

// A thread takes one word of the extent and one of the intent, so no other cell is touched.
KERNEL clear(word* cells, const word* extent, const word* intent, i64 across, i64 words) {
    FOR_EACH_THREAD (item, across * words) {
        const i64 v = item / words, w = item % words;
        if (const word rows = extent[w])
            for_members(intent + v, 1,
                        [&](i64 bit) { cells[(64 * v + bit) * words + w] &= ~rows; });
    }
}

// A warp takes a stretch of one column of one factorization, with the cover in registers.
// `factors` (b, m, [k]) is the transposed intents, and `fresh` must start at zero.
KERNEL prefix_cover(const word* extents, const word* factors, const word* ones, const word* unknown,
                    i64* fresh, i64 b, i64 k, i64 m, i64 words) {
    const i64 stretches = parts(words, STRETCH);
    FOR_EACH_WARP (item, b * stretches * m) {
        const i64 j = item % m, first = item / m % stretches * STRETCH + lane();
        const i64 member = item / m / stretches;
        word cover[PER_LANE], column[PER_LANE];
#pragma unroll
        for (int t = 0; t < PER_LANE; t++) {
            const i64 w = first + WARP * t;
            column[t] = w < words ? ones[j * words + w] : 0;
            cover[t] = w < words && unknown ? unknown[j * words + w] : 0;
        }
        for_members(factors + (member * m + j) * parts(k, 64), parts(k, 64), [&](i64 factor) {
            const i64 at = member * k + factor;
            unsigned counts = 0;  // The ones in the low half, and the zeros in the high.
#pragma unroll
            for (int t = 0; t < PER_LANE; t++) {
                const i64 w = first + WARP * t;
                const word added = w < words ? extents[at * words + w] & ~cover[t] : 0;
                cover[t] |= added;
                counts += __popcll(added & column[t]) | __popcll(added & ~column[t]) << 16;
            }
            counts = warp_sum(counts);
            if (lane() < 2) add_to(fresh + 2 * at + lane(), counts >> 16 * lane() & 0xffff);
        });
    }
}
