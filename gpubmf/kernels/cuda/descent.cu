// descend. A thread takes one column of the loadings, since its k entries depend on each other.

KERNEL descend(const i64* before, const i64* products, const i64* gram, i64* after, i64 most, i64 b,
               i64 k, i64 n) {
    FOR_EACH_THREAD (item, b * n) {
        const i64 problem = item / n, first = problem * k * n + item % n;
        for (i64 factor = 0; factor < k; factor++) {
            const i64* row = gram + (problem * k + factor) * k;
            const i64 diagonal = larger(row[factor], 1);
            i64 rest = products[first + factor * n] + diagonal / 2;
#pragma unroll 4
            for (i64 other = 0; other < factor; other++)
                rest -= row[other] * after[first + other * n];
#pragma unroll 4
            for (i64 other = factor + 1; other < k; other++)
                rest -= row[other] * before[first + other * n];
            after[first + factor * n] = smaller(larger(rest / diagonal, 1), most);
        }
    }
}
