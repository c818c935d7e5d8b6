#pragma once

/// \file
/// The whole job API.

#include <jcl/Buffer.h>
#include <jcl/Error.h>
#include <jcl/Grid.h>
#include <jcl/Reduction.h>
#include <jcl/Team.h>
