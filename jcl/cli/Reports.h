#pragma once

/// \file
/// What the commands print about devices, for people and as JSON.

#include <jcl/cli/Outcome.h>
#include <jcl/cli/bench/Figures.h>

#include <string>
#include <vector>

namespace jcl::cli {

std::string devicesText(const std::vector<Device>& devices);
std::string devicesJson(const std::vector<Device>& devices);
std::string figuresText(const std::vector<Figures>& rows);
std::string figuresJson(const std::vector<Figures>& rows);
std::string outcomeText(const Outcome& outcome);
std::string outcomeJson(const Outcome& outcome);

} // namespace jcl::cli
