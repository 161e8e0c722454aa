// The kernels of refit.py. A block takes one chain. No chain has a copy of the matrix: what its
// factors cover is worked out word by word, from the factors that hold each column.

struct Terms {
    i64 price, least, most, most_load;
};
struct Rules {
    i64 reward, penalty, overcover, factor_price, fixed;
    Terms rows, columns;
};

// The greatest value over a block, in every thread. It is a barrier too.
HELPER i64 block_max(i64 value) {
    __shared__ i64 of_warp[WARPS];
    for (int step = WARP / 2; step; step /= 2)
        value = larger(value, __shfl_xor_sync(ALL, value, step));
    __syncthreads();
    if (lane() == 0) of_warp[warp()] = value;
    __syncthreads();
    for (int w = 0; w < WARPS; w++) value = larger(value, of_warp[w]);
    return value;
}

#define ACROSS_BLOCK(index, total) for (i64 index = threadIdx.x; index < (total); index += THREADS)

HELPER i64 block_size_of(const word* line, i64 words) {
    i64 size = 0;
    ACROSS_BLOCK (w, words) size += __popcll(line[w]);
    return block_sum(size);
}

// The matrix, as one chain sees it. `holders` (m, [k]) is the transpose of its intents.
struct Field {
    const word *ones, *unknown, *extents, *holders;
    i64 k, m, words;

    // The ones and the known zeros of word w of column j that no factor `but` one covers.
    HELPER void uncovered(i64 j, i64 w, i64 but, word& up, word& down) const {
        word cover = 0;
        for_members(holders + j * parts(k, 64), parts(k, 64), [&](i64 factor) {
            if (factor != but) cover |= extents[factor * words + w];
        });
        const word cells = ones[j * words + w];
        up = ~cover & cells;
        down = ~cover & ~cells & ~(unknown ? unknown[j * words + w] : 0);
    }
};

// The rows or the columns of the rectangle that is being fitted, with their scratch lines.
struct Side {
    word *chosen, *able, *free;
    i64 width, words;
    Terms terms;

    HELPER Side(word* room, i64 width, Terms terms)
        : width(width), words(parts(width, 64)), terms(terms) {
        chosen = room, able = room + words, free = room + 2 * words;
    }

    // Finds the lines that are in few enough of the k `lines`, `but` for one.
    HELPER void find_free(const word* lines, i64 k, i64 but) const {
        ACROSS_BLOCK (w, words) {
            word full = 0;
            if (terms.most_load < k) {
                word spare[HIGH_PLANES];
                Counter counter(spare, k, terms.most_load);
                for (i64 factor = 0; factor < k; factor++)
                    if (factor != but) counter.add(lines[factor * words + w], 0, 1, 0);
                full = counter.winners();
            }
            free[w] = first_bits(width - 64 * w) & ~full;
        }
    }

    HELPER bool is_out_of_bounds(i64 size) const {
        return (0 < size && size < terms.least) || size > terms.most;
    }

    // How many lines of `among` have a score of at least `bar`.
    HELPER i64 reaching(const word* among, const i64* scores, i64 bar) const {
        i64 count = 0;
        ACROSS_BLOCK (i, width) count += has(among, i) && scores[i] >= bar;
        return block_sum(count);
    }

    // Fills the chosen lines up or thins them out by their scores, none of which passes `reach`.
    HELPER i64 bring_within(i64 size, const i64* scores, i64 reach) const {
        const word* among = size < terms.least ? able : chosen;
        const i64 wanted = size < terms.least ? terms.least : terms.most;
        const bool has_enough = block_size_of(among, words) >= wanted;
        i64 low = -reach, high = reach, above = 0;
        while (has_enough && low < high) {  // The lowest score that is chosen lies between them.
            const i64 middle = (low + high + 1) >> 1, count = reaching(among, scores, middle);
            if (count >= wanted)
                low = middle;
            else
                high = middle - 1, above = count;
        }
        if (warp() == 0) {  // Ties go to the first, so one warp walks along.
            i64 ties = wanted - above;
            for (i64 half = 0; half < 2 * words; half++) {
                const i64 i = WARP * half + lane();
                const bool counts = has_enough && has(among, i);
                const unsigned tied = __ballot_sync(ALL, counts && scores[i] == low);
                const bool is_in_time = __popc(tied & ((1u << lane()) - 1)) < ties;
                const bool joins = counts && scores[i] + is_in_time > low;
                const unsigned joined = __ballot_sync(ALL, joins);
                ties -= __popc(tied);
                if (lane() == 0) ((unsigned*)chosen)[half] = joined;
                __syncwarp();
            }
        }
        __syncthreads();
        return has_enough ? wanted : 0;
    }
};

// One slot of one chain. The whole block calls each step, and each ends with a barrier.
struct Fit {
    Field field;
    Rules rules;
    Side rows, columns;
    i64 *scores, slot;
    word coins;

    // Chooses the rows that gain on the chosen columns, and returns how many they are.
    HELPER i64 choose_rows(i64 price) const {
        const i64 width = block_size_of(columns.chosen, columns.words);
        const i64 penalty = rules.overcover ? rules.penalty : 0;
        const Election election{columns.chosen, columns.words, nullptr,
                                width,          rules.reward,  penalty};
        ACROSS_BLOCK (w, rows.words) {
            word spare[HIGH_PLANES], zeros = 0;
            Counter counter(spare, election.reach(), price + 1);
            counter.add(coins, 0, 1, 0);
            election.count(counter, [&](i64 j, word& up, word& down) {
                field.uncovered(j, w, slot, up, down);
                zeros |= down;
            });
            rows.able[w] = rows.free[w] & (rules.overcover ? ~0ull : ~zeros);
            rows.chosen[w] = counter.winners() & rows.able[w];
        }
        const i64 size = block_size_of(rows.chosen, rows.words);
        if (!rows.is_out_of_bounds(size)) return size;
        ACROSS_BLOCK (i, rows.width) {
            i64 score = 0;
            for_members(columns.chosen, columns.words, [&](i64 j) {
                word up, down;
                field.uncovered(j, i / 64, slot, up, down);
                score +=
                    rules.reward * (i64)(up >> i % 64 & 1) - penalty * (i64)(down >> i % 64 & 1);
            });
            scores[i] = score;
        }
        return rows.bring_within(size, scores, width * larger(rules.reward, penalty));
    }

    // Chooses the columns that gain on the chosen rows, of which there are `height`. Returns their
    // gain after their price.
    HELPER i64 choose_columns(i64 price, i64 height) const {
        for (i64 octet = warp(); octet < 8 * columns.words; octet += WARPS) {
            unsigned char able = 0, willing = 0;
            for (i64 j = 8 * octet; j < smaller(8 * octet + 8, field.m); j++) {
                i64 ones = 0, zeros = 0;
                for (i64 w = lane(); w < rows.words; w += WARP) {
                    word up = 0, down = 0;
                    if (rows.chosen[w]) field.uncovered(j, w, slot, up, down);
                    ones += __popcll(up & rows.chosen[w]), zeros += __popcll(down & rows.chosen[w]);
                }
                ones = warp_sum(ones), zeros = warp_sum(zeros);
                const i64 score = rules.reward * ones - rules.penalty * zeros;
                const bool may_join = has(columns.free, j) && (rules.overcover || !zeros);
                able |= may_join << j % 8;
                willing |= (may_join && score + (i64)(coins >> j % 64 & 1) > price) << j % 8;
                if (lane() == 0) scores[j] = score;
            }
            if (lane() == 0) {
                ((unsigned char*)columns.able)[octet] = able;
                ((unsigned char*)columns.chosen)[octet] = willing;
            }
        }
        __syncthreads();
        const i64 size = block_size_of(columns.chosen, columns.words);
        if (columns.is_out_of_bounds(size))
            columns.bring_within(size, scores, height * larger(rules.reward, rules.penalty));
        i64 gain = 0;
        ACROSS_BLOCK (j, field.m) gain += has(columns.chosen, j) ? scores[j] - price : 0;
        return block_sum(gain);
    }
};

// Copies a line, or clears it if there is no source. Word w is always that of one thread.
HELPER void assign(word* line, const word* source, i64 words) {
    ACROSS_BLOCK (w, words) line[w] = source ? source[w] : 0;
}

// Notes in `holders` (m, [k]) which columns `intent`, the factor in `slot`, has now.
HELPER void note_columns(word* holders, const word* intent, i64 slot, i64 k, i64 m) {
    __syncthreads();
    ACROSS_BLOCK (j, m) {
        word& bits = holders[j * parts(k, 64) + slot / 64];
        bits = (bits & ~(1ull << slot % 64)) | (word)has(intent, j) << slot % 64;
    }
    __syncthreads();
}

// Each chain has `n_scores` scores, and room for three lines of rows and three of columns.
KERNEL refit(word* all_extents, word* all_intents, word* all_holders, const i64* slots,
             const word* starts, const word* coins, const word* ones, const word* unknown,
             word* room, i64* all_scores, Rules rules, i64 passes, i64 b, i64 t, i64 s, i64 k,
             i64 n, i64 m, i64 n_scores) {
    const i64 down = parts(n, 64), across = parts(m, 64);
    FOR_EACH_BLOCK (chain, b) {
        word *extents = all_extents + chain * k * down, *intents = all_intents + chain * k * across;
        word *holders = all_holders + chain * m * parts(k, 64),
             *own = room + chain * 3 * (down + across);
        const Field field{ones, unknown, extents, holders, k, m, down};
        const Side rows(own, n, rules.rows), columns(own + 3 * down, m, rules.columns);
        for (i64 step = 0; starts && step < t; step++) {
            const i64 slot = slots[chain * t + step];
            assign(extents + slot * down, nullptr, down);
            if (slot >= rules.fixed) assign(intents + slot * across, nullptr, across);
        }
        for (i64 item = chain * t; item < chain * t + t; item++) {
            const i64 slot = slots[item];
            const bool is_fixed = slot < rules.fixed;
            const Fit fit{field, rules,      rows, columns, all_scores + chain * n_scores,
                          slot,  coins[item]};
            word *extent = extents + slot * down, *intent = intents + slot * across;
            rows.find_free(extents, k, slot);
            columns.find_free(intents, k, slot);
            assign(columns.chosen, intent, across);
            if (!is_fixed) assign(extent, nullptr, down), assign(intent, nullptr, across);
            i64 best = 0;
            for (i64 start = 0; start < (is_fixed ? 1 : s); start++) {
                if (starts && !is_fixed)
                    assign(columns.chosen, starts + (item * s + start) * across, across);
                i64 gain = 0;
                for (i64 left = passes - 1; left >= 0; left--) {
                    const i64 row_price = left ? 0 : rules.rows.price;
                    const i64 height = fit.choose_rows(row_price);
                    gain = -rules.factor_price - row_price * height;
                    if (!is_fixed)
                        gain += fit.choose_columns(left ? 0 : rules.columns.price, height);
                }
                if (is_fixed || gain > best) {
                    best = gain;
                    assign(extent, rows.chosen, down), assign(intent, columns.chosen, across);
                }
            }
            note_columns(holders, intent, slot, k, m);
        }
    }
}

KERNEL appraise(const word* extents, const word* intents, const word* holders, const word* ones,
                const word* unknown, i64* results, Rules rules, i64 b, i64 k, i64 n, i64 m) {
    const i64 down = parts(n, 64), across = parts(m, 64);
    FOR_EACH_BLOCK (chain, b) {
        const word *own_extents = extents + chain * k * down,
                   *own_intents = intents + chain * k * across;
        const Field field{ones, unknown, own_extents, holders + chain * m * parts(k, 64),
                          k,    m,       down};
        i64 missed = 0, wrong = 0, used = 0;
        ACROSS_BLOCK (at, m * down) {
            word up, spared;
            field.uncovered(at / down, at % down, -1, up, spared);
            missed += __popcll(up);
            wrong += __popcll(~ones[at] & ~(unknown ? unknown[at] : 0) & ~spared);
        }
        ACROSS_BLOCK (factor, k) {
            word any = 0;
            for (i64 w = 0; w < across; w++) any |= own_intents[factor * across + w];
            used += any != 0;
        }
        missed = block_sum(missed), wrong = block_sum(wrong), used = block_sum(used);
        i64 cost = rules.reward * missed + rules.penalty * wrong + rules.factor_price * used;
        cost += rules.rows.price * block_size_of(own_extents, k * down);
        cost += rules.columns.price * block_size_of(own_intents, k * across);
        if (threadIdx.x == 0) {
            i64* own = results + 3 * chain;
            own[0] = cost, own[1] = missed + wrong, own[2] = used;
        }
    }
}

HELPER i64 likeness(const word* one, const word* other, i64 words, i64 stride, i64 full) {
    i64 both = 0, either = 0;
    for (i64 w = 0; w < words; w += stride)
        both += __popcll(one[w] & other[w]), either += __popcll(one[w] | other[w]);
    return full * both / (either + 1);
}

// `preferences` (b, k) is scratch. Each entry is only ever touched by one thread.
KERNEL relatives(const word* extents, const word* intents, const i64* slots, const i64* luck,
                 i64* preferences, i64* chosen, i64 full, i64 strangers, i64 stride, i64 probes,
                 i64 b, i64 given, i64 total, i64 k, i64 down, i64 across) {
    FOR_EACH_BLOCK (chain, b) {
        const i64 first = chain * k;
        ACROSS_BLOCK (factor, k) {
            i64 kinship = strangers;
            for (i64 p = 0; p < probes; p++) {
                const i64 one = first + slots[chain * given + p], other = first + factor;
                kinship +=
                    likeness(extents + one * down, extents + other * down, down, stride, full);
                kinship +=
                    likeness(intents + one * across, intents + other * across, across, 1, full);
            }
            preferences[first + factor] = kinship * luck[first + factor];
        }
        for (i64 place = 0; place < total; place++) {
            i64 top = 0;  // A preference and its slot in one number; the first slot wins a tie.
            ACROSS_BLOCK (factor, k)
                top = larger(top, preferences[first + factor] * k + k - 1 - factor);
            const i64 best =
                place < given ? slots[chain * given + place] : k - 1 - block_max(top) % k;
            if (threadIdx.x == best % THREADS)
                chosen[chain * total + place] = best, preferences[first + best] = 0;
        }
    }
}
