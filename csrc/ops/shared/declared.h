/*
 * The checks that follow from the shapes and dtypes in a declaration. codegen/parameters.py describes the language, and
 * codegen/shapes.py writes these tables from it. The tests draw their calls from the same tables.
 */
#pragma once

#include "runtime/call/call.h"

typedef enum { FIXED_EXTENT, NAMED_EXTENT, EXTENT_IF_KNOWN, NAMED_AXES } ExtentKind;

/* One entry of a shape: a number, that number times a name, or a named group of axes. */
typedef struct {
    ExtentKind kind;
    int name;
    int64_t factor;
} DeclaredExtent;

/* Each pointer and set may be empty. */
typedef struct {
    const Parameter *parameter;
    const char *shape; /* as it is declared */
    DeclaredExtent extents[MAX_RANK];
    int extent_count;
    bool broadcasts;
    bool has_own_rules; /* the plan checks its shape and its values */
    const Parameter *like, *dtype_in, *needs, *unused_without;
    EnumSet dtypes, not_computed, packs_in;
    const Parameter *indices_into, *group_ends_of;
    int indexed_axis;
} TensorFacts;

enum { MAX_SHAPE_NAMES = 8 };

typedef struct {
    const char *text;
    bool is_group;
    int64_t lowest, highest; /* for a group, of its number of axes */
} ShapeName;

typedef struct {
    const Parameter *parameters;
    const TensorFacts *tensors; /* in the order in which they are checked */
    int tensor_count, name_count;
    aclnnStatus misfit; /* for a wrong shape */
    ShapeName names[MAX_SHAPE_NAMES];
} DeclaredShapes;

/* What each name stands for in one call. A single extent is a shape of rank 1. */
typedef struct {
    bool is_known[MAX_SHAPE_NAMES];
    View values[MAX_SHAPE_NAMES];
} NameValues;

/* The shape that a tensor must have once its names are known. Returns false if that has too many axes. */
bool declared_shape(const TensorFacts *facts, const NameValues *names, View *shape);

/* Checks every tensor, infers the outputs, and makes the launch check the indices. */
bool check_declared(Call *call, const DeclaredShapes *declared, const void *arguments);
