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

#ifdef __cplusplus
}
#endif
