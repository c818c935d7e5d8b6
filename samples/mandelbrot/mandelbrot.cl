// Dark blue, blue, white, orange and back, once for each unit of `phase`.
float3 palette(float phase) {
    const float t = 5.0f * (phase - floor(phase));
    float3 colour = (float3)(4.0f, 10.0f, 70.0f);
    colour = mix(colour, (float3)(30.0f, 110.0f, 205.0f), smoothstep(0.0f, 1.0f, t));
    colour = mix(colour, (float3)(240.0f, 250.0f, 255.0f), smoothstep(1.0f, 2.0f, t));
    colour = mix(colour, (float3)(255.0f, 170.0f, 20.0f), smoothstep(2.0f, 3.0f, t));
    colour = mix(colour, (float3)(90.0f, 20.0f, 30.0f), smoothstep(3.0f, 4.0f, t));
    return mix(colour, (float3)(4.0f, 10.0f, 70.0f), smoothstep(4.0f, 5.0f, t));
}

// An RGB picture of the Mandelbrot set, `span` wide around (centreX, centreY). The set itself is black. Its points take
// all the iterations and others only a few, so rows differ widely in cost.
//
// Range: width x height. pixels: overwrite, slice(3 * width).
kernel void mandelbrot(global uchar* pixels, int width, int height, float centreX, float centreY, float span,
                       int iterations) {
    const size_t column = get_global_id(0);
    const size_t row = get_global_id(1);
    const float pitch = span / width;
    const float cx = centreX + (column + 0.5f - 0.5f * width) * pitch;
    const float cy = centreY - (row + 0.5f - 0.5f * height) * pitch;

    float x = 0.0f;
    float y = 0.0f;
    int count = 0;
    // A radius of 16, where 2 would decide the matter, makes the fractional count below smooth.
    for (; count < iterations && x * x + y * y <= 256.0f; ++count) {
        const float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
    }

    float3 colour = 0.0f;
    if (count < iterations) {
        const float fractional = count + 4.0f - log2(log2(x * x + y * y));
        colour = palette(0.42f * log2(1.0f + 0.1f * fmax(fractional, 0.0f)));
    }
    vstore3(convert_uchar3_sat(colour + 0.5f), row * width + column, pixels);
}
