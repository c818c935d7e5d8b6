// Moves bodies under gravity. In each step every device moves its own bodies, and gets the others' new positions.

#include "../common/Sample.h"

#include <jcl/jcl.h>

#include <array>
#include <utility>

namespace {

using Float4 = std::array<float, 4>;

constexpr std::size_t groupSize = 128;
constexpr float timeStep = 0.01f;
constexpr float softening = 0.05f;

/// A cube of bodies with a total mass of about 1.
std::vector<Float4> randomBodies(std::size_t count) {
    const std::vector<float> r = sample::randomValues(4 * count, -1, 1, 1);
    std::vector<Float4> bodies(count);
    for (std::size_t i = 0; i < count; ++i)
        bodies[i] = {r[4 * i], r[4 * i + 1], r[4 * i + 2], (1 + r[4 * i + 3]) / static_cast<float>(count)};
    return bodies;
}

/// The acceleration of `self` along one axis.
double acceleration(const std::vector<Float4>& bodies, const Float4& self, std::size_t axis) {
    double sum = 0;
    for (const Float4& other : bodies) {
        const double distance = std::hypot(other[0] - self[0], other[1] - self[1], other[2] - self[2]);
        sum += other[3] * (other[axis] - self[axis]) / std::pow(distance * distance + softening * softening, 1.5);
    }
    return sum;
}

void nbody(const sample::Arguments& arguments) {
    const std::size_t count = sample::number(arguments, 0, 20'000, 10'000'000);
    const std::size_t steps = sample::number(arguments, 1, 20, 1'000'000'000);

    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    jcl::Buffer<Float4> positions(randomBodies(count));
    jcl::Buffer<Float4> moved(count);
    const jcl::Buffer<Float4> velocities(count); // At rest.
    jcl::Job job = jcl::Job(program.kernel("nbody")).range(sample::roundUp(count, groupSize)).group(groupSize);
    const auto step = [&] {
        grid.submit(job.args(jcl::in(positions), jcl::inOut(velocities, jcl::slice()),
                             jcl::overwrite(moved, jcl::slice()), jcl::local<Float4>(groupSize), count, timeStep,
                             softening));
        std::swap(positions, moved);
    };

    // Only the reads wait, so the devices run all the steps before them without a pause.
    for (std::size_t i = 1; i < steps; ++i)
        step();
    const std::vector<Float4> bodies = positions.read();
    const std::vector<Float4> oldSpeeds = velocities.read();
    step();
    const std::vector<Float4> places = positions.read();
    const std::vector<Float4> speeds = velocities.read();
    sample::printShares(grid.report());

    double energy = 0;
    for (std::size_t i = 0; i < count; ++i)
        energy += places[i][3] * std::pow(std::hypot(speeds[i][0], speeds[i][1], speeds[i][2]), 2) / 2;
    std::printf("The kinetic energy is %.6g.\n", energy);

    // Only some bodies of the last step are checked, since checking all would repeat the whole job.
    const std::size_t stride = count / 100 + 1;
    for (std::size_t i = 0; i < count; i += stride) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const double speed = oldSpeeds[i][axis] + acceleration(bodies, bodies[i], axis) * timeStep;
            sample::check("velocities", i, speeds[i][axis], speed, 1e-4);
            sample::check("positions", i, places[i][axis], bodies[i][axis] + speed * timeStep, 1e-4);
        }
    }
    std::printf("The %zu bodies checked are right.\n", (count + stride - 1) / stride);
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-nbody [COUNT [STEPS]]", 2, nbody);
}
