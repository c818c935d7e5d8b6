#include <tests/api/LocalGrid.h>

#include <climits>
#include <cmath>

namespace jcl::test {
namespace {

class Steps : public LocalGrid {
protected:
    /// Runs the function `f` on the elements 0 to 9, on both vendors.
    template <class... Values> void run(const std::string& text, const Values&... values) const {
        grid.submit(
                Reduction(Program::fromSource(text, "-Werror -Dslot=1"), "f").range(10).args(values...).balance(even()))
            .get();
    }

    const Buffer<int> ints{0};
    const Argument sum = reduce(ints, Operator::Sum);
};

TEST_F(Steps, AccumulateOnceIntoWhatTheirBuffersHeld) {
    const Buffer<std::int8_t> least{-3, 100};
    const Buffer<float> floats{0.5F};
    const Buffer<double> wide{0x1p40};
    const Buffer<int> bits{1 << 20};
    for (int batch = 0; batch < 3; ++batch)
        run(R"(int either(int a, int b) { return a | b; }
               void f(size_t i, int batch, jcl_object(char) least, jcl_object(float) floats, jcl_object(float) wide,
                      jcl_object(int) bits, jcl_object(int) last) {
                   jcl_fold(least, i % 2, i + batch);
                   jcl_fold(floats, 0, i);
                   jcl_fold(wide, 0, 0.25f);
                   jcl_fold(bits, 0, 1 << batch);
                   jcl_fold(last, 0, batch);
               })",
            batch, accumulate(least, Operator::Min), accumulate(floats, Operator::Sum), accumulate(wide, Operator::Sum),
            accumulate(bits, "either", 0), sum);
    EXPECT_THAT(least.read(), testing::ElementsAre(-3, 1));
    EXPECT_EQ(floats.read()[0], 135.5F);
    EXPECT_EQ(wide.read()[0], 0x1p40 + 7.5);
    EXPECT_EQ(bits.read()[0], (1 << 20) + 7);
    EXPECT_EQ(ints.read()[0], 20);
    EXPECT_ERROR(accumulate(Buffer<std::int64_t>(1), Operator::ArgMin), ArgumentError, "cannot accumulate");
}

TEST_F(Steps, OfAnOrdinaryKernelAccumulateAndPassTheCheck) {
    const Buffer<int> bins{10, 20};
    const Job job =
        Job(Program::fromSource("kernel void k(global int* bins) { atomic_inc(bins + get_global_id(0) % 2); }")
                .kernel("k"))
            .range(64)
            .args(accumulate(bins, Operator::Sum))
            .balance(even());
    job.check(grid);
    grid.submit(job);
    grid.submit(job);
    EXPECT_THAT(bins.read(), testing::ElementsAre(74, 84));
}

TEST_F(Steps, MayUseHelpersMacrosAndBranchesBesideOtherStepsAndKernels) {
    const Program program = Program::fromSource(R"(
        #define NUMBER int
        #define ADD(object, x) jcl_fold(object, 0, x)
        #define value 2
        static void twice(jcl_object(NUMBER) total, int x);
        void other(size_t i, jcl_object(float) total) {
        #pragma unroll
            for (int f = 0; f < 1; ++f)
                jcl_fold(total, f, -fabs(i - 6.0f), i);
        }
        void f(size_t i, constant NUMBER* weights, global int* seen,
               jcl_object(NUMBER) total) { // jcl_object(in a comment)
        #if 0
            jcl_fold(total, 0, 1000);
        #else
            twice(total, weights[0] * i);
        #endif
            seen[i] = i;
        }
        static void twice(jcl_object(NUMBER) total, int x) { ADD(total, value * x); }
        kernel void plain(global int* other) { *other = 3; })");
    const Buffer<int> seen(10);
    grid.submit(Reduction(program, "f").range(10).args(Buffer<int>{3}, overwrite(seen, slice()), sum).balance(even()));
    EXPECT_EQ(ints.read()[0], 270);
    EXPECT_EQ(seen.read(), counting(10));

    const Buffer<std::uint64_t> index(2);
    grid.submit(Reduction(program, "other").range(10).args(reduce(index, Operator::ArgMax)));
    EXPECT_THAT(index.read(), testing::ElementsAre(6, UINT64_MAX));
    grid.submit(Job(program.kernel("plain")).range(1).args(ints));
    EXPECT_EQ(ints.read()[0], 3);
}

TEST_F(Steps, MayUseTheNamesOfGeneratedCode) {
    run(R"(
        #define T int
        #define value T
        #define WORD value
        #define rows 3
        void f(const int i, WORD row, jcl_object(T) f) { jcl_fold(f, 0, rows * row * i); jcl_fold(f, -1.5f, 1); })",
        2, sum);
    EXPECT_EQ(ints.read()[0], 270);
}

TEST_F(Steps, ShareCachedHelpersWithKernels) {
    const char* text = R"(
        int first(jcl_cached int* x) { return x[0]; }
        void f(size_t i, jcl_cached int* x, jcl_object(int) o) { jcl_fold(o, 0, first(x)); }
        kernel void k(global const int* x, global int* y) { *y = first(x); })";
    const Buffer<int> x{4};
    run(text, in(x), sum);
    EXPECT_EQ(ints.read()[0], 40);
    grid.submit(Job(Program::fromSource(text).kernel("k")).range(1).args(x, ints));
    EXPECT_EQ(ints.read()[0], 4);
}

TEST_F(Steps, MayFoldManyTimesOrNotAtAll) {
    const Buffer<int> many(40);
    run("void f(size_t i, jcl_object(int) o) { for (int j = 0; j < 4 * (int)i; ++j) jcl_fold(o, j, slot); }",
        reduce(many, Operator::Sum));
    std::vector<int> expected(40);
    std::ranges::generate(expected, [j = 0]() mutable { return 9 - (j++ / 4); });
    EXPECT_EQ(many.read(), expected);
}

TEST_F(Steps, FloatsMaySumIntoDoubles) {
    const Buffer<double> sums(40);
    run("void f(size_t i, jcl_object(float) sums) { jcl_fold(sums, 39, i == 0 ? 0x1p40f : 1.0f); }",
        reduce(sums, Operator::Sum));
    EXPECT_EQ(sums.read().back(), 0x1p40 + 9);
    EXPECT_THROW(run("void f(size_t i, jcl_object(float) least) {}", reduce(sums, Operator::Min)), ArgumentError);
}

TEST_F(Steps, ASlotWithNoValueHoldsTheIdentity) {
    const Buffer<std::int8_t> least(2);
    const Buffer<std::uint16_t> greatest(2);
    const Buffer<double> product(2);
    const Buffer<float> top(2);
    run(R"(void f(size_t i, jcl_object(char) a, jcl_object(ushort) b, jcl_object(double) c, jcl_object(float) d) {
               jcl_fold(a, 0, -(int)i); jcl_fold(b, 0, 60000 + i); jcl_fold(c, 0, i + 1); jcl_fold(d, 0, NAN); })",
        reduce(least, Operator::Min), reduce(greatest, Operator::Max), reduce(product, Operator::Product),
        reduce(top, Operator::Max));
    EXPECT_THAT(least.read(), testing::ElementsAre(-9, 127));
    EXPECT_THAT(greatest.read(), testing::ElementsAre(60009, 0));
    EXPECT_THAT(product.read(), testing::ElementsAre(3628800, 1));
    EXPECT_THAT(top.read(), testing::Each(-INFINITY));
}

TEST_F(Steps, AnOwnOperatorTakesVectorsAndServesKernelsToo) {
    const char* text = R"(
        float2 both(const float2 a, const float2 b) { return (float2)(fmin(a.x, b.x), a.y + b.y); }
        int gcd(int a, int b) { while (b != 0) { int r = a % b; a = b; b = r; } return a; }
        void f(size_t i, jcl_object(float2) o) { jcl_fold(o, i % 2, (float2)(i + 1, i)); }
        kernel void own(global int* o) { o[get_global_id(0)] = 6 * (get_global_id(0) + 1); })";
    const Buffer<float> pairs(4);
    run(text, reduce(pairs, "both", std::array{100.0F, 0.0F}));
    EXPECT_THAT(pairs.read(), testing::ElementsAre(1, 20, 2, 25));
    const Buffer<int> divisors(3);
    grid.submit(Job(Program::fromSource(text).kernel("own")).range(2).args(reduce(divisors, "gcd", 0)).balance(even()));
    EXPECT_THAT(divisors.read(), testing::ElementsAre(6, 12, 0));
}

TEST_F(Steps, MistakesInTheFunctionAreNamed) {
    EXPECT_ERROR(run("void g(size_t i, jcl_object(int) o) {}", sum), ArgumentError, "no function 'f'; it has: g");
    EXPECT_ERROR(run("void f(jcl_object(int) o) {}", sum), ArgumentError, "first parameter should be the element's");
    EXPECT_ERROR(run("void f(float i, jcl_object(int) o) {}", sum), ArgumentError,
                 "a size_t, ulong, long, uint or int");
    EXPECT_ERROR(grid.submit(Reduction(Program::fromSource("void f(int i, jcl_object(int) o) {}"), "f")
                                 .range(2)
                                 .offset(INT_MAX)
                                 .args(sum)),
                 ArgumentError, "cannot hold the index 2147483648");
    EXPECT_ERROR(run("void f(size_t i, size_t n, jcl_object(int) o) {}", 1, sum), ArgumentError,
                 "no kernel can take a size_t");
    EXPECT_ERROR(
        run("#define A get_local_id\n#define ID A(0)\nvoid f(size_t i, jcl_object(int) o) { jcl_fold(o, 0, ID); }",
            sum),
        ArgumentError, "work-item function");
    EXPECT_ERROR(run("void f(size_t i, jcl_object(int)* o) {}", sum), ArgumentError, "'jcl_object(TYPE) name'");
    EXPECT_ERROR(run("void f(size_t i, jcl_object(int) o) { jcl_fold(o, 0, get_global_id(0)); }", sum), ArgumentError,
                 "work-item function");
    EXPECT_ERROR(run("void g(jcl_object(int) p) {} void f(size_t i, jcl_object(int) o) { g(o); }", sum), ArgumentError,
                 "calls 'g', which takes 'jcl_object(int) p'");
    EXPECT_ERROR(run("\n\nvoid f(size_t i,\n jcl_object(int) o) { jcl_fold(o, 0, nothing); }", sum), BuildError,
                 "<source>:4:");
}

TEST_F(Steps, MistakesInTheArgumentsAreNamed) {
    const std::string text =
        "int add(int a, int b) { return a + b; } void f(size_t i, global int* x, jcl_object(int) o) {}";
    const Buffer<int> x(10);
    EXPECT_ERROR(run(text, x, ints), ArgumentError, "none of its arguments is made by reduce");
    EXPECT_ERROR(run(text, sum, x), ArgumentError, "argument 0 (global int* x): only a jcl_object takes");
    EXPECT_ERROR(run(text, x, sum, 1), ArgumentError, "it takes 2 arguments (x, o), but was given 3");
    EXPECT_ERROR(run(text, x, sum, sum), ArgumentError, "it takes 2 arguments");
    EXPECT_ERROR(run(text, in(ints), sum), ArgumentError, "another argument names it too");
    EXPECT_ERROR(run(text, x, reduce(Buffer<float>(1), Operator::Sum)), ArgumentError, "a buffer of int");
    EXPECT_ERROR(run(text, x, reduce(Buffer<unsigned>(1), Operator::Min)), ArgumentError, "whose order is another");
    EXPECT_ERROR(run(text, x, reduce(Buffer<int>(0), Operator::Sum)), ArgumentError, "cannot have 0 bytes");
    EXPECT_ERROR(run(text, x, reduce(ints, Operator::ArgMin)), ArgumentError, "in a buffer of long or ulong");
    EXPECT_ERROR(run(text, x, reduce(ints, "missing", 0)), ArgumentError, "no function 'missing'");
    EXPECT_ERROR(run(text, x, reduce(Buffer<int>(2), "add", std::array{0, 0})), ArgumentError,
                 "values of 4 bytes, and the identity has 8");
    EXPECT_ERROR(run("void f(size_t i, jcl_cached int* x, jcl_object(int) o) {}", in(x, slice()), sum), ArgumentError,
                 "argument 0: a jcl_cached parameter takes in(buffer), with no pattern");
    EXPECT_ERROR(reduce(ints, "add", 0.5), ArgumentError, "must suit a buffer of int");
    EXPECT_ERROR(reduce(Buffer<std::byte>(4), "add", 1), ArgumentError, "its buffer holds none");
    EXPECT_ERROR(reduce(ints, "a, b", 0), ArgumentError, "not the name of a function");
    EXPECT_ERROR(grid.submit(Job(basics.kernel("add")).range(1).args(1, reduce(Buffer<long>(1), Operator::ArgMin))),
                 ArgumentError, "only for a Reduction");
}

TEST_F(Steps, TheCheckFindsAWrongSliceAndChangesNothing) {
    const Program program = Program::fromSource(R"(
        void f(size_t i, global const float* x, jcl_object(float) o) { jcl_fold(o, 0, x[i] * x[i + 1]); }
        void g(size_t i, global const float* x, jcl_object(float) o) { jcl_fold(o, 0, x[i + 1] > 0); })");
    const Buffer<float> x(std::vector(1001, 0.1F));
    const Buffer<float> total{7};
    for (const char* function : {"f", "g"}) {
        Reduction reduction =
            Reduction(program, function).range(1000).args(in(x, slice().halo(0, 1)), reduce(total, Operator::Sum));
        reduction.job().check(grid);
        EXPECT_ERROR(reduction.arg(0, in(x, slice())).job().check(grid), CheckError, "element 0 of argument 1");
    }
    EXPECT_EQ(total.read()[0], 7);
}

TEST(Policies, NonuniformIsParsed) {
    for (const char* text : {"nonuniform", "nonuniform:64", "nonuniform:64, 4"})
        EXPECT_NO_THROW(Policy::parse(text));
    for (const char* text : {"nonuniform:", "nonuniform:1,2,3", "nonuniform:1,0", "nonuniform:-1"})
        EXPECT_THROW(Policy::parse(text), ArgumentError);
}

} // namespace
} // namespace jcl::test
