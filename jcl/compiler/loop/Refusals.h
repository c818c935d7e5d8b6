#pragma once

#include <string>

// What would silently miss the grid if it were left to the host's compiler. These throw Untranslatable.

namespace jcl::compiler {

/// For a preprocessed file that jclc translates: the directives and routines for devices that it lacks.
void refuseWhatIsLacking(const std::string& text);

/// For the text of a file that it does not translate: every directive for a device.
void refuseTargets(const std::string& text, const std::string& path);

} // namespace jcl::compiler
