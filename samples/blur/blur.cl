// Blurs a picture in two passes, along the rows and then along the columns. Weights fall linearly to zero just beyond
// `radius` pixels, and the edge pixels repeat outwards.
//
// Both kernels have the range (width * channels) x height: one work-item for each channel of each pixel.
// Below, `row` stands for width * channels.

// source: in, slice(row). rows: overwrite, slice(row).
kernel void blurRows(global const uchar* source, global float* rows, int width, int channels, int radius) {
    const int i = get_global_id(0);
    const size_t start = get_global_id(1) * width * channels;
    const int first = i % channels;
    const int last = first + (width - 1) * channels;

    float sum = 0.0f;
    for (int d = -radius; d <= radius; ++d)
        sum += (float)(radius + 1 - abs(d)) * source[start + clamp(i + d * channels, first, last)];
    rows[start + i] = sum / ((radius + 1.0f) * (radius + 1.0f));
}

// rows: in, slice(row).halo(radius * row). result: overwrite, slice(row).
kernel void blurColumns(global const float* rows, global uchar* result, int height, int radius) {
    const size_t row = get_global_size(0);
    const size_t i = get_global_id(0);
    const int y = get_global_id(1);

    float sum = 0.0f;
    for (int d = -radius; d <= radius; ++d)
        sum += (float)(radius + 1 - abs(d)) * rows[clamp(y + d, 0, height - 1) * row + i];
    result[y * row + i] = convert_uchar_sat(sum / ((radius + 1.0f) * (radius + 1.0f)) + 0.5f);
}
