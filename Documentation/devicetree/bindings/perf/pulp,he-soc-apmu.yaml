# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
%YAML 1.2
---
$id: http://devicetree.org/schemas/perf/pulp,he-soc-apmu.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: Advanced Performance Monitoring Unit (APMU) of he-soc

maintainers:
  - linux-perf-users@vger.kernel.org

description: |
  The APMU has 32 counters, a timer and a small RISC-V processor. Event units
  around the SoC send it packets, each unit on a port of its own, and each
  counter filters those packets by port, event and source.

  Each event unit has a child node. The sizes of the processor's scratchpads
  differ between builds, and can be found out by reading.

properties:
  compatible:
    const: pulp,he-soc-apmu

  reg:
    minItems: 1
    items:
      - description: Registers, 0x22000 bytes at 0x5000 into a megabyte
      - description: Instruction scratchpad; deprecated and ignored
      - description: Data scratchpad; deprecated and ignored

  reg-names:
    minItems: 1
    items:
      - const: regs
      - const: ispm
      - const: dspm

  clocks:
    maxItems: 1

  interrupts:
    description:
      One level-triggered interrupt for each counter, in order. Without them
      the counters can only be polled.
    minItems: 32
    maxItems: 32

  pulp,llc:
    $ref: /schemas/types.yaml#/definitions/phandle
    description: The last-level cache in front of the memory SPU.

  ranges: true

  '#address-cells':
    enum: [1, 2]

  '#size-cells':
    enum: [1, 2]

patternProperties:
  '^evu@[0-9a-f]+$':
    type: object
    description: The event unit inside a CVA6 core.
    additionalProperties: false

    properties:
      compatible:
        const: pulp,cva6-evu

      reg:
        maxItems: 1

      cpus:
        maxItems: 1

      pulp,port:
        $ref: '#/$defs/port'

      pulp,event-mask:
        $ref: /schemas/types.yaml#/definitions/uint32
        description: Bit n is set if the core can produce the event with code n.
        minimum: 0x2
        maximum: 0xfffffe

    required:
      - compatible
      - reg
      - cpus
      - pulp,port
      - pulp,event-mask

  '^spu-[a-z0-9]+$':
    type: object
    description: A unit that snoops a bus. It has no registers.
    additionalProperties: false

    properties:
      compatible:
        oneOf:
          - const: pulp,core-spu
            description: Between a core and the last-level cache. Every CPU has one.
          - const: pulp,memory-spu
            description: Between the last-level cache and DRAM. There is exactly one.

      cpus:
        description:
          The CPU of a core SPU. For the memory SPU, every CPU, in the order of
          the Source IDs that it gives them, from 0.
        minItems: 1
        maxItems: 16

      pulp,port:
        $ref: '#/$defs/port'

    required:
      - compatible
      - cpus
      - pulp,port

  '^unit-[a-z0-9]+$':
    type: object
    description: Any other sender of packets that needs no setting up.
    additionalProperties: false

    properties:
      compatible:
        const: pulp,event-unit

      pulp,port:
        $ref: '#/$defs/port'

    required:
      - compatible
      - pulp,port

  '^master-[a-z0-9]+$':
    type: object
    description:
      A bus master other than a CPU. Chips on which it shares the Source ID of
      a CPU ignore the node.
    additionalProperties: false

    properties:
      compatible:
        const: pulp,bus-master

      label:
        description: Its name, as users see it.

      pulp,source:
        $ref: /schemas/types.yaml#/definitions/uint32
        description: The Source ID that the memory SPU gives it.
        maximum: 31

      pulp,port:
        $ref: '#/$defs/port'
        description: Of its own SPU in front of the last-level cache, if it has one.

    required:
      - compatible
      - label
      - pulp,source

$defs:
  port:
    $ref: /schemas/types.yaml#/definitions/uint32
    description: The APMU port that the unit is wired to.
    minimum: 1
    maximum: 31

required:
  - compatible
  - reg
  - reg-names
  - clocks

additionalProperties: false

examples:
  - |
    pmu@10405000 {
        compatible = "pulp,he-soc-apmu";
        reg = <0x10405000 0x22000>;
        reg-names = "regs";
        ranges;
        #address-cells = <1>;
        #size-cells = <1>;
        clocks = <&soc_clk>;
        interrupts = <156>, <157>, <158>, <159>, <160>, <161>, <162>, <163>,
                     <164>, <165>, <166>, <167>, <168>, <169>, <170>, <171>,
                     <172>, <173>, <174>, <175>, <176>, <177>, <178>, <179>,
                     <180>, <181>, <182>, <183>, <184>, <185>, <186>, <187>;
        pulp,llc = <&llc>;

        evu@10606000 {
            compatible = "pulp,cva6-evu";
            reg = <0x10606000 0x30>;
            cpus = <&cpu0>;
            pulp,port = <1>;
            pulp,event-mask = <0xfbfffe>;
        };

        spu-core0 {
            compatible = "pulp,core-spu";
            cpus = <&cpu0>;
            pulp,port = <5>;
        };

        spu-memory {
            compatible = "pulp,memory-spu";
            cpus = <&cpu0>;
            pulp,port = <9>;
        };
    };
