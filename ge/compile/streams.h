#pragma once

#include "compile/plan.h"

/* The bits of a StreamSwitch's `number`. */
enum { TAKEN_IF_LESS = 1, TAKEN_IF_EQUAL = 2, TAKEN_IF_GREATER = 4 };

/* Turns the labels and events of a plan's steps into numbers. */
bool plan_link_streams(Plan *plan, GError **error);
