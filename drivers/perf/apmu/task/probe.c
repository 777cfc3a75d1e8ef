// SPDX-License-Identifier: GPL-2.0-only
/* Probes on tracepoints that the kernel does not export, which a module finds by name. */
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "task.h"

struct apmu_tracepoint_search {
	const char *name;
	struct tracepoint *found;
};

static void apmu_match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct apmu_tracepoint_search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

int __apmu_probe_attach(struct apmu_probe *probe, const char *name, void *function, void *data)
{
	struct apmu_tracepoint_search search = { .name = name };
	int err;

	for_each_kernel_tracepoint(apmu_match_tracepoint, &search);
	if (!search.found)
		return -ENOENT;

	err = tracepoint_probe_register(search.found, function, data);
	if (!err)
		*probe = (struct apmu_probe){ search.found, function, data };

	return err;
}

void apmu_probe_detach(struct apmu_probe *probe)
{
	if (probe->tracepoint)
		tracepoint_probe_unregister(probe->tracepoint, probe->function, probe->data);
	probe->tracepoint = NULL;
}

void apmu_probes_synchronize(void)
{
	tracepoint_synchronize_unregister();
}

void apmu_probes_stop(struct apmu_probe *probes, unsigned int nr)
{
	if (!probes[0].tracepoint)
		return;

	while (nr--)
		apmu_probe_detach(&probes[nr]);
	apmu_probes_synchronize();
}
