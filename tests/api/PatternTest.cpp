#include <tests/api/LocalGrid.h>

namespace jcl::test {
namespace {

class Patterns : public LocalGrid {
protected:
    [[nodiscard]] Job copyJob(const Argument& from, const Argument& to, std::size_t size = 64) const {
        return Job(basics.kernel("copy")).range(size).args(from, to).balance(even());
    }

    static Pattern always(const std::vector<Range>& elements) {
        return ranges([elements](Range) { return elements; });
    }

    const Buffer<int> data{counting(200)};
    const Buffer<int> other{counting(200)};
};

TEST_F(Patterns, PlanesOfAPaddedRangeStayApart) {
    const Program program = Program::fromSource(R"(kernel void twice(global int* x, uint n) {
        for (size_t i = get_global_id(0); get_global_id(0) < n && i < 3 * n; i += n) x[i] *= 2; })");
    grid.submit(
        Job(program.kernel("twice")).range(64).group(16).args(inOut(data, slice().planes(3, 50)), 50).balance(even()));
    std::vector<int> expected = counting(200);
    std::for_each(expected.begin(), expected.begin() + 150, [](int& value) { value *= 2; });
    EXPECT_EQ(data.read(), expected);
}

TEST_F(Patterns, AnOffsetShiftsWithinPlanes) {
    const Program program = Program::fromSource(R"(
        kernel void turn(global const int* from, global int* to, int by) {
            for (int plane = 0; plane < 200; plane += 100)
                to[plane + get_global_id(0)] = from[plane + (get_global_id(0) + 100 + by) % 100]; }
        kernel void inner(global int* to) { if (get_global_id(0) < 99) to[get_global_id(0) + 1] = to[get_global_id(0) + 101] = -1; })");
    const Pattern both = slice().planes(2, 100);
    for (const int by : {-1, 1, 70}) {
        grid.submit(Job(program.kernel("turn"))
                        .range(100)
                        .args(in(data, both.offset(by).wrap()), overwrite(other, both), by)
                        .balance(even()));
        std::vector<int> expected = counting(200);
        for (const int plane : {0, 100})
            std::rotate(&expected[plane], &expected[plane + ((100 + by) % 100)], &expected[plane] + 100);
        EXPECT_EQ(other.read(), expected) << by;
    }
    grid.submit(Job(program.kernel("inner")).range(100).args(overwrite(data, both.offset(1).clip())).balance(even()));
    std::vector<int> expected(200, -1);
    expected[0] = 0;
    expected[100] = 100;
    EXPECT_EQ(data.read(), expected);
}

TEST_F(Patterns, RangesAreAskedOnceAndMoveOnlyWhatTheyName) {
    std::size_t asked = 0;
    const Pattern same = ranges([&](Range ids) {
        asked += ids.end - ids.begin;
        return std::vector{ids};
    });
    const Buffer<int> result(200);
    const Report report = grid.submit(copyJob(in(data, same), overwrite(result, slice())).offset(100)).get();
    grid.submit(copyJob(in(data, same), overwrite(other, slice())).offset(100));
    EXPECT_EQ(asked, 64U);
    for (int i = 0; i < 3; ++i)
        grid.submit(copyJob(in(data, same), out(other, same)).offset(100));
    EXPECT_EQ(asked, 2 * 64U); // once more for what is written
    EXPECT_EQ(report.devices()[1].bytesIn(), 32 * sizeof(int));
    EXPECT_EQ(result.read()[163], 163);
}

TEST_F(Patterns, ThatMakeNoSenseAreRefused) {
    const auto submit = [&](const Argument& from, const Argument& to) { grid.submit(copyJob(from, to)); };
    const Argument result = out(other, slice());
    EXPECT_ERROR(submit(in(data), out(other, slice().wrap())), ArgumentError, "only what is read can wrap");
    EXPECT_ERROR(submit(in(data, slice().planes(4, 64)), result), ArgumentError, "element 256, past the end");
    EXPECT_ERROR(submit(in(data, slice().planes(4, 64).wrap()), result), ArgumentError,
                 "4 planes of 64 elements do not fit");
    EXPECT_ERROR(submit(in(data), out(other, slice().planes(2, 60))), ArgumentError, "second plane begins at 60");
    EXPECT_ERROR(submit(in(data, slice().planes(2, 64)), out(data, slice().offset(65))), ArgumentError, "overlap");
    EXPECT_ERROR(submit(in(data, always({{5, 201}})), result), ArgumentError,
                 "[5, 201), past the end of a buffer of 200");
    EXPECT_ERROR(submit(in(data, always({{5, 4}})), result), ArgumentError, "end before they begin");
    EXPECT_ERROR(submit(in(data), out(other, always({{0, 64}}))), ArgumentError, "its ranges overlap");
    EXPECT_ERROR(submit(in(other, always({{63, 70}})), result), ArgumentError, "overlap in one buffer");
    EXPECT_ERROR(std::ignore = always({}).halo(1), ArgumentError, "takes no halo");
    EXPECT_ERROR(std::ignore = slice().planes(0, 1), ArgumentError, "1 to 16777216 planes");
    EXPECT_THROW(submit(in(data, ranges([](Range) -> std::vector<Range> { throw std::domain_error("mine"); })), result),
                 std::domain_error);
    EXPECT_EQ(other.read(), counting(200));
}

TEST_F(Patterns, OfOneBufferMayAgreePlaneByPlane) {
    grid.submit(copyJob(in(data, slice().planes(3, 64)), out(data, slice()))).get();
    grid.submit(copyJob(in(data, ranges([](Range ids) { return std::vector<Range>{ids, {100, 120}}; })),
                        out(data, slice())))
        .get();
    EXPECT_EQ(data.read(), counting(200));
}

using FillsAndCopies = LocalGrid;

TEST_F(FillsAndCopies, WorkWithAndWithoutAGrid) {
    for (const bool bound : {false, true}) {
        std::vector<int> memory = counting(6);
        Buffer<int> data = Buffer<int>::borrow(memory);
        if (bound)
            grid.submit(add(0, data));
        data.fill(9, 4, 1);
        copy({data, 0, 5}, {data, 1, 5});
        data.sync();
        EXPECT_THAT(memory, testing::ElementsAre(0, 0, 1, 2, 3, 9));

        data.fill(7);
        data.sync();
        memory[5] = 1; // the filling must be forgotten with the devices' copies
        grid.submit(add(1, data));
        EXPECT_THAT(data.read(), testing::ElementsAre(8, 8, 8, 8, 8, 2));
    }
}

TEST_F(FillsAndCopies, OfAllOfANewBufferDoNotTravel) {
    Buffer<int> data(1000);
    data.fill(3);
    EXPECT_EQ(grid.submit(add(1, data)).get().devices()[1].bytesIn(), 0U);
    EXPECT_EQ(data.read(), std::vector(1000, 4));
}

TEST_F(FillsAndCopies, NameWhatIsWrong) {
    const std::vector<int> constant(4);
    Buffer<int> data(4);
    EXPECT_ERROR(data.fill(1, 2, 3), ArgumentError, "past the end");
    EXPECT_ERROR(Buffer<int>::borrow(constant).fill(1), ArgumentError, "const memory");
    EXPECT_ERROR(copy(data, Buffer<int>::borrow(constant)), ArgumentError, "const memory");
    EXPECT_ERROR(copy(data, Buffer<int>(5)), ArgumentError, "4 elements cannot be copied to a region of 5");
    EXPECT_ERROR(copy(data, Buffer<float>(4)), ArgumentError, "the same type");
}

} // namespace
} // namespace jcl::test
