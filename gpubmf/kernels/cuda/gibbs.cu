// resample. A team of threads takes one line of one chain: a thread, or a warp if the line is long.
// The factors of a line depend on each other, so they go in turn.

enum : int { REWARD, PENALTY, COST };
enum : int { SIZE, SURPRISE, ONES, ZEROS };
constexpr int GRID_BITS = 14, GRID_REACH = 1024, CHANCE = 2;  // As in gibbs.py.

struct Counts {
    i64 ones, zeros;
};

// One line of the data, with the factors of the other side in its chain.
struct Line {
    const word *ones, *unknown;  // Its packed cells. The second may be null.
    const int* indices;          // Its listed cells: the ones, and then the others.
    i64 n_ones, n_listed;
    bool is_listed, lists_zeros;
    const word *patterns, *other_codes;
    i64 words, code_words;

    // Word w of the own cells of `factor`, beside the others in `code`. A factor of -1 stands for
    // the whole cover.
    HELPER word own_cells(const word* code, i64 factor, i64 w) const {
        const word pattern = factor < 0 ? ~0ull : patterns[factor * words + w];
        if (!pattern) return 0;
        word taken = 0;
        for_members(code, code_words, [&](i64 other) {
            if (other != factor) taken |= patterns[other * words + w];
        });
        return factor < 0 ? taken : pattern & ~taken;
    }

    // Whether the cell at `index` is among those.
    HELPER bool is_own(const word* code, i64 factor, i64 index) const {
        word differs = 0;
        for (i64 v = 0; v < code_words; v++) {
            const word bit = factor >= 0 && v == factor / 64 ? 1ull << factor % 64 : 0;
            differs |= (other_codes[index * code_words + v] & (code[v] | bit)) ^ bit;
        }
        return factor < 0 ? differs != 0 : differs == 0;
    }

    // One team member's share of their ones and their known zeros.
    template <int TEAM>
    HELPER Counts count(const word* code, i64 factor, int member) const {
        Counts own = {0, 0};
        if (!is_listed) {
            for (i64 w = member; w < words; w += TEAM) {
                const word cells = own_cells(code, factor, w) & (unknown ? ~unknown[w] : ~0ull);
                own.ones += __popcll(cells & ones[w]);
                own.zeros += __popcll(cells & ~ones[w]);
            }
            return own;
        }
        i64 others = 0, area = 0;
        for (i64 at = member; at < n_listed; at += TEAM)
            if (is_own(code, factor, indices[at])) (at < n_ones ? own.ones : others)++;
        for (i64 w = member; w < words && !lists_zeros; w += TEAM)
            area += __popcll(own_cells(code, factor, w));
        own.zeros = lists_zeros ? others : area - own.ones - others;
        return own;
    }
};

// The whole warp calls this, with amounts for one chain. It makes one atomic addition of them.
HELPER void add_for_warp(i64* total, i64 amount) {
    amount = warp_sum(amount);
    if (lane() == 0) add_to(total, amount);
}

template <int TEAM>
HELPER void resample(word* codes, const word* other_codes, const word* patterns, const word* ones,
                     const word* unknown, const int* indices, const i64* bounds, i64 lists_zeros,
                     const i64* odds, const word* keys, const i64* logistic, i64* tallies, i64 b,
                     i64 n, i64 m, i64 k) {
    const i64 words = parts(m, 64), code_words = parts(k, 64), warps = parts(n, WARP / TEAM);
    const int member = lane() % TEAM;
    FOR_EACH_WARP (item, b * warps) {
        const i64 chain = item / warps, wanted = item % warps * (WARP / TEAM) + lane() / TEAM;
        const bool is_real = wanted < n, is_leader = is_real && member == 0;
        const i64 i = is_real ? wanted : 0, first = bounds ? bounds[2 * i] : 0;
        const Line line = {ones + i * words,
                           unknown ? unknown + i * words : nullptr,
                           indices + first,
                           bounds ? bounds[2 * i + 1] - first : 0,
                           bounds ? bounds[2 * i + 2] - first : 0,
                           bounds != nullptr,
                           lists_zeros != 0,
                           patterns + chain * k * words,
                           other_codes + chain * m * code_words,
                           words,
                           code_words};
        word* code = codes + (chain * n + i) * code_words;

        for (i64 factor = 0; factor <= k; factor++) {
            Counts own = {0, 0};
            if (is_real) own = line.count<TEAM>(code, factor < k ? factor : -1, member);
            if (TEAM == WARP) own = {warp_sum(own.ones), warp_sum(own.zeros)};
            i64* tally = tallies + (chain * (k + 1) + factor) * 4;
            bool is_counted = is_leader;
            if (factor < k) {
                const i64* own_odds = odds + (chain * k + factor) * 3;
                const i64 log_odds =
                    own_odds[REWARD] * own.ones - own_odds[PENALTY] * own.zeros - own_odds[COST];
                const i64 step =
                    smaller(larger((log_odds >> GRID_BITS) + GRID_REACH, 0), 2 * GRID_REACH - 1);
                const i64* entry = logistic + 3 * step;
                is_counted &= (i64)(draw(keys[chain], i * k + factor) >> 32) < entry[CHANCE];
                __syncwarp();
                if (is_leader && is_counted != has(code, factor))
                    code[factor / 64] ^= 1ull << factor % 64;
                __syncwarp();
                add_for_warp(tally + SIZE, is_counted);
                add_for_warp(tally + SURPRISE, is_leader ? entry[is_counted] : 0);
            }
            add_for_warp(tally + ONES, is_counted ? own.ones : 0);
            add_for_warp(tally + ZEROS, is_counted ? own.zeros : 0);
        }
    }
}

#define RESAMPLE_BY(name, TEAM)                                                                    \
    KERNEL name(word* codes, const word* other_codes, const word* patterns, const word* ones,      \
                const word* unknown, const int* indices, const i64* bounds, i64 lists_zeros,       \
                const i64* odds, const word* keys, const i64* logistic, i64* tallies, i64 b,       \
                i64 n, i64 m, i64 k) {                                                             \
        resample<TEAM>(codes, other_codes, patterns, ones, unknown, indices, bounds, lists_zeros,  \
                       odds, keys, logistic, tallies, b, n, m, k);                                 \
    }
RESAMPLE_BY(resample_by_thread, 1)
RESAMPLE_BY(resample_by_warp, WARP)
