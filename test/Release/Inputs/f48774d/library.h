/* Written by histo-compile for sm_90. Strides are in elements. */

#pragma once

#include "histo-c/Runtime.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

HistoStatus sums(
    const float *arg0, int64_t arg0_size0, /* ?xf32 */
    float arg1, /* f32 */
    float arg2, /* f32 */
    int64_t arg3, /* i64 */
    float *result0, int64_t result0_size0, /* ?xf32 */
    HistoCall *call);

/* Stores the 1 dynamic sizes of the results, in order. */
void sums_sizes(
    const float *arg0, int64_t arg0_size0, /* ?xf32 */
    float arg1, /* f32 */
    float arg2, /* f32 */
    int64_t arg3, /* i64 */
    int64_t *sizes);

HistoStatus strided(
    const uint8_t *arg0, int64_t arg0_size0, int64_t arg0_stride0, /* ?xui8 */
    int64_t *arg1, /* 3xi64 */
    HistoCall *call);

HistoStatus median(
    const float *arg0, int64_t arg0_size0, /* ?xf32 */
    const double *arg1, /* 1xf64 */
    float *result0, /* 1xf32 */
    HistoCall *call);

HistoStatus order(
    const uint8_t *arg0, int64_t arg0_size0, /* ?xui8 */
    int32_t *arg1, int64_t arg1_size0, /* ?xi32 */
    HistoCall *call);

HistoStatus rows(
    const float *arg0, /* 2x2xf32 */
    const uint8_t *arg1, /* 2xui8 */
    float *arg2, /* 3x2xf32 */
    HistoCall *call);

#ifdef __cplusplus
}
#endif
