# SPDX-License-Identifier: GPL-2.0-or-later
CONFIG_HE_SOC=y
