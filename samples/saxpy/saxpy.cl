// y = a * x + y.
//
// Range: one work-item an element. x: in, slice(). y: inOut, slice().
kernel void saxpy(float a, global const float* x, global float* y) {
    const size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}
