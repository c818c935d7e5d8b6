// A reduction. values: in, slice(). total: Sum.
void addUp(size_t i, global const float* values, jcl_object(float) total) {
    jcl_fold(total, 0, values[i]);
}
