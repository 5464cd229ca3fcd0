//===- Table.h - Every tier -------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_TABLE_H
#define HISTO_LIB_PLANNING_TIERS_TABLE_H

#include "Planning/Tiers/Cached.h"
#include "Planning/Tiers/Exchange.h"
#include "Planning/Tiers/Global.h"
#include "Planning/Tiers/Packed.h"
#include "Planning/Tiers/Partitioned.h"
#include "Planning/Tiers/Private.h"
#include "Planning/Tiers/Register.h"
#include "Planning/Tiers/Shared.h"
#include "Planning/Tiers/Sliced.h"
#include "Planning/Tiers/Values.h"

/// `TIER(X)` stands for `Tier::X`, its model `XModel`, and
/// `getEmitter<Tier::X>`.
#define HISTO_FOR_EACH_TIER(TIER)                                              \
  TIER(Register)                                                               \
  TIER(Shared)                                                                 \
  TIER(Values)                                                                 \
  TIER(Sliced)                                                                 \
  TIER(Packed)                                                                 \
  TIER(Partitioned)                                                            \
  TIER(Global)                                                                 \
  TIER(Private)                                                                \
  TIER(Cached)                                                                 \
  TIER(Exchange)

#endif // HISTO_LIB_PLANNING_TIERS_TABLE_H
