/* The polynomials of the elementary functions, highest power first, as fit.py prints them. */
#pragma once

#include <stdint.h>

/* exp(r) = 1 + r + r^2 P(r), for |r| <= ln(2) / 2 */
static const double EXP_FLOAT[] = {0x1.a1258cp-13, 0x1.6d43d2p-10, 0x1.1110ep-7, 0x1.5554e8p-5, 0x1.555556p-3, 0x1.p-1};
static const double EXP_DOUBLE[] = {0x1.1f7350a074034p-29,
                                    0x1.af4e70dd7207dp-26,
                                    0x1.27e4db3f36203p-22,
                                    0x1.71de01f07539bp-19,
                                    0x1.a01a01a6e448ep-16,
                                    0x1.a01a01abfc8ddp-13,
                                    0x1.6c16c16c162bfp-10,
                                    0x1.11111111100b6p-7,
                                    0x1.5555555555556p-5,
                                    0x1.5555555555557p-3,
                                    0x1.p-1};

/* 2 atanh(s) = 2 s + s^3 P(s^2), for |s| <= 3 - 2 sqrt(2) */
static const double LOG_FLOAT[] = {0x1.2ee65p-2, 0x1.997c2ep-2, 0x1.55555cp-1};
static const double LOG_DOUBLE[] = {0x1.0c044ccf380aap-3, 0x1.0fbe84f5caccap-3, 0x1.3b1c35fbecd93p-3,
                                    0x1.745cf9019656p-3,  0x1.c71c720160332p-3, 0x1.2492492476c8bp-2,
                                    0x1.9999999999a38p-2, 0x1.5555555555555p-1};

/* tanh(x) = x + x^3 P(x^2), for |x| <= 5 / 8 */
static const double TANH_FLOAT[] = {-0x1.8f8de4p-8, 0x1.58048ep-6, -0x1.b9258ap-5, 0x1.110e1cp-3, -0x1.555552p-2};
static const double TANH_DOUBLE[] = {0x1.b33642a122cddp-18,  -0x1.05bbdae896297p-15, 0x1.8445870f6fe41p-14,
                                     -0x1.f243823c8c981p-13, 0x1.3526e9ed54da1p-11,  -0x1.7d9f6f23e8682p-10,
                                     0x1.d6d39ae3905e2p-9,   -0x1.226e3473dce5cp-7,  0x1.664f487e0a749p-6,
                                     -0x1.ba1ba1ba0f126p-5,  0x1.11111111110a8p-3,   -0x1.5555555555555p-2};

/* erf(x) = x + x P(x^2), for |x| <= 1 */
static const double ERF_FLOAT[] = {0x1.4a569p-14, -0x1.a45088p-11, 0x1.54127p-8, -0x1.b7fabap-6,
                                   0x1.ce2d1p-4,  -0x1.81273ep-2,  0x1.06eba8p-3};
static const double ERF_DOUBLE[] = {-0x1.ac9585a44fe29p-31, 0x1.d76af6ca49787p-27,  -0x1.5c131500d3f88p-23,
                                    0x1.b981d78881a5dp-20,  -0x1.f4ca838adb73bp-17, 0x1.f9a2be4f731a1p-14,
                                    -0x1.c02db0665e53dp-11, 0x1.565bccfa44156p-8,   -0x1.b82ce31203772p-6,
                                    0x1.ce2f21a040f66p-4,   -0x1.812746b0379c1p-2,  0x1.06eba8214db68p-3};

/* erfc(x) = exp(-x^2) t P(2 t - 1), where t = 2 / (2 + x), for x from 0 to 28 */
static const double ERFC_FLOAT[] = {0x1.6b5c46p-15, -0x1.380cbcp-15, -0x1.3ca248p-12, 0x1.c4d4b6p-12,
                                    0x1.916256p-10, -0x1.a939f4p-9,  -0x1.60547p-7,   0x1.2a8bfcp-6,
                                    0x1.1e2dcep-3,  0x1.5fd384p-2,   0x1.058672p-1};
static const double ERFC_DOUBLE[] = {
    -0x1.95b2dd6b6a047p-29, 0x1.014b9c0305cd8p-27,  0x1.9e7d47b34c2b8p-27,  -0x1.e191ed04a35a9p-25,
    0x1.8cf925324e73dp-26,  0x1.57b243f6f012dp-23,  -0x1.4bd443b3e016bp-22, 0x1.5c51f5655effbp-29,
    0x1.10bcebbadbdaep-20,  -0x1.e9c4c1f71dfbfp-20, -0x1.31c44c2ee29acp-21, 0x1.0e80bde948301p-17,
    -0x1.6bee6692f4842p-17, -0x1.1e7791ab5ce6ep-16, 0x1.2ef9a88c948f7p-14,  -0x1.2053db9ef227p-16,
    -0x1.5ba433df4af8fp-12, 0x1.b6fbf93d34aa7p-12,  0x1.9517bb59524abp-10,  -0x1.a89eaff7bcd74p-9,
    -0x1.606e41550a20dp-7,  0x1.2a88e6107cbf9p-6,   0x1.1e2deea6b10ecp-3,   0x1.5fd386754effap-2,
    0x1.058671b52c776p-1};

/* sin(r) = r + r^3 P(r^2), for |r| <= pi / 4 */
static const double SIN_DOUBLE[] = {0x1.5e0711724951fp-33,  -0x1.ae5fffc91a3e2p-26, 0x1.71de378bbd711p-19,
                                    -0x1.a01a019e7b518p-13, 0x1.1111111110b8fp-7,   -0x1.5555555555555p-3};

/* sin(r) = r + r^3 P(r^2), for |r| <= pi / 2, well enough to round most values to FLOAT */
static const double WIDE_SIN_DOUBLE[] = {0x1.54e69ea90ef26p-33,  -0x1.ae20bc91a10a9p-26, 0x1.71dd8dc317188p-19,
                                         -0x1.a01a00115ade8p-13, 0x1.1111110fbfe13p-7,   -0x1.55555555549c7p-3};

/* cos(r) = 1 + r^2 P(r^2), for |r| <= pi / 4 */
static const double COS_DOUBLE[] = {-0x1.8ff51fb0679f6p-37,
                                    0x1.1eea7724feaf4p-29,
                                    -0x1.27e4f8da8357ap-22,
                                    0x1.a01a019dd582p-16,
                                    -0x1.6c16c16c15d19p-10,
                                    0x1.5555555555551p-5,
                                    -0x1.p-1};

/* atan(t) = t + t^3 P(t^2), for |t| <= tan(pi / 8) */
static const double ATAN_DOUBLE[] = {-0x1.3a27dd63af0a7p-6, 0x1.415ebcba15fd3p-5,  -0x1.a09838b71a7cfp-5,
                                     0x1.dfe60585956a5p-5,  -0x1.10fa73c8057afp-4, 0x1.3b1262bf324fdp-4,
                                     -0x1.745d0b25982f3p-4, 0x1.c71c71852a359p-4,  -0x1.2492492436016p-3,
                                     0x1.9999999999349p-3,  -0x1.5555555555555p-2};

/* The bits of 2 / pi, after 64 zeros that stand before the point. */
static const uint32_t TWO_OVER_PI[] = {
    0x00000000, 0x00000000, 0xA2F9836E, 0x4E441529, 0xFC2757D1, 0xF534DDC0, 0xDB629599, 0x3C439041,
    0xFE5163AB, 0xDEBBC561, 0xB7246E3A, 0x424DD2E0, 0x06492EEA, 0x09D1921C, 0xFE1DEB1C, 0xB129A73E,
    0xE88235F5, 0x2EBB4484, 0xE99C7026, 0xB45F7E41, 0x3991D639, 0x835339F4, 0x9C845F8B, 0xBDF9283B,
    0x1FF897FF, 0xDE05980F, 0xEF2F118B, 0x5A0A6D1F, 0x6D367ECF, 0x27CB09B7, 0x4F463F66, 0x9E5FEA2D,
    0x7527BAC7, 0xEBE5F17B, 0x3D0739F7, 0x8A5292EA, 0x6BFB5FB1, 0x1F8D5D08, 0x56033046, 0xFC7B6BAB};
