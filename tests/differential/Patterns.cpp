#include <tests/differential/Patterns.h>

namespace jcl::differential {
namespace {

template <std::size_t Times, std::size_t More = 0> std::size_t perItem(const Scalars& s) {
    return (Times * s.n()) + More;
}

template <std::size_t Times> std::size_t shifted(const Scalars& s) {
    return s.n() + (Times * s.shift);
}

std::size_t strided(const Scalars& s) {
    return s.n() * s.stride;
}

std::size_t flagged(const Scalars& s) {
    return s.flag != 0 ? s.n() : 0;
}

std::size_t bounded(const Scalars& s) {
    return s.bound;
}

std::size_t upToShift(const Scalars& s) {
    return s.shift + 1;
}

} // namespace

const std::vector<Pattern>& readingPatterns() {
    static const std::vector<Pattern> patterns{
        {"take(&v, $[i]);", perItem<1>, Pattern::Own},

        // The first or last work-items read what those in the middle give no hint of.
        {"take(&v, $[min(i, n - 1)]);", perItem<1>, Pattern::Own},
        {"take(&v, $[min(i + shift, n - 1)]);", perItem<1>},
        {"take(&v, $[max(i - shift, 0)]);", perItem<1>},
        {"take(&v, i == 0 ? $[n - 1] : $[i - 1]);", perItem<1>},
        {"take(&v, $[(i + shift) % n]);", perItem<1>},
        {"take(&v, i < bound ? $[i] : $[n - 1]);", perItem<1>},
        {"take(&v, $[i + 1]); if (i == 0) take(&v, $[0]);", perItem<1, 1>},
        {"take(&v, $[i]); if (i == n - 1) take(&v, $[i + shift]);", shifted<1>},
        {"take(&v, $[(clamp(z + 1, 0, d - 1) * h + clamp(y - 1, 0, h - 1)) * w + x]);", perItem<1>},
        {"if (i == bound) take(&v, $[shift]);", upToShift},

        // Halos.
        {"take(&v, $[i]); take(&v, $[i + shift]); take(&v, $[i + 2 * shift]);", shifted<2>},
        {"if (x > 0) take(&v, $[i - 1]); if (y > 0) take(&v, $[i - w]); if (z + 1 < d) take(&v, $[i + w * h]);",
         perItem<1>},
        {"for (int k = max(i - stride, 0); k <= min(i + stride, n - 1); ++k) take(&v, $[k]);", perItem<1>},

        // Other orders.
        {"take(&v, $[0]); take(&v, $[i / stride]);", perItem<1>},
        {"take(&v, $[i * stride]);", strided},
        {"take(&v, $[n - 1 - i]);", perItem<1>},
        {"take(&v, $[(x * h + y) * d + z]);", perItem<1>},
        {"take(&v, $[x]); take(&v, $[w + y]);", [](const Scalars& s) { return s.w + s.h; }},
        {"for (int k = 0; k < stride; ++k) take(&v, $[k * n + i]);", strided},
        {"take(&v, vload4(i, $).s0); take(&v, vload4(i, $).s3);", perItem<4>},
        {"take(&v, $[g]);", perItem<1>, Pattern::Grouped},

        // Places that depend on data.
        {"take(&v, $[(uint)$[i] % (uint)n]);", perItem<1>},
        {"take(&v, $[4 * i + (v & 3)]);", perItem<4>},

        // Arguments that may stay untouched.
        {"if (flag) take(&v, $[i]);", flagged, Pattern::Own},
        {"if (i < bound) take(&v, $[i]);", bounded, Pattern::Own},
        {"", perItem<0>},
    };
    return patterns;
}

const std::vector<Pattern>& writingPatterns() {
    static const std::vector<Pattern> patterns{
        {"$[i] = v;", perItem<1>, Pattern::Own | Pattern::Dense},
        {"$[i] += v;", perItem<1>, Pattern::Own},
        {"$[n - 1 - i] = v;", perItem<1>, Pattern::Dense},
        {"$[(x * h + y) * d + z] = v;", perItem<1>, Pattern::Dense},
        {"for (int k = 0; k < stride; ++k) $[i * stride + k] = v + k;", strided, Pattern::Dense},
        {"$[i + 1] = v; if (i == 0) $[0] = ~v; if (i == n - 1) $[n + 1] = ~v;", perItem<1, 2>, Pattern::Dense},
        {"$[i] = v; $[n + i] = ~v;", perItem<2>, Pattern::Dense},

        // Gaps, which must keep their bytes.
        {"$[i * stride] = v;", strided},
        {"if (i < bound) $[i] = v;", bounded, Pattern::Own | Pattern::Dense},
        {"if (x > 0 && x < w - 1 && i % stride == 0) $[i] = v;", perItem<1>, Pattern::Own},
        {"if (v & 16) $[i] = v;", perItem<1>, Pattern::Own},
        {"if (flag) $[i] = v;", flagged, Pattern::Own | Pattern::Dense},
        {"$[4 * i + (v >> 8 & 3)] = v;", perItem<4>},
        {"if (l == 0) $[g] = v;", perItem<1>, Pattern::Grouped},

        {"atomic_add($ + v % (uint)(shift + 1), v);", upToShift, Pattern::Atomic},
        {"atomic_xor($ + i / stride, v);", perItem<1>, Pattern::Atomic},
    };
    return patterns;
}

const Pattern& longPattern() {
    static const Pattern pattern{"for (int k = 0; k < rounds; ++k) take(&v, $[i + (k & 3)]);", perItem<1, 3>};
    return pattern;
}

} // namespace jcl::differential
