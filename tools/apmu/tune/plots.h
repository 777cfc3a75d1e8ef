/* SPDX-License-Identifier: GPL-2.0-only */
/* The report's plots, as SVG within the page. @result is from search_shield(). */
#ifndef APMU_PLOTS_H
#define APMU_PLOTS_H

#include "common/output.h"

/* The responses alone, and unprotected and protected beside each channel's stressor. */
void plot_channels(struct json_object *result);
/* The worst response of each trial under a shield, and the work that it left to the others. */
void plot_search(struct json_object *result);

#endif
