# SPDX-License-Identifier: GPL-2.0-or-later
specific_ss.add(when: 'CONFIG_HE_SOC', if_true: files(
))

system_ss.add(when: 'CONFIG_HE_SOC', if_true: files(
  'apmu.c',
  'apmu-bus.c',
  'apmu-counters.c',
  'apmu-pe.c',
  'apmu-pe-bus.c',
  'apmu-pe-csr.c',
  'apmu-pe-decode.c',
  'apmu-qtest.c',
))
