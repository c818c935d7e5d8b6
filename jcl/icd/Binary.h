#pragma once

#include <jcl/protocol/ProgramSource.h>
#include <jcl/source/SourceFiles.h>

#include <memory>

namespace jcl::icd {

/// The contents of a program's binary: its source, files and options, so that it suits any device. architecture.md
/// gives the formats.
struct Binary {
    /// Null if the bytes are no binary of the driver's, or are damaged.
    static std::shared_ptr<const Binary> from(std::string_view bytes);

    [[nodiscard]] std::string bytes() const;
    [[nodiscard]] bool isTooLong() const;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive.enumeration(form, protocol::ProgramSource::Form::Linked);
        archive & units & linkOptions;
    }

    protocol::ProgramSource::Form form = protocol::ProgramSource::Form::Built;
    std::vector<source::SourceFiles> units = {}; ///< Only a library or a linked program has more than one.
    std::string linkOptions = {};
};

} // namespace jcl::icd
