// The standard normal distribution function, by Abramowitz and Stegun's formula 26.2.17 (error below 7.5e-8).
float normalDistribution(float x) {
    const float t = 1.0f / (1.0f + 0.2316419f * fabs(x));
    const float series =
        t * (0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
    const float tail = 0.39894228f * exp(-0.5f * x * x) * series;
    return x > 0.0f ? 1.0f - tail : tail;
}

// The Black-Scholes prices of European call and put options. The rate and the volatility are for one year.
//
// Range: one work-item an option. spot, strike, years: in, slice(). call, put: overwrite, slice().
kernel void blackScholes(global const float* spot, global const float* strike, global const float* years,
                         global float* call, global float* put, float rate, float volatility) {
    const size_t i = get_global_id(0);
    const float s = spot[i];
    const float k = strike[i];
    const float t = years[i];

    const float deviation = volatility * sqrt(t);
    const float d1 = (log(s / k) + (rate + 0.5f * volatility * volatility) * t) / deviation;
    const float n1 = normalDistribution(d1);
    const float n2 = normalDistribution(d1 - deviation);
    const float discounted = k * exp(-rate * t);
    call[i] = s * n1 - discounted * n2;
    put[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
}
