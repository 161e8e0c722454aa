// pack, unpack, transpose and pack_transposed.

constexpr int CHUNK = sizeof(Pair);  // The cells in one load.
constexpr int BAND = 64 * WARPS;     // The rows that a block of pack_transposed takes.
constexpr int WIDEST_BAND = 512;

// One bit for each of four cells.
HELPER unsigned four_bits(unsigned cells) {
    const unsigned low = 0x7f7f7f7fu;
    const unsigned tops = (((cells & low) + low) | cells) & ~low;
    return tops * 0x00204081u >> 28;
}

// One bit for each of the 16 cells from `at`, whose address is a multiple of 16. Cells outside the
// `total` that the array has are not touched, and give zeros.
HELPER unsigned chunk_bits(const unsigned char* cells, i64 at, i64 total) {
    if (at >= 0 && at + CHUNK <= total) {
        const Pair chunk = *(const Pair*)(cells + at);
        return four_bits(chunk.low) | four_bits(chunk.low >> 32) << 4 |
               four_bits(chunk.high) << 8 | four_bits(chunk.high >> 32) << 12;
    }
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

// A warp flips the 64 x 64 block whose lines `line(i)` gives. The first `width` lines of the result
// are stored `stride` words apart.
template <class Line>
HELPER void flip_block(Line line, word* crossed, i64 width, i64 stride) {
    word held[2] = {line(lane()), line(WARP + lane())};
    word mask = 0xffffffffull;
    const word swapped = (held[0] >> 32 ^ held[1]) & mask;
    held[0] ^= swapped << 32;
    held[1] ^= swapped;
#pragma unroll
    for (int step = 16; step; step /= 2) {
        mask ^= mask << step;
        for (int half = 0; half < 2; half++) {
            const word own = held[half], other = __shfl_xor_sync(ALL, own, step);
            held[half] = lane() & step ? (own & ~mask) | (other >> step & mask)
                                       : (own & mask) | (other << step & ~mask);
        }
    }
    for (int half = 0; half < 2; half++) {
        const int j = WARP * half + lane();
        if (j < width) crossed[j * stride] = held[half];
    }
}

// A warp takes one block of one matrix.
KERNEL transpose(const word* lines, word* crossed, i64 b, i64 n, i64 width) {
    const i64 across = parts(width, 64), down = parts(n, 64);
    FOR_EACH_WARP (item, b * across * down) {
        const i64 w = item % down, v = item / down % across, matrix = item / down / across;
        auto line = [&](int i) {
            return 64 * w + i < n ? lines[(matrix * n + 64 * w + i) * across + v] : 0;
        };
        flip_block(line, crossed + (matrix * width + 64 * v) * down + w, width - 64 * v, down);
    }
}

// A block takes a band of rows of one matrix, which is at most WIDEST_BAND wide. The band's cells
// lie end to end, so they are read in whole chunks, into one string of bits in shared memory.
// Each warp then cuts 64 rows from that string, and flips them.
KERNEL pack_transposed(const unsigned char* cells, word* crossed, i64 b, i64 n, i64 width) {
    __shared__ union {
        unsigned short quarters[BAND * WIDEST_BAND / CHUNK + 8];
        word words[BAND * WIDEST_BAND / 64 + 2];
    } bits;
    const i64 bands = parts(n, BAND), down = parts(n, 64);
    FOR_EACH_BLOCK (item, b * bands) {
        const i64 matrix = item / bands, top = item % bands * BAND;
        const i64 start = (matrix * n + top) * width;
        const int height = smaller(BAND, n - top), skip = misalignment(cells + start);
        const int chunks = parts(skip + height * width, CHUNK);
        __syncthreads();
#pragma unroll 4
        for (int c = threadIdx.x; c < chunks; c += THREADS)
            bits.quarters[c] = chunk_bits(cells, start - skip + CHUNK * c, b * n * width);
        __syncthreads();

        const int first_row = 64 * warp();
        for (int left = 0; left < width && first_row < height; left += 64) {
            // Bits past the end of a row become lines past `width`, which are not stored.
            auto line = [&](int i) -> word {
                if (first_row + i >= height) return 0;
                const int at = skip + (first_row + i) * (int)width + left, shift = at % 64;
                const word low = bits.words[at / 64] >> shift;
                return shift ? low | bits.words[at / 64 + 1] << (64 - shift) : low;
            };
            word* corner = crossed + (matrix * width + left) * down + top / 64 + warp();
            flip_block(line, corner, width - left, down);
        }
    }
}
