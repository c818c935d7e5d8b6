// One time step of bodies under gravity. Every device reads all the positions, and moves its own bodies.

#include "../common/Sample.h"

#include <jcl/jcl.h>

#include <array>

namespace {

using Float4 = std::array<float, 4>;

constexpr std::size_t groupSize = 128;
constexpr float timeStep = 0.1f;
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
    const std::vector<Float4> bodies = randomBodies(count);

    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    const jcl::Buffer<Float4> positions(bodies);
    const jcl::Buffer<Float4> velocities(count); // At rest.
    const jcl::Buffer<Float4> moved(count);
    // For more steps, submit the job again with `positions` and `moved` exchanged.
    const jcl::Job job =
        jcl::Job(program.kernel("nbody"))
            .range(sample::roundUp(count, groupSize))
            .group(groupSize)
            .args(jcl::in(positions), jcl::inOut(velocities, jcl::slice()), jcl::overwrite(moved, jcl::slice()),
                  jcl::local<Float4>(groupSize), count, timeStep, softening);
    sample::printShares(grid.submit(job).get());

    // Checking them all would be the whole job again.
    const std::vector<Float4> speeds = velocities.read();
    const std::vector<Float4> places = moved.read();
    const std::size_t stride = count / 100 + 1;
    for (std::size_t i = 0; i < count; i += stride) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const double speed = acceleration(bodies, bodies[i], axis) * timeStep;
            sample::check("velocities", i, speeds[i][axis], speed, 1e-3);
            sample::check("moved", i, places[i][axis], bodies[i][axis] + speed * timeStep, 1e-4);
        }
    }
    std::printf("The %zu bodies checked are right.\n", (count + stride - 1) / stride);
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-nbody [COUNT]", 1, nbody);
}
