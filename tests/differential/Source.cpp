#include <tests/differential/Kernels.h>

#include <fmt/core.h>

namespace jcl::differential {
namespace {

/// Every bit that is read has a say in the low bits, which may be all that is written.
constexpr std::string_view preamble = R"(constant int steps[] = {-1, 0, 1};
void take(uint* v, ulong value) {
    uint mixed = (*v ^ (uint)value ^ (uint)(value >> 32)) * 2654435761u + 1;
    *v = mixed ^ mixed >> 15;
}
)";

constexpr std::string_view groupNumbers =
    R"(    int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    int g = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
)";

constexpr std::string_view trade = R"(    tile[l] = v + g;
    barrier(CLK_LOCAL_MEM_FENCE);
    take(&v, tile[(l + stride) % (get_local_size(0) * get_local_size(1) * get_local_size(2))]);
)";

std::string_view typeOf(const Parameter& parameter) {
    const std::size_t bytes = parameter.elementBytes;
    return bytes == 1 ? "uchar" : bytes == 2 ? "ushort" : bytes == 4 ? "uint" : "ulong";
}

char letterOf(std::size_t parameter) {
    return static_cast<char>('p' + parameter);
}

std::string headOf(const Kernel& kernel, std::string_view suffix = "") {
    std::string text = fmt::format("\nkernel void {}{}(", kernel.name, suffix);
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
        const Parameter& parameter = kernel.parameters[i];
        text += fmt::format("global {0}{1}* {2}Base, int {2}At, ", parameter.isConst ? "const " : "", typeOf(parameter),
                            letterOf(i));
    }
    text += "\n        int w, int h, int d, int shift, int stride, int bound, int rounds, int flag, uint salt";
    return text + (kernel.tile == Kernel::Tile::Argument ? ", local uint* tile) {\n" : ") {\n");
}

/// Declares all that patterns may name but their pointers.
std::string placeOf(const Kernel& kernel) {
    std::string text;
    if (kernel.tile == Kernel::Tile::Declared)
        text += fmt::format("    local uint tile[{}];\n", Kernel::mostGroupItems);
    for (std::size_t i = 0; i < 3; ++i) {
        const std::string offset = kernel.subtractsOffset ? fmt::format(" - get_global_offset({})", i) : "";
        text += fmt::format("    int {} = {};\n", "xyz"[i],
                            i < kernel.dimensions ? fmt::format("get_global_id({}){}", i, offset) : "0");
    }
    if (kernel.exit != Kernel::Exit::None)
        text += "    if (x >= w || y >= h || z >= d) return;\n";
    text += "    int i = (z * h + y) * w + x, n = w * h * d;\n";
    if (kernel.exit == Kernel::Exit::FromBound)
        text += "    if (i >= bound) return;\n";
    if (kernel.needsGroup())
        text += groupNumbers;
    text += "    uint v = salt + i;\n";
    if (kernel.usesSizes)
        text +=
            fmt::format("    take(&v, get_global_size({0}) * 4099 + get_global_offset({0}) * 3 + get_work_dim());\n",
                        kernel.dimensions - 1);
    return text;
}

std::string statementsOf(const Kernel& kernel, bool writing, std::string_view Pattern::* statements = &Pattern::code) {
    std::string text;
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
        const Parameter& parameter = kernel.parameters[i];
        if (parameter.writes != writing)
            continue;
        text += fmt::format("    global {0}{1}* {2} = (global {0}{1}*){2}Base + {2}At;\n    ", writing ? "" : "const ",
                            typeOf(parameter), letterOf(i));
        for (const char letter : parameter.pattern->*statements)
            text += letter == '$' ? letterOf(i) : letter == '#' ? letterOf(i - 1) : letter;
        text += '\n';
    }
    return text;
}

} // namespace

std::string sourceOf(const std::vector<Kernel>& kernels) {
    std::string text(preamble);
    for (const Kernel& kernel : kernels) {
        text += headOf(kernel) + placeOf(kernel) + statementsOf(kernel, false);
        if (kernel.tile != Kernel::Tile::None)
            text += trade;
        text += statementsOf(kernel, true) + "}\n";
        for (const auto& [suffix, statements] : {std::pair("before", &Pattern::before), {"after", &Pattern::after}}) {
            if (kernel.has(statements))
                text += headOf(kernel, suffix) + statementsOf(kernel, true, statements) + "}\n";
        }
    }
    return text;
}

} // namespace jcl::differential
