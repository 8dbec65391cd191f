// The test kit for GoogleTest, in the namespace ge::test. See docs/fakes.md.
#pragma once

#include <ge/testing/fake_env.h>
#include <ge/testing/graphs.h>
#include <ge/testing/runner.h>
#include <ge/testing/tensors.h>
