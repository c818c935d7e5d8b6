// A histogram of equal bins. Build with -DVALUE=<the data's type> -DREAL=<float or double, the edges' type>.

#ifndef VALUE
#define VALUE float
#define REAL float
#endif

// Finds the least and the greatest of the finite values.
void extremes(size_t i, global const VALUE* values, jcl_object(REAL) least, jcl_object(REAL) greatest) {
    const REAL value = values[i];
    if (isfinite(value)) {
        jcl_fold(least, 0, value);
        jcl_fold(greatest, 0, value);
    }
}

// Bin b counts the values from edges[b] up to edges[b + 1]. Only the last bin includes its upper edge.
void count(size_t i, global const VALUE* values, global const REAL* edges, int bins, jcl_object(ulong) counts) {
    const REAL value = values[i];
    const REAL low = edges[0];
    const REAL high = edges[bins];
    if (value >= low && value <= high) {
        // Rounding may put this guess beside the right bin, so the edges decide.
        int bin = clamp(convert_int_sat((value - low) / (high - low) * bins), 0, bins - 1);
        while (value < edges[bin])
            --bin;
        while (bin < bins - 1 && value >= edges[bin + 1])
            ++bin;
        jcl_fold(counts, bin, 1);
    }
}

// Range: the edges, of which it writes its own. Spaces them evenly, for the job file, which has no host code.
kernel void spaceEdges(global const REAL* least, global const REAL* greatest, int bins, global REAL* edges) {
    const int i = get_global_id(0);
    const bool found = *least <= *greatest;
    const REAL margin = *least == *greatest ? 0.5f : 0;
    const REAL low = found ? *least - margin : 0;
    const REAL high = found ? *greatest + margin : 1;
    const REAL step = (high - low) / bins;
    const REAL part = (REAL)i / bins;
    edges[i] = i == bins ? high : isfinite(step) ? low + i * step : low * (1 - part) + high * part;
}
