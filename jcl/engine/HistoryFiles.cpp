#include <jcl/engine/HistoryFiles.h>

#include <jcl/engine/WorkerUnavailable.h>
#include <jcl/plan/model/Regression.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Seal.h>
#include <jcl/protocol/WireArchive.h>
#include <jcl/system/CacheFile.h>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <fstream>

namespace jcl::engine {
namespace {

constexpr std::string_view historyMagic = "jcl-history-1\n";
constexpr std::size_t mostRecords = 2048;
constexpr std::uintmax_t mostHistoryBytes = 16 << 20;
constexpr std::uint64_t keptSeconds = std::uint64_t{30} * 24 * 3600;

/// A list's length, and then `each(element)`.
template <class Archive, class List, class Each>
void transferList(Archive& archive, List& list, std::size_t most, Each each) {
    std::uint64_t count = list.size();
    archive & count;
    if (count > most)
        throw protocol::WireError("a list is too long");
    list.resize(count);
    for (auto& element : list)
        each(element);
}

/// Format 1.
template <class Archive, class Records> void transferRecords(Archive& archive, Records& records) {
    transferList(archive, records, mostRecords, [&](auto& record) {
        protocol::KernelHistory& past = record.past;
        archive & past.kernel & past.device & record.savedAt & past.secondsElsewhere;
        transferList(archive, past.samples, plan::Regression::mostSamples,
                     [&](protocol::Sample& sample) { archive & sample.point & sample.cost & sample.runs; });
    });
}

bool makesSense(const protocol::KernelHistory& past) {
    const auto isLogarithm = [](double value) { return std::abs(value) < 1000; };
    return past.secondsElsewhere >= 0 && std::ranges::all_of(past.samples, [&](const protocol::Sample& sample) {
               const std::size_t size = sample.point.size();
               return size > 0 && size <= plan::Regression::mostCoordinates &&
                      size == past.samples.front().point.size() && isLogarithm(sample.cost) &&
                      std::ranges::all_of(sample.point, isLogarithm);
           });
}

} // namespace

std::filesystem::path HistoryFiles::pathOf(protocol::ProgramId program) const {
    return _folder / fmt::format("{:016x}", program.value);
}

std::vector<HistoryFiles::Record> HistoryFiles::read(protocol::ProgramId program, std::uint64_t now) const {
    const std::filesystem::path path = pathOf(program);
    std::error_code absent;
    const std::uintmax_t size = std::filesystem::file_size(path, absent);
    if (absent)
        return {};
    try {
        const std::string bytes = size <= mostHistoryBytes ? system::readCached(path) : "";
        if (bytes.empty() && !std::ifstream(path)) {
            warnOfUnavailable(fmt::format("cannot read the history in {}: {}", path.string(), std::strerror(errno)));
            return {};
        }
        protocol::WireReader reader(std::as_bytes(std::span(protocol::unsealed(historyMagic, bytes).value_or(""))));
        std::vector<Record> records;
        transferRecords(reader, records);
        reader.finish();
        if (!std::ranges::all_of(records, makesSense, &Record::past))
            throw protocol::WireError("a number is out of range");
        std::erase_if(records, [&](const Record& record) { return record.savedAt + keptSeconds < now; });
        return records;
    } catch (const protocol::WireError&) {
        warnOfUnavailable("the history in " + path.string() + " is damaged");
        std::filesystem::remove(path, absent);
        return {};
    }
}

protocol::ProgramHistory HistoryFiles::load(protocol::ProgramId program, std::uint64_t now) const {
    protocol::ProgramHistory past{program};
    for (Record& record : read(program, now))
        past.kernels.push_back(std::move(record.past));
    return past;
}

void HistoryFiles::merge(const protocol::ProgramHistory& past, std::uint64_t now) const {
    system::makeCacheFolder(_folder);
    const int folder = open(_folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    // A stopped program may hold the lock for ever. Without the lock, at worst another program's update is lost.
    for (int attempt = 0; attempt < 500 && flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++attempt)
        usleep(1000);

    std::vector<Record> records = read(past.program, now);
    for (const protocol::KernelHistory& kernel : past.kernels) {
        const auto old = std::ranges::find_if(records, [&](const Record& record) {
            return record.past.kernel == kernel.kernel && record.past.device == kernel.device;
        });
        if (old != records.end() && kernel.samples.empty() && !old->past.samples.empty())
            continue;
        if (old != records.end())
            records.erase(old);
        records.push_back({kernel, now});
    }
    records.erase(records.begin(), records.end() - std::min<std::ptrdiff_t>(std::ssize(records), mostRecords));
    std::vector<std::byte> bytes;
    protocol::WireWriter writer(bytes);
    transferRecords(writer, records);
    system::saveCached(pathOf(past.program), protocol::sealed(historyMagic, protocol::packed(bytes)));

    flock(folder, LOCK_UN); // a forked child may have the descriptor too
    close(folder);
}

} // namespace jcl::engine
