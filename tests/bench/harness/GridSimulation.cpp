#include <tests/bench/harness/GridSimulation.h>

#include <jcl/Buffer.h>
#include <jcl/cli/bench/Timing.h>

#include <map>
#include <utility>

namespace jcl::benchmarks {

GridSimulation::GridSimulation(Grid grid, const Launch& launch, const Placement& placement) : _grid(std::move(grid)) {
    const Array& first = launch.array(Array::Use::In);
    _states = {Buffer<std::byte>(first.bytes), Buffer<std::byte>(first.bytes.size())};
    const Program program = Program::fromSource(sampleSource(launch.sample));
    std::map<const Array*, AnyBuffer> inPlace;
    for (const std::size_t turn : {0, 1}) {
        _jobs[turn] = jobFor(program, launch, placement, [&](const Array& array) {
            if (array.use != Array::Use::InOut)
                return _states[array.use == Array::Use::In ? turn : 1 - turn];
            if (turn == 0)
                inPlace[&array] = Buffer<std::byte>(array.bytes);
            return inPlace.at(&array);
        });
    }
}

Future GridSimulation::step() {
    return _grid.submit(_jobs[std::exchange(_turn, 1 - _turn)]);
}

double GridSimulation::advance(std::size_t steps) {
    return cli::secondsOf([&] {
        for (std::size_t i = 1; i < steps; ++i)
            step();
        step().get();
    });
}

std::vector<float> GridSimulation::state() {
    std::vector<float> values(_states[_turn].size() / sizeof(float));
    _states[_turn].readBytes(std::as_writable_bytes(std::span(values)));
    return values;
}

} // namespace jcl::benchmarks
