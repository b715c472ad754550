/* An aclScalar's value, and the dtype in which it meets a tensor. */
#pragma once

#include "kernels/engine/values.h"
#include "runtime/call/call.h"

/* The vendor takes two numbers that are this close for one. */
#define NEGLIGIBLE 0x1p-23

/* Refuses a dtype that we cannot convert. The functions below need a scalar that has passed. */
bool check_scalar(Call *call, const Scalar *scalar);

/* Holds a scalar to the dtypes of its declaration, which only the chips do. One that was left out passes. */
bool check_scalar_among(Call *call, const Scalar *scalar, EnumSet dtypes);

/* One element of a tensor's dtype that holds the scalar, which may be complex only if that is. It checks the scalar. */
bool scalar_element(Call *call, const Scalar *scalar, aclDataType dtype, View *element);

double scalar_real(const Scalar *scalar);

/* As a FLOAT, unless the call is exact. */
double scalar_float(const Call *call, const Scalar *scalar);

/* As the vendor converts it to a dtype, in which it may then be stored. */
Value scalar_as(const Scalar *scalar, aclDataType dtype);

/* Whether rounding it to a floating dtype makes no difference that the vendor heeds. */
bool scalar_fits(const Scalar *scalar, aclDataType dtype);

/* Widens a tensor's dtype as if the scalar were a tensor too. */
bool promote_as_tensor(Call *call, const Scalar *scalar, aclDataType *dtype);

/*
 * Widens a tensor's dtype only for a scalar of a higher kind. Before 950, integers meet a floating scalar in its own
 * dtype, but in FLOAT if `out` has that; NULL stands for an operator without this shortcut.
 */
bool promote_as_scalar(Call *call, const Scalar *scalar, const Operand *out, aclDataType *dtype);
