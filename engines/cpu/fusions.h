#pragma once

#include <ge/pass.h>

extern const GePass epilogue_fusion, chain_fusion;
