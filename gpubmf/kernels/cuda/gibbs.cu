// resample. A team of threads takes one line of one chain: some lanes of a warp, or a whole block
// if the line is long. The factors of a line depend on each other, so they go in turn.

enum : int { REWARD, PENALTY, COST };
enum : int { SIZE, SURPRISE, ONES, ZEROS };
constexpr int GRID_BITS = 14, GRID_REACH = 1024, CHANCE = 2;  // As in gibbs.py.
constexpr i64 CERTAIN = 1ll << 32;
constexpr int WHOLE_COVER = -1;  // It stands for a factor, and has all cells that any covers.

// One line of the data with the factors of its chain, as one member of its team sees it. That has
// every `stride`-th word, and holds the first HELD of them in registers. Counts are pairs of the
// ones and all known cells.
template <int HELD>
struct Line {
    const word *ones, *unknown;  // Its packed cells. The second may be null.
    const int* indices;          // Its listed cells, if not null: the ones, and then the others.
    i64 n_ones, n_listed;
    bool lists_zeros;
    const word *code, *patterns, *other_codes;
    int words, code_words, member, stride;
    word held[HELD], uncovered[HELD], at_most_once[HELD];  // The last two are known cells.

    HELPER word load(const word* line, int t) const {
        return member + t * stride < words ? line[member + t * stride] : 0;
    }

    HELPER void hold() {
#pragma unroll
        for (int t = 0; t < HELD; t++) held[t] = load(ones, t);
        find_cover();
    }

    HELPER void find_cover() {
#pragma unroll
        for (int t = 0; t < HELD; t++)
            uncovered[t] = at_most_once[t] = unknown ? ~load(unknown, t) : ~0ull;
        for_members(code, code_words, [&](i64 factor) {
#pragma unroll
            for (int t = 0; t < HELD; t++) {
                const word pattern = load(patterns + factor * words, t);
                at_most_once[t] &= uncovered[t] | ~pattern;
                uncovered[t] &= ~pattern;
            }
        });
    }

    // Word w of the own cells of `factor`, beside the others in the code.
    HELPER word own_cells(i64 factor, int w) const {
        const word pattern = factor == WHOLE_COVER ? ~0ull : patterns[factor * words + w];
        if (!pattern) return 0;
        word taken = 0;
        for_members(code, code_words, [&](i64 other) {
            if (other != factor) taken |= patterns[other * words + w];
        });
        return factor == WHOLE_COVER ? taken : pattern & ~taken;
    }

    // Whether the cell at `index` is among those.
    HELPER bool is_own(i64 factor, i64 index) const {
        word differs = 0;
        for (int v = 0; v < code_words; v++) {
            const word bit = factor != WHOLE_COVER && v == factor / 64 ? 1ull << factor % 64 : 0;
            differs |= (other_codes[index * code_words + v] & (code[v] | bit)) ^ bit;
        }
        return factor == WHOLE_COVER ? differs != 0 : differs == 0;
    }

    // Shares of a listed line may be negative, and add up all the same.
    HELPER word count_listed(i64 factor) const {
        i64 own_ones = 0, others = 0, area = 0;
        for (i64 at = member; at < n_listed; at += stride)
            if (is_own(factor, indices[at])) (at < n_ones ? own_ones : others)++;
        for (int w = member; w < words && !lists_zeros; w += stride)
            area += __popcll(own_cells(factor, w));
        return paired(own_ones, 0) + (lists_zeros ? own_ones + others : area - others);
    }

    HELPER word count_not_held(i64 factor) const {
        word counts = 0;
        for (int w = member + HELD * stride; w < words; w += stride) {
            const word cells = own_cells(factor, w) & (unknown ? ~unknown[w] : ~0ull);
            counts += paired(__popcll(cells & ones[w]), __popcll(cells));
        }
        return counts;
    }

    // This member's share of the own cells of a factor, which the line `is_in` or not.
    HELPER word count(i64 factor, bool is_in) const {
        if (indices) return count_listed(factor);
        unsigned own_ones = 0, known = 0;
#pragma unroll
        for (int t = 0; t < HELD; t++) {
            const word cells =
                load(patterns + factor * words, t) & (is_in ? at_most_once[t] : uncovered[t]);
            own_ones += __popcll(cells & held[t]), known += __popcll(cells);
        }
        return paired(own_ones, known) + count_not_held(factor);
    }

    HELPER word count_cover() const {
        if (indices) return count_listed(WHOLE_COVER);
        word counts = count_not_held(WHOLE_COVER);
#pragma unroll
        for (int t = 0; t < HELD; t++) {
            const word cells = ~uncovered[t] & (unknown ? ~load(unknown, t) : ~0ull);
            counts += paired(__popcll(cells & held[t]), __popcll(cells));
        }
        return counts;
    }
};

// It takes the items from `first` to `last`: the lines of one warp or block, in one chain.
template <int HELD, bool BY_BLOCK>
HELPER void resample(const word* codes, word* drawn, const word* other_codes, const word* patterns,
                     const word* ones, const word* unknown, const int* indices, const i64* bounds,
                     i64 lists_zeros, const i64* odds, const word* keys, const i64* logistic,
                     i64* tallies, i64 n, i64 m, i64 k, i64 team_size, i64 first, i64 last) {
    const Team team(BY_BLOCK ? WARP : team_size);
    const int member = BY_BLOCK ? threadIdx.x : team.member,
              stride = BY_BLOCK ? THREADS : team.size;
    const int words = parts(m, 64), code_words = parts(k, 64);
    const i64 groups = parts(n, team.per_warp), per_block = BY_BLOCK ? 1 : WARPS;
    auto sum = [&](word counts) { return BY_BLOCK ? (word)block_sum(counts) : team.sum(counts); };
    auto wait = [] { BY_BLOCK ? __syncthreads() : __syncwarp(); };

    for (i64 item = first + blockIdx.x * per_block + warp() % per_block; item < last;
         item += gridDim.x * per_block) {
        const i64 chain = item / groups, wanted = item % groups * team.per_warp + team.number;
        const bool leads = wanted < n && member == 0;
        const i64 i = smaller(wanted, n - 1), listed = bounds ? bounds[2 * i] : 0;
        word* code = drawn + (chain * n + i) * code_words;
        for (int v = 0; leads && v < code_words; v++)
            code[v] = codes[(chain * n + i) * code_words + v];
        wait();

        Line<HELD> line = {ones + i * words,
                           unknown ? unknown + i * words : nullptr,
                           bounds ? indices + listed : nullptr,
                           bounds ? bounds[2 * i + 1] - listed : 0,
                           bounds ? bounds[2 * i + 2] - listed : 0,
                           lists_zeros != 0,
                           code,
                           patterns + chain * k * words,
                           other_codes + chain * m * code_words,
                           words,
                           code_words,
                           member,
                           stride};
        if (!bounds) line.hold();

        // Adds what the lines of a warp have counted to one entry of the tallies.
        auto tally = [&](i64 entry, bool joins, unsigned surprise, word counts) {
            const word cells = team.sum_across(leads && joins ? counts : 0);
            const word draws = team.sum_across(leads ? paired(entry < k && joins, surprise) : 0);
            if (member || team.number) return;
            i64* own = tallies + (chain * (k + 1) + entry) * 4;
            add_to(own + SIZE, high_of(draws)), add_to(own + SURPRISE, low_of(draws));
            add_to(own + ONES, high_of(cells)), add_to(own + ZEROS, low_of(cells) - high_of(cells));
        };

        for (int factor = 0; factor < k; factor++) {
            const bool was_in = has(code, factor);
            const word counts = sum(line.count(factor, was_in));
            const i64 own_ones = high_of(counts), own_zeros = low_of(counts) - own_ones;
            const i64* own_odds = odds + (chain * k + factor) * 3;
            const i64 log_odds =
                own_odds[REWARD] * own_ones - own_odds[PENALTY] * own_zeros - own_odds[COST];
            const i64 step =
                smaller(larger((log_odds >> GRID_BITS) + GRID_REACH, 0), 2 * GRID_REACH - 1);
            const i64 *entry = logistic + 3 * step, chance = entry[CHANCE];
            const bool joins = chance == CERTAIN ||
                               (chance && (i64)(draw(keys[chain], i * k + factor) >> 32) < chance);
            tally(factor, joins, entry[joins], counts);

            if (!__any_sync(ALL, joins != was_in)) continue;
            wait();
            if (leads && joins != was_in) code[factor / 64] ^= 1ull << factor % 64;
            wait();
            if (joins != was_in && !bounds) line.find_cover();
        }
        tally(k, true, 0, sum(line.count_cover()));
    }
}

#define RESAMPLE(name, HELD, BY_BLOCK)                                                         \
    KERNEL name(const word* codes, word* drawn, const word* other_codes, const word* patterns, \
                const word* ones, const word* unknown, const int* indices, const i64* bounds,  \
                i64 lists_zeros, const i64* odds, const word* keys, const i64* logistic,       \
                i64* tallies, i64 n, i64 m, i64 k, i64 team_size, i64 first, i64 last) {       \
        resample<HELD, BY_BLOCK>(codes, drawn, other_codes, patterns, ones, unknown, indices,  \
                                 bounds, lists_zeros, odds, keys, logistic, tallies, n, m, k,  \
                                 team_size, first, last);                                      \
    }
RESAMPLE(resample_short, 2, false)
RESAMPLE(resample_by_team, 8, false)
RESAMPLE(resample_by_block, 8, true)
