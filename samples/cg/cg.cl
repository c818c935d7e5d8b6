// Conjugate gradients: solves A x = b for a sparse, symmetric, positive definite A of n rows, in CSR form. A round is
// multiply, stepLength, advance, turn and redirect. Sums are taken in a fixed order, whoever runs each group.
//
// Kernels over rows have n, rounded up, as their range; the others have one group. The group is 64.
// Vectors: slice(), but whole() for p in multiply. sums: overwrite, perGroup(), or else whole().

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define GROUP 64

// The elements of `scalars`: b.b, r.r, and the two factors.
enum { BB, RR, ALPHA, BETA };

// The sum of `value` over the work-group, in its first work-item.
double groupSum(double value, local double* scratch) {
    scratch[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    double sum = 0;
    if (get_local_id(0) == 0)
        for (int i = 0; i < GROUP; ++i)
            sum += scratch[i];
    return sum;
}

// The sum of the groups' sums, in the first work-item.
double total(global const double* sums, int n, local double* scratch) {
    double sum = 0;
    for (size_t i = get_local_id(0); i * GROUP < n; i += GROUP)
        sum += sums[i];
    return groupSum(sum, scratch);
}

// Once this holds, further rounds must change nothing, since they would divide zero by zero.
bool isSolved(global const double* scalars) {
    return scalars[RR] <= 1e-60 * scalars[BB];
}

// Over rows: the groups' parts of b.b.
kernel void square(global const double* b, global double* sums, int n) {
    local double scratch[GROUP];
    const size_t i = get_global_id(0);
    const double sum = groupSum(i < n ? b[i] * b[i] : 0, scratch);
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = sum;
}

// With x = 0, the residual r is b.
kernel void begin(global const double* sums, global double* scalars, int n) {
    local double scratch[GROUP];
    const double bb = total(sums, n, scratch);
    if (get_local_id(0) == 0)
        scalars[BB] = scalars[RR] = bb;
}

// Over rows: q = A p, and the groups' parts of p.q. A column outside the matrix gives a NaN.
// starts: slice().halo(0, 1). columns, values: ranges, from starts[i] to starts[i + 1].
kernel void multiply(global const int* starts, global const int* columns, global const double* values,
                     global const double* p, global double* q, global double* sums, int n) {
    local double scratch[GROUP];
    const size_t i = get_global_id(0);
    double product = 0;
    if (i < n) {
        double row = 0;
        for (int k = starts[i]; k < starts[i + 1]; ++k)
            row += columns[k] >= 0 && columns[k] < n ? values[k] * p[columns[k]] : NAN;
        q[i] = row;
        product = p[i] * row;
    }
    const double sum = groupSum(product, scratch);
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = sum;
}

// alpha = r.r / p.q, or a NaN where the matrix proves not to be positive definite.
kernel void stepLength(global const double* sums, global double* scalars, int n) {
    local double scratch[GROUP];
    const double pq = total(sums, n, scratch);
    if (get_local_id(0) == 0)
        scalars[ALPHA] = isSolved(scalars) ? 0 : pq > 0 ? scalars[RR] / pq : NAN;
}

// Over rows: x += alpha p, r -= alpha q, and the groups' parts of the new r.r.
kernel void advance(global const double* scalars, global const double* p, global const double* q, global double* x,
                    global double* r, global double* sums, int n) {
    local double scratch[GROUP];
    const size_t i = get_global_id(0);
    double rest = 0;
    if (i < n) {
        x[i] += scalars[ALPHA] * p[i];
        rest = r[i] -= scalars[ALPHA] * q[i];
    }
    const double sum = groupSum(rest * rest, scratch);
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = sum;
}

// beta = the new r.r over the old, and residual = |r| / |b|.
kernel void turn(global const double* sums, global double* scalars, global double* residual, int n) {
    local double scratch[GROUP];
    const double rr = total(sums, n, scratch);
    if (get_local_id(0) == 0) {
        scalars[BETA] = isSolved(scalars) ? 0 : rr / scalars[RR];
        scalars[RR] = rr;
        *residual = rr == 0 ? 0 : sqrt(rr / scalars[BB]);
    }
}

// Over rows: p = r + beta p.
kernel void redirect(global const double* scalars, global const double* r, global double* p, int n) {
    const size_t i = get_global_id(0);
    if (i < n)
        p[i] = r[i] + scalars[BETA] * p[i];
}
