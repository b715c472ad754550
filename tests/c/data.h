/* A case's data, made from integers so that every machine makes the same. */
#pragma once

#include "cases.h"

/* `ordinal` counts the case's tensors from 0. */
void fill_tensor(const Case *c, int ordinal, aclDataType dtype, char *data, size_t bytes);

/* If this is attention's mask, it gets the pattern that the case's sparseMode promises. */
void fit_mask_to_mode(const Case *c, const Spec *tensor, char *data);

/* All NaNs are alike, as the library promises no more. */
uint64_t hash_tensor(uint64_t hash, aclDataType dtype, const char *data, size_t bytes);

/* Makes a tensor that is declared to hold the ends of groups cut its rows evenly. */
void fit_group_ends(const Case *c, const Spec *tensor, char *data);

/* These write what a recipe asked for: a tensor's progression, and 32 on the diagonals of a batch of matrices. */
void fit_progression(const Spec *tensor, char *data, size_t bytes);
void fit_diagonals(const Case *c, const Spec *tensor, char *data, size_t bytes);
