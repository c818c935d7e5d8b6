#pragma once

#include <gmock/gmock.h>

/// Expects an exception of that type whose message holds `text`.
#define EXPECT_ERROR(statement, Type, text)                                                                            \
    EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<Type>(::testing::HasSubstr(text)))
