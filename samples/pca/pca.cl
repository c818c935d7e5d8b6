// The mean and the covariance of a table. Build with -DD=<columns> -DROWS=<a multiple of 8>.
//
// An element is a block of ROWS rows, stored column by column. It calls jcl_fold once for all its rows, and only those few
// terms are added in floats. Zeros pad the last block. Each element starts at another slot, so that a GPU's
// work-items do not all wait for the same one.

#define VECTORS (ROWS / 8) // in one column of a block
#define PAIRS (D * (D / 2 + 1))

float total(float8 v) {
    const float4 four = v.lo + v.hi;
    return (four.x + four.y) + (four.z + four.w);
}

// Sums each column.
void sumColumns(size_t i, global const float8* blocks, jcl_object(float) sums) {
    global const float8* block = blocks + i * D * VECTORS;
    int column = i % D;
    for (int done = 0; done < D; ++done) {
        float8 sum = 0;
        for (int v = 0; v < VECTORS; ++v)
            sum += block[column * VECTORS + v];
        jcl_fold(sums, column, total(sum));
        column = column + 1 < D ? column + 1 : 0;
    }
}

// Range: the blocks. Subtracts the mean from the rows of its own block, and leaves the padding zero.
kernel void centre(global float* blocks, global const float* mean, ulong rows) {
    const size_t i = get_global_id(0);
    const int filled = min(rows - i * ROWS, (ulong)ROWS);
    for (int column = 0; column < D; ++column)
        for (int row = 0; row < filled; ++row)
            blocks[(i * D + column) * ROWS + row] -= mean[column];
}

// Sums the products of each pair of columns. Slot gap * D + a is for columns a and (a + gap) % D. Gaps up to D / 2
// reach every pair, in a loop that is as long wherever it starts.
void sumProducts(size_t i, global const float8* blocks, jcl_object(float) products) {
    global const float8* block = blocks + i * D * VECTORS;
    uint pair = i % PAIRS;
    for (int done = 0; done < PAIRS; ++done) {
        const uint a = pair % D;
        const uint b = (a + pair / D) % D;
        float8 sum = 0;
        for (int v = 0; v < VECTORS; ++v)
            sum += block[a * VECTORS + v] * block[b * VECTORS + v];
        jcl_fold(products, pair, total(sum));
        pair = pair + 1 < PAIRS ? pair + 1 : 0;
    }
}
