#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

// Declared, not included: only a program that uses an archive needs Boost, and the archive's header defines it.
namespace boost::serialization {
template <class T> class nvp; // NOLINT(readability-identifier-naming): not ours
} // namespace boost::serialization

namespace jcl::detail {

/// The library's own way into its handles. Not for users.
struct Internals;

/// Any Boost archive, as the library sees it. Each call saves or loads, as the archive does.
class Archive {
public:
    virtual ~Archive() = default;
    [[nodiscard]] virtual bool loading() const = 0;
    virtual void number(const char* name, std::uint64_t& value) = 0;
    virtual void bytes(const char* name, void* data, std::size_t size) = 0;
    /// Lives as long as the archive. The library notes here which objects the archive already holds.
    virtual std::shared_ptr<void>& memory() = 0;
};

/// Raw bytes as one item, so that an XML archive can name them.
struct ArchiveBytes {
    void* data;
    std::size_t size;

    template <class Boost> void serialize(Boost& archive, unsigned /*version*/) {
        if constexpr (Boost::is_loading::value)
            archive.load_binary(data, size);
        else
            archive.save_binary(data, size);
    }
};

/// The type under which an archive keeps `Archive::memory()`.
struct ArchiveMemory {
    std::shared_ptr<void> memory;
    static inline char key = 0;
};

/// Presents one kind of Boost archive as an `Archive`.
template <class Boost> class BoostArchive final : public Archive {
public:
    explicit BoostArchive(Boost& archive) : _archive(archive) {}

    [[nodiscard]] bool loading() const override { return Boost::is_loading::value; }
    void number(const char* name, std::uint64_t& value) override { item(name, value); }
    void bytes(const char* name, void* data, std::size_t size) override {
        ArchiveBytes bytes{data, size};
        item(name, bytes);
    }
    std::shared_ptr<void>& memory() override {
        return _archive.template get_helper<ArchiveMemory>(&ArchiveMemory::key).memory;
    }

private:
    template <class T> void item(const char* name, T& value) {
        const boost::serialization::nvp<T> named(name, value);
        _archive & named;
    }

    Boost& _archive;
};

} // namespace jcl::detail
