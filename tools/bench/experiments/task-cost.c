// SPDX-License-Identifier: GPL-2.0-only
/* What groups add to a task switch, while no budget is used up. */
#include <unistd.h>

#include "bench.h"

#define SWITCH_CPU	1
#define AMPLE_BUDGET	"MB:0=1000"

static void report(const char *tasks, double bare_ns)
{
	double ns = yield_ns();

	printf("%s,%.0f,%.0f\n", tasks, ns, ns - bare_ns);
}

void run_task_cost(void)
{
	pid_t partner = start_yielding(SWITCH_CPU);
	double bare_ns = yield_ns();

	puts("tasks,ns,added_ns");
	printf("no group exists,%.0f,0\n", bare_ns);

	create_group("a", "3");
	create_group("b", "");
	resctrl_write("a", "schemata", AMPLE_BUDGET);
	resctrl_write("b", "schemata", AMPLE_BUDGET);
	report("both outside", bare_ns);

	resctrl_write("a", "tasks", "%d,%d", getpid(), partner);
	report("both in one group", bare_ns);
	resctrl_write(NULL, "tasks", "%d", partner);
	report("one in a group", bare_ns);
	resctrl_write("b", "tasks", "%d", partner);
	report("in two groups", bare_ns);

	end_child(partner);
	delete_group("a");
	delete_group("b");
}
