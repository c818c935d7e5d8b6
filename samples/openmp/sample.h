/* What the two programs here share. */

#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The command line's number at that place, from 1 to `most`, or else `usual`. */
static long numberAt(int argc, char** argv, int place, long usual, long most, const char* usage) {
    char* end = "";
    const long number = place < argc ? strtol(argv[place], &end, 10) : usual;
    if (*end != '\0' || number < 1 || number > most) {
        fprintf(stderr, "'%s' is no number from 1 to %ld\nusage: %s\n", argv[place], most, usage);
        exit(2);
    }
    return number;
}

static void* zeros(size_t count, size_t size) {
    void* memory = calloc(count, size);
    if (memory == NULL) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

/* A number in [0, 1) that follows from the seed alone. */
static float noise(uint64_t seed) {
    seed = (seed + 1) * 0x9E3779B97F4A7C15U;
    seed = (seed ^ (seed >> 32)) * 0xD6E8FEB86659FD93U;
    return (float)(seed >> 40) / (1 << 24);
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
