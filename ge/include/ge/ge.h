/* All of geflow, except the short macro names of <ge/dsl.h>. */
#pragma once

#include <ge/dump.h>
#include <ge/formats.h>
#include <ge/inspect.h>
#include <ge/observer.h>
#include <ge/ops.h>
#include <ge/pass.h>
#include <ge/plugin.h>
#include <ge/run.h>
#include <ge/session.h>
#include <ge/state.h>
