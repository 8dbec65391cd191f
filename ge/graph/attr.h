#pragma once

#include <ge/attr.h>

#include "graph/arena.h"

/* A copy of the value that lives in `arena` and holds a reference to its tensor, if it has one. */
GeAttr attr_keep(Arena *arena, const GeAttr *attr);
/* Drops that reference. */
void attr_release(GeAttr *attr);
/* False if the value cannot serve as that kind. */
bool attr_convert(Arena *arena, GeAttr *attr, GeAttrKind kind);
void attr_print(const GeAttr *attr, const GeSizes *sizes, GString *text);
