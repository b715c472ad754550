/* The compiler takes longer to read this than to compile most kernels, so the build has it read only once. */
#include <immintrin.h>
