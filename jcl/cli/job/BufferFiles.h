#pragma once

#include <jcl/AnyBuffer.h>
#include <jcl/data/DataFile.h>

namespace jcl::cli {

/// A buffer, and the data file that is to get it.
struct BufferFile {
    AnyBuffer buffer;
    data::Layout layout;
    std::string path;
    data::RawEndings raw = {};
};

/// Sees each file when it is whole, before any is committed.
using BeforeCommit = std::function<void(const data::PendingFile&)>;

/// Replaces no file until all are written, and returns their paths. A signal throws data::SignalTrap::Interrupted.
std::vector<std::string> saveTogether(const std::vector<BufferFile>& files, const BeforeCommit& before = {});

} // namespace jcl::cli
