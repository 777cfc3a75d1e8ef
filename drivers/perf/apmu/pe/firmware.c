// SPDX-License-Identifier: GPL-2.0-only
/* Reading the runtime's firmware file. */
#include <linux/firmware.h>
#include <linux/module.h>

#include "internal.h"
#include "refuse.h"

MODULE_FIRMWARE(APMU_PE_FIRMWARE);

int apmu_request_firmware(struct apmu *apmu, const struct firmware **file, const char *name,
			  char *why)
{
	int err = request_firmware_direct(file, name, apmu->dev);

	if (err)
		return apmu_refuse(why, err,
				   "The firmware file %s cannot be read: is it installed?",
				   name);
	return 0;
}

static int apmu_pe_keep_runtime(struct apmu_pe *pe, const struct firmware *file, char *why)
{
	static const u32 header[] = { APMU_RT_MAGIC, APMU_RT_VERSION };
	size_t size = file->size - sizeof(header);

	if (file->size <= sizeof(header) + APMU_RT_DSPM_WORD * sizeof(u32) || size % sizeof(u32) ||
	    size >= resource_size(pe->apmu->ispm_res) - sizeof(u32) ||
	    memcmp(file->data, header, sizeof(header)))
		return apmu_refuse(why, -ELIBBAD,
				   "The firmware file %s is damaged, or from another release than the driver.",
				   APMU_PE_FIRMWARE);

	memcpy(pe->runtime, file->data + sizeof(header), size);
	/* The DSPM is aligned to 4 KiB, so its address is the lui's immediate as it stands. */
	pe->runtime[APMU_RT_DSPM_WORD] |= apmu_pe_address(pe, 0);
	pe->runtime_size = size;
	return 0;
}

int apmu_pe_fetch_runtime(struct apmu_pe *pe, char *why)
{
	const struct firmware *file;
	int err;

	if (pe->runtime_size)
		return 0;

	err = apmu_request_firmware(pe->apmu, &file, APMU_PE_FIRMWARE, why);
	if (err)
		return err;

	err = apmu_pe_keep_runtime(pe, file, why);
	release_firmware(file);
	return err;
}
