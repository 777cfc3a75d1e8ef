/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef APMU_TOPOLOGY_H
#define APMU_TOPOLOGY_H

#include "apmu.h"

/* Fill in @apmu's units, memory_spu and cores from the devicetree. */
int apmu_topology_init(struct apmu *apmu);

#endif /* APMU_TOPOLOGY_H */
