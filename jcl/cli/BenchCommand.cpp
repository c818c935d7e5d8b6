#include <jcl/cli/CommandLine.h>
#include <jcl/cli/Reports.h>
#include <jcl/cli/ReservedOutput.h>

namespace jcl::cli {
namespace {

int measure(const CommandLine& line) {
    line.allowOperands(0);
    const ReservedOutput output;
    const std::vector<Figures> rows = measureEach(Grid::open(line.options()));
    output.print(line.has("json") ? figuresJson(rows) : figuresText(rows));
    return 0;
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
