#pragma once

#include "Command.h"

#include <jcl/data/Layout.h>

#include <map>
#include <span>
#include <string>
#include <vector>

namespace sample {

/// An array to save, in memory that it does not own.
struct Result {
    template <class T>
    Result(const std::vector<T>& values, jcl::data::Shape shape)
        : layout{jcl::ElementType::of<T>().scalar, std::move(shape)}, bytes(std::as_bytes(std::span(values))) {}

    jcl::data::Layout layout;
    std::span<const std::byte> bytes;
};

/// Throws if a file that one of the `outputs` flags names cannot be written, is named twice, or is an input: the
/// command's own, or that of one of the `inputs` flags. All but --picture must end in .npy.
void checkOutputs(const Command& command, const std::vector<std::string>& outputs,
                  const std::vector<std::string>& inputs = {});

/// Saves each result whose flag the command has. No file is replaced until all are written in full.
void save(const Command& command, const std::map<std::string, Result>& results);

} // namespace sample
