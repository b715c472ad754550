#pragma once

#include "kernels/engine/pairs.h"

extern const PairLoops pair_model;
