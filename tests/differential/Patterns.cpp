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

        {"for (int k = 0; k < 11; ++k) take(&v, $[k * n + i]);", perItem<11>},
        {"for (int k = 0; k < 3; ++k) take(&v, $[(i + steps[k] + n) % n]);", perItem<1>},
        {"int far = i + stride; take(&v, $[far >= n ? far - n : far]);",
         [](const Scalars& s) { return s.n() + s.stride; }},
        {"{ int at[3]; for (int k = 0; k < 3; ++k) at[k] = i + k * shift; take(&v, $[at[v % 3]]); }", shifted<2>},
        // Places that depend on data.
        {"take(&v, $[i + (uchar)$[i]]);", perItem<1, 255>},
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
        {"atomic_min((global int*)$ + v % (uint)(shift + 1), v);", upToShift, Pattern::Atomic},
        {"atomic_max($ + v % (uint)(shift + 1), v);", upToShift, Pattern::Atomic},
        // Columns.
        {"for (int k = 0; k < 11; ++k) $[k * n + i] = v + k;", perItem<11>, Pattern::Dense},
        {"for (int k = 0; k < 10; ++k) $[k * (n + shift) + i] += v;",
         [](const Scalars& s) { return 10 * (s.n() + s.shift); }},
        // Writes that are merged: neighbours from different parts, a flag, and a race.
        {"$[i < (n + 1) / 2 ? 2 * i : 2 * (i - (n + 1) / 2) + 1] = v;", perItem<1>, Pattern::Dense},
        {"if (v % 64 == 0) $[shift] = salt;", upToShift},
        {"$[v % (uint)(shift + 1)] = 1u << i % 32;", upToShift, Pattern::Atomic,
         "for (int k = 0; k <= shift; ++k) $[k] = 0;", "for (int k = 0; k <= shift; ++k) $[k] = popcount($[k]);"},
        // Float sums of small whole numbers, which are exact in any order.
        {"{ volatile global uint* at = $ + v % (uint)(shift + 1); uint old; do old = *at; "
         "while (atomic_cmpxchg(at, old, as_uint(as_float(old) + (v >> 29))) != old); }",
         upToShift, Pattern::Atomic, "for (int k = 0; k <= shift; ++k) $[k] = as_uint((float)k);"},
        {"{ global float* at = (global float*)$ + v % (uint)(shift + 1); float more = 1 + (v >> 29); "
         "while ((more = atomic_xchg(at, atomic_xchg(at, 0.0f) + more)) != 0) {} }",
         upToShift, Pattern::Atomic, "for (int k = 0; k <= shift; ++k) $[k] = as_uint((float)k);"},
        // A list that is often full. Unless it is, the sum of its entries is defined too.
        {"if (v & 3) { uint k = atomic_inc(#); if (k < bound) { $[3 * k] = v; $[3 * k + 1] = ~v; } }",
         [](const Scalars& s) { return 3 * s.bound; }, Pattern::Atomic | Pattern::List, "*# = stride;",
         "uint sum = 0; for (uint k = stride; k < min(*#, (uint)bound); ++k) "
         "{ sum += $[3 * k]; $[3 * k + 1] ^= $[3 * k]; $[3 * k] = 0; } if (*# <= bound) *# += sum;"},
        // The groups talk, so the kernel must stay whole.
        {"if (atomic_inc($) == bound / 2) $[1] = salt;", perItem<0, 2>, Pattern::Atomic, "*$ = 0;"},
    };
    return patterns;
}

const Pattern& counterPattern() {
    static const Pattern pattern{"", perItem<0, 1>, Pattern::Atomic};
    return pattern;
}

const Pattern& longPattern() {
    static const Pattern pattern{"for (int k = 0; k < rounds; ++k) take(&v, $[i + (k & 3)]);", perItem<1, 3>};
    return pattern;
}

} // namespace jcl::differential
