// jcl-benchmarks-rank FORM SIZE DEVICE FILE: one rank of MpiSimulation.
//
// Rank 0 reads numbers from its input, and answers each with a line. For 0 it saves the state to FILE. For any other,
// all ranks run so many steps, and the answer is the seconds. They end when the input does.

#include <jcl/cli/bench/Timing.h>
#include <tests/bench/baselines/mpi/Rank.h>
#include <tests/bench/harness/Subprocess.h>
#include <tests/bench/workloads/Stencil.h>

#include <fstream>
#include <iostream>
#include <map>
#include <thread>

namespace jcl::benchmarks {
namespace {

/// Negative at the end. The ranks sleep meanwhile, where MPI would spin on the cores that their rival is measured on.
long nextOrder(bool isRoot) {
    long order = -1;
    if (isRoot && !(std::cin >> order))
        order = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&order, 1, MPI_LONG, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return order;
}

void serve(const std::string& form, std::size_t size, const std::string& device, const std::string& file) {
    const std::map<std::string, void (Rank::*)()> forms = {{"stencil-blocking", &Rank::stepThenExchange},
                                                           {"stencil-overlapped", &Rank::stepWhileExchanging},
                                                           {"nbody", &Rank::stepThenGather}};
    const auto step = forms.at(form);
    const std::unique_ptr<Workload> workload =
        form == "nbody" ? makeNBody(size) : std::make_unique<Stencil>(size, size);
    int index = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &index);
    if (index != 0) // The first fills the driver's cache alone: in PoCL 5, builds of one text at once may fail.
        MPI_Barrier(MPI_COMM_WORLD);
    Rank rank(deviceNamed(device), workload->launch());
    if (index == 0)
        MPI_Barrier(MPI_COMM_WORLD);

    for (long order = 0; (order = nextOrder(index == 0)) >= 0;) {
        MPI_Barrier(MPI_COMM_WORLD);
        const double seconds = cli::secondsOf([&] {
            for (long i = 0; i < order; ++i)
                (rank.*step)();
            rank.finish();
            MPI_Barrier(MPI_COMM_WORLD);
        });
        if (order == 0) {
            const std::vector<float> state = rank.state();
            if (index == 0)
                std::ofstream(file, std::ios::binary)
                    .write(reinterpret_cast<const char*>(state.data()), std::ssize(state) * sizeof(float));
        }
        if (index == 0)
            std::cout << seconds << '\n' << std::flush;
    }
}

} // namespace
} // namespace jcl::benchmarks

int main(int argc, char** argv) {
    jcl::benchmarks::Subprocess::limitLife(jcl::benchmarks::lifeSeconds);
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);
        jcl::benchmarks::serve(words.at(0), std::stoul(words.at(1)), words.at(2), words.at(3));
    } catch (const std::exception& error) {
        std::cerr << "jcl-benchmarks-rank: " << error.what() << '\n';
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
}
