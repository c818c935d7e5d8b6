#include <jcl/Grid.h>
#include <jcl/cli/CommandLine.h>
#include <jcl/cli/Reports.h>
#include <jcl/cli/ReservedOutput.h>

#include <fmt/core.h>

namespace jcl::cli {
namespace {

int listDevices(const CommandLine& line) {
    line.allowOperands(0);
    if (line.has("json")) {
        const ReservedOutput output;
        output.print(devicesJson(Grid::open(line.options()).devices()));
    } else {
        fmt::print("{}", devicesText(Grid::open(line.options()).devices()));
    }
    return 0;
}

} // namespace

Command devicesCommand() {
    return {"devices", "[FLAGS]", "Lists the grid's devices", {{"json", "", "Prints one JSON object"}}, listDevices};
}

} // namespace jcl::cli
