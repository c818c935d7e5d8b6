#pragma once

/// Marks a name that libjcl exports. Everything else in the library is hidden.
#define JCL_API __attribute__((visibility("default")))
