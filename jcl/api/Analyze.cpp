#include <jcl/api/Analyze.h>

#include <jcl/Error.h>
#include <jcl/protocol/Seal.h>
#include <jcl/system/CacheFile.h>
#include <jcl/system/ChildProcess.h>
#include <jcl/system/Installation.h>
#include <transport/Ranks.h>

#include <fmt/core.h>

#include <atomic>
#include <sys/resource.h>

namespace jcl::detail {
namespace {

access::Summary summaryOf(const std::string& text, const std::string& options, const std::string& cacheFolder,
                          bool isAwaited) {
    constexpr int lowPriority = 15;             // 3% of a core that a kernel or a build also wants
    constexpr std::chrono::seconds patience(2); // for a free core, since the program may need the result after all
    constexpr std::chrono::seconds limit(10);
    static std::atomic<bool> hasRun = false;
    const transport::Unreplicated unreplicated;
    try {
        const std::string compiler = system::installedProgram("jclc");
        static const std::uint64_t version = protocol::checksumOf(system::readCached(compiler));
        const std::filesystem::path path = fmt::format("{}/summaries/{:016x}{:016x}{:016x}", cacheFolder, version,
                                                       protocol::checksumOf(text), protocol::checksumOf(options));
        if (auto cached = access::decoded(system::readCached(path)))
            return std::move(*cached);
        const auto run = [&](int niceness, std::chrono::seconds most) {
            system::ChildProcess jclc({compiler, "--summarize", options});
            setpriority(PRIO_PROCESS, jclc.pid(), getpriority(PRIO_PROCESS, 0) + niceness);
            return jclc.communicate(text, most);
        };
        auto answer = hasRun.exchange(true) && !isAwaited ? run(lowPriority, patience) : std::nullopt;
        if (!answer)
            answer = run(0, limit);
        if (!answer) // not cached, since the machine may only have been busy
            return {{}, {0, fmt::format("jclc takes more than {} s for its program", limit.count())}};
        auto summary = access::decoded(*answer);
        if (!summary)
            return {{}, {0, "jclc has failed"}};
        system::saveCached(path, *answer);
        return std::move(*summary);
    } catch (const Error& error) {
        return {{}, {0, error.what()}};
    }
}

} // namespace

std::shared_ptr<const access::Analysis> analysisOf(const std::vector<std::string>& texts, const std::string& options,
                                                   const source::LineMap& lines, const std::string& cacheFolder,
                                                   bool isAwaited) {
    std::vector<access::Summary> summaries;
    summaries.reserve(texts.size());
    for (const std::string& text : texts)
        summaries.push_back(summaryOf(text, options, cacheFolder, isAwaited));
    return std::make_shared<const access::Analysis>(std::move(summaries), lines);
}

} // namespace jcl::detail
