# SPDX-License-Identifier: GPL-2.0-or-later
specific_ss.add(when: 'CONFIG_HE_SOC', if_true: files(
))
