// An exact sum of floats in local memory. GPUs add 32-bit integers atomically in one instruction, but need a slow loop
// for a double. The sum is a two's complement number of ten such words, in units of the smallest float; one more word
// records infinities. The size must match digitBytes in jcl/source/RowPlan.cpp.

#define JCL_SUM_WORDS 10
#define JCL_DIGITS (JCL_SUM_WORDS + 1)

JCL_INLINE void jcl_add_digits(local uint* words, float value) {
    const uint bits = as_uint(value);
    const uint exponent = bits >> 23 & 0xFF;
    const uint fraction = bits & 0x7FFFFF;
    if (exponent == 0xFF) { // a NaN counts as both infinities
        atomic_or(words + JCL_SUM_WORDS, fraction != 0 ? 3U : 1U << (bits >> 31));
        return;
    }
    const uint place = exponent == 0 ? 0 : exponent - 1;
    const int mantissa = exponent == 0 ? fraction : fraction | 0x800000;
    const long shifted = (long)((ulong)(long)((int)bits < 0 ? -mantissa : mantissa) << place % 32);
    const uint low = (uint)shifted;
    uint word = place / 32;
    int carry = (int)(shifted >> 32) + (atomic_add(words + word, low) > ~low);
    while (carry != 0 && ++word < JCL_SUM_WORDS)
        carry = (carry >> 31) + (atomic_add(words + word, (uint)carry) > ~(uint)carry);
}

// One digit of the sum, whose weight is 2 to the power 32 * word - 149. Digits are signed, so that the leading digits
// of a negative number are zeros too.
JCL_INLINE long jcl_digit(local const uint* words, uint word) {
    return (long)(int)words[word] + (word == 0 ? 0 : words[word - 1] >> 31);
}

// What the infinities add up to.
JCL_INLINE float jcl_infinities(local const uint* words) {
    const uint seen = words[JCL_SUM_WORDS];
    return seen == 0 ? 0 : seen == 3 ? NAN : seen == 1 ? INFINITY : -INFINITY;
}
