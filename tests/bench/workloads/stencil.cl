// One step of heat diffusion on a plate with insulated edges.
//
// Range: width, height. before: in, slice(width).halo(width). after: overwrite, slice(width).
kernel void stencil(global const float* before, global float* after, int width, int height, float rate) {
    const size_t x = get_global_id(0);
    const size_t y = get_global_id(1);
    const size_t i = y * width + x;
    const float centre = before[i];
    const float west = x > 0 ? before[i - 1] : centre;
    const float east = x + 1 < width ? before[i + 1] : centre;
    const float north = y > 0 ? before[i - width] : centre;
    const float south = y + 1 < height ? before[i + width] : centre;
    after[i] = centre + rate * ((west + east) + (north + south) - 4.0f * centre);
}
