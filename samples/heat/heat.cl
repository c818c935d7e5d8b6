#define TORCH_RADIUS 5

// The distance between two places on a ring of `size`.
int apart(int a, int b, int size) {
    const int distance = abs(a - b);
    return min(distance, size - distance);
}

// One time step on a plate whose opposite edges join. Each cell exchanges the part `rate`, at most 0.25, of its
// difference from each of its four neighbours. A torch crosses the plate, one cell to the right in 2 steps and one
// down in 5, and holds the cells under it at 1.
//
// Range: width x height. heat: in, slice(width).halo(width).wrap(). next: overwrite, slice(width).
kernel void diffuse(global const float* heat, global float* next, int width, int height, float rate, int step) {
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    const size_t row = (size_t)y * width;
    const size_t above = (size_t)(y == 0 ? height - 1 : y - 1) * width;
    const size_t below = (size_t)(y == height - 1 ? 0 : y + 1) * width;
    const int left = x == 0 ? width - 1 : x - 1;
    const int right = x == width - 1 ? 0 : x + 1;
    const float own = heat[row + x];
    const float around = heat[above + x] + heat[below + x] + heat[row + left] + heat[row + right];

    const long dx = apart(x, step / 2 % width, width);
    const long dy = apart(y, step / 5 % height, height);
    next[row + x] = dx * dx + dy * dy <= TORCH_RADIUS * TORCH_RADIUS ? 1.0f : own + rate * (around - 4.0f * own);
}

// Colours temperatures from 0 to 1 as glowing metal: black, red, yellow, white.
//
// Range: width x height. heat: in, slice(width). picture: overwrite, slice(3 * width).
kernel void paint(global const float* heat, global uchar* picture, int width) {
    const size_t cell = get_global_id(1) * width + get_global_id(0);
    const float glow = 3.0f * sqrt(max(heat[cell], 0.0f));
    vstore3(convert_uchar3_sat_rte(255.0f * (glow - (float3)(0.0f, 1.0f, 2.0f))), cell, picture);
}
