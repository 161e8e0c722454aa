// pack, unpack, transpose and pack_transposed.

constexpr int CHUNK = sizeof(Pair);  // The cells in one load.
constexpr int BAND = 64 * WARPS;     // The rows that a block of pack_transposed takes.
constexpr int WIDEST_BAND = 384;     // Two such bands fit in the shared memory of any card.

// One bit for each of four cells.
HELPER unsigned four_bits(unsigned cells) {
    const unsigned low = 0x7f7f7f7fu;
    const unsigned tops = (((cells & low) + low) | cells) & ~low;
    return tops * 0x00204081u >> 28;
}

HELPER unsigned sixteen_bits(const Pair chunk) {
    return four_bits(chunk.low) | four_bits(chunk.low >> 32) << 4 | four_bits(chunk.high) << 8 |
           four_bits(chunk.high >> 32) << 12;
}

// One bit for each of the 16 cells from `at`, whose address is a multiple of 16. Cells outside the
// `total` that the array has are not touched, and give zeros.
HELPER unsigned chunk_bits(const unsigned char* cells, i64 at, i64 total) {
    if (at >= 0 && at + CHUNK <= total) return sixteen_bits(*(const Pair*)(cells + at));
    unsigned bits = 0;
    for (i64 c = larger(at, 0); c < smaller(at + CHUNK, total); c++)
        bits |= (unsigned)(cells[c] != 0) << (c - at);
    return bits;
}

// How far a cell lies past the start of its chunk.
HELPER int misalignment(const unsigned char* cell) { return (word)cell % CHUNK; }

// A thread makes 16 bits of a line.
KERNEL pack(const unsigned char* cells, unsigned short* quarters, i64 n, i64 m) {
    const i64 per_line = 4 * parts(m, 64);
    FOR_EACH_THREAD (item, n * per_line) {
        const i64 column = item % per_line * CHUNK, at = item / per_line * m + column;
        const int skip = misalignment(cells + at);
        const i64 wanted = smaller(m - column, CHUNK);
        unsigned bits = wanted > 0 ? chunk_bits(cells, at - skip, n * m) : 0;
        if (skip + wanted > CHUNK) bits |= chunk_bits(cells, at - skip + CHUNK, n * m) << CHUNK;
        quarters[item] = bits >> skip & first_bits(wanted);
    }
}

KERNEL unpack(const word* lines, unsigned char* cells, i64 n, i64 m) {
    FOR_EACH_THREAD (cell, n * m) cells[cell] = has(lines + cell / m * parts(m, 64), cell % m);
}

// A warp transposes 32 x 32 cells, of which each lane has a line. Each step swaps the corners of
// squares that are half as large as the last.
HELPER unsigned flip_square(unsigned line) {
#pragma unroll
    for (int step = WARP / 2; step; step /= 2) {
        const unsigned low_fields = ALL / ((1u << step) + 1);
        const unsigned kept = lane() & step ? ~low_fields : low_fields;
        const unsigned turn = lane() & step ? WARP - step : step;
        const unsigned other = __shfl_xor_sync(ALL, line, step);
        line = (line & kept) | ((other << turn | other >> (WARP - turn)) & ~kept);
    }
    return line;
}

// DOWN x ACROSS tiles of 64 x 64 cells, in shared memory. A matrix passes through them so that
// neighbouring lanes read, and later write, neighbouring words of it.
template <unsigned DOWN, unsigned ACROSS>
struct Tiles {
    word words[DOWN][ACROSS][64];

    // Line i of the tile in row h and column v. Lines are shuffled, to spread them over the banks.
    HELPER word& at(unsigned h, unsigned v, unsigned i) { return words[h][v][i ^ 2 * (h ^ v)]; }

    // The block loads `height` lines that lie `stride` words apart, `length` words of each.
    HELPER void load(const word* lines, int height, i64 stride, int length) {
        constexpr unsigned AT_ONCE = THREADS / ACROSS, PER_THREAD = 64 * DOWN / AT_ONCE;
        const unsigned v = threadIdx.x % ACROSS, first = threadIdx.x / ACROSS % AT_ONCE;
        if (v >= length) return;
        const word* own = lines + first * stride + v;
        word loaded[PER_THREAD];  // So these loads do not wait for each other.
#pragma unroll
        for (unsigned t = 0; t < PER_THREAD; t++, own += AT_ONCE * stride)
            loaded[t] = (first | AT_ONCE * t) < height ? *own : 0;
#pragma unroll
        for (unsigned t = 0; t < PER_THREAD; t++) {
            const unsigned i = first | AT_ONCE * t;
            at(i / 64, v, i % 64) = loaded[t];
        }
    }

    // A warp makes a tile the transpose of the one whose lines `line(i)` gives. It skips the
    // quarters past `height` and `width`.
    template <class Line>
    HELPER void flip(unsigned h, unsigned v, int height, int width, Line line) {
        const word upper = line(lane()), lower = line(WARP + lane());
        auto flip_half = [&](int shift) {
            const word high = height > WARP ? flip_square(lower >> shift) : 0;
            at(h, v, shift + lane()) = flip_square(upper >> shift) | high << 32;
        };
        flip_half(0);
        if (width > WARP) flip_half(WARP);
    }

    // The block stores `width` lines of the flipped tiles `stride` words apart, `length` words of
    // each.
    HELPER void store(word* crossed, int width, i64 stride, int length) {
        constexpr unsigned AT_ONCE = THREADS / DOWN, PER_THREAD = 64 * ACROSS / AT_ONCE;
        const unsigned h = threadIdx.x % DOWN, first = threadIdx.x / DOWN % AT_ONCE;
        if (h >= length) return;
        word* own = crossed + first * stride + h;
#pragma unroll
        for (unsigned t = 0; t < PER_THREAD; t++, own += AT_ONCE * stride) {
            const unsigned j = first | AT_ONCE * t;
            if (j >= width) return;
            *own = at(h, j / 64, j % 64);
        }
    }
};

// A block takes DOWN x ACROSS tiles of one matrix.
template <unsigned DOWN, unsigned ACROSS>
HELPER void transpose(const word* lines, word* crossed, word b, word n, word width) {
    __shared__ Tiles<DOWN, ACROSS> tiles;
    const word across = (width + 63) / 64, down = (n + 63) / 64;
    const word bands = (down + DOWN - 1) / DOWN, strips = (across + ACROSS - 1) / ACROSS;
    FOR_EACH_BLOCK (item, b * bands * strips) {
        const word band = item / strips, matrix = band / bands;
        const word top = (band - matrix * bands) * DOWN, left = (item - band * strips) * ACROSS;
        const unsigned height = smaller(n - 64 * top, 64 * DOWN);
        const unsigned breadth = smaller(width - 64 * left, 64 * ACROSS);
        __syncthreads();
        tiles.load(lines + (matrix * n + 64 * top) * across + left, height, across,
                   (breadth + 63) / 64);
        __syncthreads();
#pragma unroll 1
        for (unsigned tile = warp(); tile < (height + 63) / 64 * ACROSS; tile += WARPS) {
            // Along diagonals, all warps have work even if few rows or columns of tiles are filled.
            const unsigned h = tile / ACROSS, v = (tile + h) % ACROSS;
            auto line = [&](int i) { return tiles.at(h, v, i); };
            if (64 * v < breadth) tiles.flip(h, v, height - 64 * h, breadth - 64 * v, line);
        }
        __syncthreads();
        tiles.store(crossed + (matrix * width + 64 * left) * down + top, breadth, down,
                    (height + 63) / 64);
    }
}

#define TRANSPOSE(name, DOWN, ACROSS)                                        \
    KERNEL name(const word* lines, word* crossed, i64 b, i64 n, i64 width) { \
        transpose<DOWN, ACROSS>(lines, crossed, b, n, width);                \
    }
TRANSPOSE(transpose_square, 8, 8)
TRANSPOSE(transpose_tall, 32, 1)
TRANSPOSE(transpose_wide, 1, 32)

// A block takes a band of rows of one matrix, which is at most WIDEST_BAND wide. The band's cells
// lie end to end, so they are read in whole chunks, into one string of bits in shared memory.
// For each 64 columns, each warp then cuts a tile from that string, and flips it.
KERNEL pack_transposed(const unsigned char* cells, word* crossed, i64 b, i64 n, i64 width) {
    __shared__ union {
        unsigned short quarters[BAND * WIDEST_BAND / CHUNK + 8];
        word words[BAND * WIDEST_BAND / 64 + 2];
    } bits;
    __shared__ Tiles<WARPS, 1> tiles;
    const i64 bands = parts(n, BAND), down = parts(n, 64);
    FOR_EACH_BLOCK (item, b * bands) {
        const i64 matrix = item / bands, top = item % bands * BAND;
        const i64 start = (matrix * n + top) * width;
        const int height = smaller(BAND, n - top), skip = misalignment(cells + start);
        const int last = parts(skip + height * width, CHUNK) - 1;
        // Only chunk 0 and the last can reach past the ends of the array, so they are read apart.
        const Pair* chunks = (const Pair*)(cells + start - skip);
#pragma unroll 4
        for (int c = threadIdx.x ? threadIdx.x : THREADS; c < last; c += THREADS)
            bits.quarters[c] = sixteen_bits(chunks[c]);
        if (threadIdx.x < smaller(2, last + 1)) {
            const int c = threadIdx.x ? last : 0;
            bits.quarters[c] = chunk_bits(cells, start - skip + CHUNK * c, b * n * width);
        }

        const int first_row = 64 * warp();
        for (int left = 0; left < width; left += 64) {
            // Bits past the end of a row become lines past `width`, which are not stored.
            auto line = [&](int i) -> word {
                if (first_row + i >= height) return 0;
                const int at = skip + (first_row + i) * (int)width + left, shift = at % 64;
                const word low = bits.words[at / 64] >> shift;
                return shift ? low | bits.words[at / 64 + 1] << (64 - shift) : low;
            };
            __syncthreads();
            if (first_row < height) tiles.flip(warp(), 0, height - first_row, width - left, line);
            __syncthreads();
            word* corner = crossed + (matrix * width + left) * down + top / 64;
            tiles.store(corner, smaller(width - left, 64), down, parts(height, 64));
        }
    }
}
