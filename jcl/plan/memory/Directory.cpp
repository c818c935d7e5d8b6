#include <jcl/plan/memory/Directory.h>

#include <algorithm>
#include <utility>

namespace jcl::plan {

bool Directory::Entry::heldBy(WindowId window) const {
    return std::ranges::binary_search(holders, window);
}

FillPattern fillPatternOf(const std::string& pattern) {
    const bool plain = pattern.find_first_not_of(pattern.front()) == std::string::npos;
    return std::make_shared<std::string>(plain ? pattern.substr(0, 1) : pattern);
}

Directory::Directory(WindowId host, const std::string& fillPattern)
    : _entries(Entry{.holders = {host}, .fillPattern = fillPattern.empty() ? nullptr : fillPatternOf(fillPattern)}) {}

bool Directory::mayHaveFill(Interval all) const {
    if (std::exchange(_mayHaveFill, false))
        visit(all, [this](const Strided&, const Entry& entry) { _mayHaveFill = _mayHaveFill || entry.fillPattern; });
    return _mayHaveFill;
}

void Directory::written(const Strided& bytes, WindowId window, TaskId writer, TaskId oldest) {
    ++_version;
    _entries.update(bytes, [&](Entry& entry) {
        entry.holders.assign(1, window);
        entry.spoiled = nullptr;
        entry.writer = writer;
        entry.origin = window;
        entry.fillPattern = nullptr;
    });
    forgetWriters(oldest);
}

void Directory::filled(const Strided& bytes, const FillPattern& fillPattern, TaskId writer, TaskId oldest) {
    ++_version;
    _mayHaveFill = true;
    _entries.update(bytes,
                    [&](Entry& entry) { entry = {.holders = {}, .writer = writer, .fillPattern = fillPattern}; });
    forgetWriters(oldest);
}

void Directory::vouch(Interval bytes, WindowId window, TaskId writer) {
    _entries.update(bytes, [&](Entry& entry) {
        if (!entry.heldBy(window))
            entry = {.holders = {window}, .origin = window};
        entry.writer = writer;
    });
}

void Directory::forgetWriters(TaskId oldest) {
    _entries.tidy([&](Entry& entry) {
        if (entry.writer < oldest)
            entry.writer = {};
    });
}

void Directory::reset(Interval bytes, const Entry& entry) {
    ++_version;
    _mayHaveFill = _mayHaveFill || entry.fillPattern;
    _entries.update(bytes, [&](Entry& old) { old = entry; });
}

void Directory::makeFailuresFinal() {
    _entries.update({0, UINT64_MAX / 2}, [](Entry& entry) {
        if (entry.spoiled && entry.spoiled->recoverable)
            entry.spoiled = makeFailure(entry.spoiled->cause, entry.spoiled->message, entry.spoiled->task);
    });
}

void Directory::copied(const Strided& bytes, WindowId window) {
    _entries.update(bytes, [&](Entry& entry) {
        if (!entry.spoiled && !entry.heldBy(window))
            entry.holders.insert(std::ranges::lower_bound(entry.holders, window), window);
    });
}

void Directory::lost(const Strided& bytes, WindowId window, const FailurePointer& failure) {
    _entries.update(bytes, [&](Entry& entry) {
        if (std::erase(entry.holders, window) != 0 && entry.holders.empty() && !entry.fillPattern)
            entry = {.holders = {}, .spoiled = failure, .writer = entry.writer};
    });
}

void Directory::keepOnly(Interval bytes, WindowId window) {
    ++_version;
    _entries.update(bytes, [&](Entry& entry) {
        if (entry.heldBy(window))
            entry = {.holders = {window}, .writer = entry.writer};
    });
}

void Directory::spoil(const Strided& bytes, TaskId writer, const FailurePointer& failure) {
    ++_version;
    _entries.update(bytes, [&](Entry& entry) {
        if (entry.writer <= writer)
            entry = {.holders = {}, .spoiled = failure, .writer = writer};
    });
}

} // namespace jcl::plan
