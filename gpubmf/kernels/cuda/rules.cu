// The named tuples of refit.py that kernels get as one value.

struct Terms {
    i64 price, least, most, most_load;
};
struct Rules {
    i64 reward, penalty, overcover, factor_price, fixed;
    Terms rows, columns;
};
