#define TILE 16

// c = a * b, where a is m x k, b is k x n and c is m x n, all row by row. A work-group computes one tile of c, and
// passes the tiles of a and b through local memory. The range is padded; work-items beyond c only help to load.
//
// Range: n x m, both rounded up to TILE. Group: TILE x TILE. a: in, slice(k). b: in. c: overwrite, slice(n).
kernel void matmul(global const float* a, global const float* b, global float* c, int m, int n, int k) {
    local float tileA[TILE][TILE];
    local float tileB[TILE][TILE];
    const size_t x = get_local_id(0);
    const size_t y = get_local_id(1);
    const size_t column = get_global_id(0);
    const size_t row = get_global_id(1);

    float sum = 0.0f;
    for (size_t start = 0; start < k; start += TILE) {
        tileA[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
        tileB[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < TILE; ++i)
            sum += tileA[y][i] * tileB[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}
