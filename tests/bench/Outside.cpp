// What the virtual device costs programs that know nothing of JCL, by their own clocks.

#include <jcl/system/Installation.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Subprocess.h>
#include <tests/support/TempFolder.h>

#include <fmt/core.h>

#include <sstream>

namespace jcl::benchmarks {
namespace {

void outsidePrograms(const Context& context, bool gpu) {
    const Table table = context.table();
    if (gpu && !NativeDevice::hasGpu())
        return table.notMeasured("the added time", "there is no GPU");
    Subprocess::limitLife(10 * lifeSeconds);
    const test::TempFolder vendors; // so that both sides have one device
    vendors.write("only.icd", gpu ? "libnvidia-opencl.so.1" : test::readFile("/etc/OpenCL/vendors/pocl.icd"));
    std::vector<std::string> words{"OCL_ICD_VENDORS=" + vendors.path().string() + "/", "/usr/bin/python3", "-B",
                                   std::string(JCL_SOURCE_DIR "/tests/outside/overhead.py"),
                                   system::installedProgram("jcl")};
    if (context.quick || gpu)
        words.emplace_back(context.quick ? "--only=axpy" : "--large");
    Subprocess script("env", words);

    double count = 0;
    double sum = 0;
    for (; const auto line = script.nextLine(); ++count) {
        double native = 0;
        double through = 0;
        std::string name;
        std::istringstream fields(*line);
        std::getline(fields >> native >> through >> std::ws, name);
        table.add({name + ", time against native", "", native / through});
        sum += native / through;
    }
    if (script.wait() != 0 || count == 0)
        throw std::runtime_error("an outside program has failed");
    table.note(fmt::format("{} programs are installed, of clpeak's two, CLBlast's three and hashcat", count));
    table.add({"mean time, against native", "", sum / count, {}, Target::atMost(1.03)});
}

} // namespace

std::vector<Benchmark> outsideBenchmarks() {
    return {{"outside-gpu", "clpeak, CLBlast and hashcat on the virtual device, through a worker with an NVIDIA GPU",
             [](const Context& context) { outsidePrograms(context, true); }},
            {"outside-cpu", "the same with PoCL", [](const Context& context) { outsidePrograms(context, false); }}};
}

} // namespace jcl::benchmarks
