// A program that returns from main while the driver is still compiling for a static grid's job.

#include <jcl/jcl.h>

#include <cstdlib>

namespace {

struct Application {
    ~Application() {
        if (answer.read().at(0) != 42)
            std::_Exit(1);
    }

    const jcl::Grid grid = jcl::Grid::local();
    const jcl::Buffer<int> answer = jcl::Buffer<int>(1);
};

} // namespace

int main() {
    static const Application application;
    const auto program = jcl::Program::fromSource("kernel void k(global int* answer) { *answer = 42; }");
    application.grid.submit(jcl::Job(program.kernel("k")).range(1).args(application.answer));
}
