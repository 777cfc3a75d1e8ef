# SPDX-License-Identifier: GPL-2.0-or-later

# Each test is built from NAME.c and the sources listed for it.
he_soc_qtests = {
  'interrupts-test': [],
  'apmu-counter-test': ['apmu-fixture.c'],
  'apmu-pe-test': ['apmu-fixture.c'],
  'apmu-pe-random-test': ['apmu-fixture.c'],
}

he_soc_targets = [emulators['qemu-system-riscv64']]
foreach name, sources : he_soc_qtests
  he_soc_targets += executable(name, [name + '.c'] + sources,
                               dependencies: [qemuutil, qos])
endforeach
alias_target('he-soc', he_soc_targets)
