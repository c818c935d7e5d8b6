#include <transport/Ranks.h>

#include <transport/Error.h>

#include <dlfcn.h>

namespace jcl::transport {
namespace {

void changeUnreplicatedDepth(int step) {
    static const auto preloaded = reinterpret_cast<decltype(&jclStepAside)>(dlsym(RTLD_DEFAULT, "jclStepAside"));
    if (preloaded != nullptr)
        preloaded(step);
}

auto ranksFunction() {
    static const auto preloaded = reinterpret_cast<decltype(&jclRanks)>(dlsym(RTLD_DEFAULT, "jclRanks"));
    return preloaded;
}

} // namespace

bool Ranks::areWanted() {
    return ranksFunction() != nullptr;
}

Ranks* Ranks::ofProcess() {
    if (!areWanted())
        return nullptr;
    if (Ranks* ranks = ranksFunction()())
        return ranks;
    throw Error("with --replicated, only the command itself can use the grid, and not a process that it starts; a "
                "script must `exec` the program");
}

Unreplicated::Unreplicated() {
    changeUnreplicatedDepth(1);
}

Unreplicated::~Unreplicated() {
    changeUnreplicatedDepth(-1);
}

} // namespace jcl::transport
