// The kernel of vote. It has counters.cu in front.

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
