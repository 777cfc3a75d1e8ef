// SPDX-License-Identifier: GPL-2.0-only
/* The files from which perf learns the PMUs' events and terms. */
#include <linux/device.h>
#include <linux/sysfs.h>

#include "internal.h"

/* The event itself, and its .unit, .scale and .snapshot. */
#define FILES_PER_EVENT	4

struct term {
	struct device_attribute attr;
	const char *word;
	u64 field;
	bool names_a_source;
	u64 wide_bit;
};

static struct apmu_pmu *apmu_dev_to_pmu(struct device *dev)
{
	return to_apmu_pmu((struct pmu *)dev_get_drvdata(dev));
}

static ssize_t apmu_term_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct term *term = container_of(attr, struct term, attr);
	int low = __ffs64(term->field), high = fls64(term->field) - 1;

	if (term->wide_bit && apmu_dev_to_pmu(dev)->apmu->variant->port_bits > high - low + 1)
		return sysfs_emit(buf, "%s:%d-%d,%d\n", term->word, low, high,
				  (int)__ffs64(term->wide_bit));
	if (low == high)
		return sysfs_emit(buf, "%s:%d\n", term->word, low);

	return sysfs_emit(buf, "%s:%d-%d\n", term->word, low, high);
}

#define TERM(_name, ...) \
	(&(&(struct term){ __ATTR(_name, 0444, apmu_term_show, NULL), __VA_ARGS__ })->attr.attr)

static struct attribute *apmu_format_attrs[] = {
	TERM(event, "config", APMU_PERF_EVENT),
	TERM(check, "config", APMU_PERF_CHECK),
	TERM(named, "config", APMU_PERF_NAMED),
	TERM(source, "config", APMU_PERF_SOURCE, true),
	TERM(port, "config", APMU_PERF_PORT, true, APMU_PERF_PORT_HIGH),
	TERM(master, "config", APMU_PERF_MASTER, true),
	TERM(all, "config", APMU_PERF_ALL, true),
	TERM(event_ignore, "config", APMU_PERF_EVENT_IGNORE, true),
	TERM(source_ignore, "config", APMU_PERF_SOURCE_IGNORE, true, APMU_PERF_SOURCE_IGNORE_HIGH),
	TERM(port_ignore, "config", APMU_PERF_PORT_IGNORE, true, APMU_PERF_PORT_IGNORE_HIGH),
	TERM(info, "config1", APMU_PERF_INFO),
	TERM(info_op, "config1", APMU_PERF_INFO_OP),
	TERM(info_start, "config1", APMU_PERF_INFO_START),
	TERM(info_end, "config1", APMU_PERF_INFO_END),
	TERM(info_lower, "config1", APMU_PERF_INFO_LOWER),
	TERM(info_upper, "config1", APMU_PERF_INFO_UPPER),
	NULL
};

static umode_t apmu_term_is_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	struct term *term = container_of(attr, struct term, attr.attr);
	struct apmu_pmu *pmu = apmu_dev_to_pmu(kobj_to_dev(kobj));

	if (term->names_a_source && apmu_pmu_follows_tasks(pmu))
		return 0;
	if (term->field == APMU_PERF_MASTER && !pmu->apmu->nr_masters)
		return 0;

	return attr->mode;
}

static const struct attribute_group apmu_format_group = {
	.name = "format",
	.attrs = apmu_format_attrs,
	.is_visible = apmu_term_is_visible,
};

static ssize_t identifier_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "he-soc-apmu\n");
}
static DEVICE_ATTR_RO(identifier);

static ssize_t last_refusal_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct apmu_pmu *pmu = apmu_dev_to_pmu(dev);

	guard(mutex)(&pmu->lock);
	return sysfs_emit(buf, "%s\n", pmu->last_refusal[0] ? pmu->last_refusal : "none");
}
static DEVICE_ATTR_RO(last_refusal);

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(apmu_dev_to_pmu(dev)->apmu->cpu));
}
static DEVICE_ATTR_RO(cpumask);

static ssize_t masters_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct apmu *apmu = apmu_dev_to_pmu(dev)->apmu;
	int length = 0;

	for (unsigned int i = 0; i < apmu->nr_masters; i++)
		length += sysfs_emit_at(buf, length, "%u %.64s\n", i + 1, apmu->masters[i].name);

	return length;
}
static DEVICE_ATTR_RO(masters);

static struct attribute *apmu_cpumask_attrs[] = {
	&dev_attr_masters.attr,
	&dev_attr_cpumask.attr,
	NULL
};

static const struct attribute_group apmu_cpumask_group = {
	.attrs = apmu_cpumask_attrs,
};

static ssize_t min_period_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", APMU_PERF_MIN_PERIOD);
}
static DEVICE_ATTR_RO(min_period);

static struct attribute *apmu_caps_attrs[] = {
	&dev_attr_min_period.attr,
	NULL
};

static const struct attribute_group apmu_caps_group = {
	.name = "caps",
	.attrs = apmu_caps_attrs,
};

static ssize_t max_events_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", APMU_PERF_MAX_EVENTS);
}
static DEVICE_ATTR_RO(max_events);

static struct attribute *apmu_common_attrs[] = {
	&dev_attr_max_events.attr,
	&dev_attr_identifier.attr,
	&dev_attr_last_refusal.attr,
	NULL
};

static const struct attribute_group apmu_common_group = {
	.attrs = apmu_common_attrs,
};

/**
 * struct event_files - the events directory, while it is being filled
 * @dev: owns the memory
 * @next: the next free entry of its group
 * @err: -ENOMEM once an allocation has failed
 */
struct event_files {
	struct device *dev;
	struct attribute **next;
	int err;
};

static void apmu_add_file(struct event_files *files, const struct apmu_event_name *name,
			  const char *twin, const char *extension, const char *text)
{
	struct perf_pmu_events_attr *file = devm_kzalloc(files->dev, sizeof(*file), GFP_KERNEL);
	const char *path = devm_kasprintf(files->dev, GFP_KERNEL, "%s%s%s%s", name->stem,
					  name->suffix, twin, extension);

	if (!file || !path || !text) {
		files->err = -ENOMEM;
		return;
	}

	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = path;
	file->attr.attr.mode = 0444;
	file->attr.show = perf_event_sysfs_show;
	file->event_str = text;
	*files->next++ = &file->attr.attr;
}

static void apmu_add_event(struct event_files *files, u8 id, const struct apmu_event_name *name,
			   const char *twin, const char *terms)
{
	apmu_add_file(files, name, twin, "",
		      devm_kasprintf(files->dev, GFP_KERNEL, "named=1,event=0x%02x,check=0x%02x%s",
				     id, id ^ U8_MAX, terms));
	if (name->unit) {
		apmu_add_file(files, name, twin, ".unit", name->unit);
		apmu_add_file(files, name, twin, ".scale", "1");
	}
	if (name->is_max)
		apmu_add_file(files, name, twin, ".snapshot", "1");
}

/* perf can demand a source, but not either a source or a master. So each master gets names. */
static void apmu_add_masters_events(struct event_files *files, const struct apmu *apmu, u8 id,
				    const struct apmu_event_name *name)
{
	char twin[sizeof("_master255")], terms[sizeof(",master=255")];

	for (u8 master = 1; master <= apmu->nr_masters; master++) {
		if (!apmu_master_has_event(apmu, master, id))
			continue;

		snprintf(twin, sizeof(twin), "_master%u", master);
		snprintf(terms, sizeof(terms), ",master=%u", master);
		apmu_add_event(files, id, name, twin, terms);
	}
}

static int apmu_init_events(struct apmu_pmu *pmu)
{
	struct event_files files = { .dev = pmu->apmu->dev };
	struct apmu_event_name name;
	unsigned int nr = 0;

	for (int id = 0; id <= U8_MAX; id++)
		nr += apmu_event_name(pmu->apmu, id, &name);

	/* Each may be there for one CPU, as a total, and for each master. */
	nr *= 2 + pmu->apmu->nr_masters;
	files.next = devm_kcalloc(files.dev, nr * FILES_PER_EVENT + 1, sizeof(*files.next),
				  GFP_KERNEL);
	if (!files.next)
		return -ENOMEM;
	pmu->events = (struct attribute_group){ .name = "events", .attrs = files.next };

	for (int id = 0; id <= U8_MAX; id++) {
		if (!apmu_event_name(pmu->apmu, id, &name))
			continue;
		if (apmu_pmu_follows_tasks(pmu)) {
			apmu_add_event(&files, id, &name, "", "");
		} else {
			apmu_add_event(&files, id, &name, "", ",source=?");
			apmu_add_event(&files, id, &name, "_total", ",all=1");
			apmu_add_masters_events(&files, pmu->apmu, id, &name);
		}
	}

	return files.err;
}

int apmu_pmu_init_sysfs(struct apmu_pmu *pmu)
{
	pmu->groups[0] = &apmu_common_group;
	pmu->groups[1] = &apmu_format_group;
	pmu->groups[2] = &pmu->events;
	pmu->groups[3] = apmu_pmu_follows_tasks(pmu) ? &apmu_caps_group : &apmu_cpumask_group;
	pmu->pmu.attr_groups = pmu->groups;

	return apmu_init_events(pmu);
}
