// Finds how often each element's value occurs in all the data, in the manner of an MPI program: every device has
// buffers and jobs of its own, and collectives move the data between them.

#include "../common/Sample.h"

#include <jcl/jcl.h>

#include <array>

namespace {

void collectives(const sample::Arguments& arguments) {
    const std::size_t block = sample::number(arguments, 0, 1'000'000, 100'000'000);
    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Team team(grid);
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    const std::vector<float> random = sample::randomValues(team.size() * block, 0, 255, 1);
    const std::vector<std::uint8_t> data(random.begin(), random.end());

    std::vector<jcl::Buffer<std::uint8_t>> values;
    std::vector<jcl::Buffer<std::uint32_t>> counts;
    std::vector<jcl::Buffer<std::uint32_t>> frequencies;
    for (std::size_t rank = 0; rank < team.size(); ++rank) {
        values.emplace_back(block);
        counts.emplace_back(256);
        frequencies.emplace_back(block);
    }
    const auto jobOn = [&](std::size_t rank, const char* kernel) {
        return jcl::Job(program.kernel(kernel)).range(block).on(team.device(rank));
    };

    // Only the read at the end waits. The buffers put the rest in order.
    team.scatter(jcl::Buffer(data), values);
    for (std::size_t rank = 0; rank < team.size(); ++rank)
        grid.submit(jobOn(rank, "count").args(jcl::in(values[rank]), jcl::inOut(counts[rank])));
    team.allReduce(counts, counts, jcl::Operator::Sum);
    for (std::size_t rank = 0; rank < team.size(); ++rank)
        grid.submit(jobOn(rank, "lookUp")
                        .args(jcl::in(values[rank]), jcl::in(counts[rank]), jcl::overwrite(frequencies[rank])));
    const jcl::Buffer<std::uint32_t> gathered(data.size());
    team.gather(frequencies, gathered);
    const std::vector<std::uint32_t> result = gathered.read();
    sample::printShares(grid.report());

    std::array<std::uint32_t, 256> expected = {};
    for (const std::uint8_t value : data)
        ++expected[value];
    for (std::size_t i = 0; i < data.size(); ++i)
        sample::check("frequencies", i, result[i], expected[data[i]], 0);
    std::printf("All %zu frequencies of each device are right.\n", block);
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-collectives [COUNT]", 1, collectives);
}
