// The system tests use the test kit that users get.
#pragma once

#include <ge/testing/runner.h>

using namespace ge::test;
