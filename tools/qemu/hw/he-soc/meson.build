# SPDX-License-Identifier: GPL-2.0-or-later
specific_ss.add(when: 'CONFIG_HE_SOC', if_true: files(
  'accelerator.c',
  'boot.c',
  'bucket.c',
  'clint.c',
  'crossing.c',
  'evu.c',
  'hart.c',
  'hart-decode.c',
  'hart-helpers.c',
  'hart-translate.c',
  'hart-walk.c',
  'he-soc.c',
  'interconnect.c',
  'l1.c',
  'llc.c',
  'lockstep.c',
  'plic.c',
  'ports.c',
  'tlb.c',
  'typist.c',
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
