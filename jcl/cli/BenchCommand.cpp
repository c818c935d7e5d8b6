#include <jcl/cli/CommandLine.h>
#include <jcl/cli/bench/Bench.h>

namespace jcl::cli {
namespace {

int measure(const CommandLine& line) {
    line.allowOperands(0);
    return bench(line.options(), line.has("json"));
}

} // namespace

Command benchCommand() {
    return {"bench",
            "[FLAGS]",
            "Measures what it costs to reach each device",
            {{"json", "", "Prints one JSON object"}},
            measure};
}

} // namespace jcl::cli
