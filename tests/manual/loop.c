/* The loop of compiler.md. */

#include <math.h>
#include <stdio.h>

static int binOf(double value, int round) {
    return (int)value + round;
}

int main(void) {
    const long n = 3;
    const int rounds = 2;
    double x[] = {1, 4, 4};
    long bins[256] = {0};
    double total = 0;
#include "compiler-1.inc"
    printf("%ld %ld %g\n", bins[2], bins[5], total);
    return 0;
}
