// SPDX-License-Identifier: GPL-2.0-only
/* Ioctls whose arguments can grow. */
#include <linux/string.h>
#include <linux/uaccess.h>

#include "internal.h"
#include "refuse.h"

long apmu_ioctl(const struct apmu_ioctl_handler *handler, void *data, unsigned int cmd,
		unsigned long arg)
{
	struct apmu_ioctl call = { .user = (void __user *)arg, .user_size = _IOC_SIZE(cmd) };

	while (handler->cmd && (handler->cmd ^ cmd) & ~IOCSIZE_MASK)
		handler++;
	if (!handler->cmd)
		return -ENOTTY;

	call.size = _IOC_SIZE(handler->cmd);
	memset(&call.arg, 0, sizeof(call.arg));
	if (_IOC_DIR(cmd) & _IOC_WRITE) {
		int err = copy_struct_from_user(&call.arg, call.size, call.user, call.user_size);

		if (err)
			return err;
	}

	return handler->handle(data, &call);
}

int apmu_ioctl_reply(const struct apmu_ioctl *call, int result)
{
	size_t known = min(call->size, call->user_size);

	if (copy_to_user(call->user, &call->arg, known) ||
	    clear_user(call->user + known, call->user_size - known))
		return -EFAULT;
	return result;
}

void *apmu_ioctl_array(u64 address, u32 nr, u32 max, size_t size, const char *what, char *why)
{
	void *array;

	if (nr > max)
		return apmu_refuse(why, ERR_PTR(-E2BIG), "There are %u %s, and the limit is %u.",
				   nr, what, max);

	array = vmemdup_user(u64_to_user_ptr(address), nr * size);
	if (IS_ERR(array))
		return apmu_refuse(why, array, "The %s cannot be copied: %s.", what,
				   PTR_ERR(array) == -EFAULT ? "their address is bad" :
							       "the kernel is out of memory");
	return array;
}
