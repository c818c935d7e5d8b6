#define TILE 16

// c = a * b, where a is m x k, b is k x n and c is m x n, all row by row. A work-item computes eight neighbouring
// elements, which fills a CPU's vector unit and saves a GPU loads. A work-group computes TILE rows of 8 * TILE,
// and passes the tiles of a and b through local memory. Work-items beyond the edges of c only help to load.
//
// Range: n / 8 x m, both rounded up to TILE. Group: TILE x TILE. a: in, slice(k). b: in. c: overwrite, slice(n).
kernel void matmul(global const float* a, global const float* b, global float* c, int m, int n, int k) {
    local float tileA[TILE][TILE];
    local float8 tileB[TILE][TILE];
    const size_t x = get_local_id(0);
    const size_t y = get_local_id(1);
    const size_t column = 8 * get_global_id(0);
    const size_t row = get_global_id(1);
    const int columns = clamp((long)n - (long)column, 0L, 8L); // How many of the eight exist.
    float edge[8] = {0};

    float8 sum = 0.0f;
    for (size_t start = 0; start < k; start += TILE) {
        tileA[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
        if (start + y >= k) {
            tileB[y][x] = 0.0f;
        } else if (columns == 8) {
            tileB[y][x] = vload8(0, b + (start + y) * n + column);
        } else {
            for (int i = 0; i < columns; ++i)
                edge[i] = b[(start + y) * n + column + i];
            tileB[y][x] = vload8(0, edge);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < TILE; ++i)
            sum += tileA[y][i] * tileB[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    vstore8(sum, 0, edge);
    for (int i = 0; i < columns && row < m; ++i)
        c[row * n + column + i] = edge[i];
}
