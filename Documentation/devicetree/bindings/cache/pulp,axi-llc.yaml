# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
%YAML 1.2
---
$id: http://devicetree.org/schemas/cache/pulp,axi-llc.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: Last-level cache of he-soc

maintainers:
  - linux-perf-users@vger.kernel.org

description:
  A write-back cache of up to 16 ways in front of DRAM. A mask for each bus
  master says which ways that master may fill.

select:
  properties:
    compatible:
      contains:
        const: pulp,axi-llc
  required:
    - compatible

allOf:
  - $ref: /schemas/cache-controller.yaml#

properties:
  compatible:
    items:
      - const: pulp,axi-llc
      - const: cache

  reg:
    minItems: 1
    items:
      - description: The cache's own registers, which include the way masks
      - description:
          The start and the end of the addresses that it caches. These two
          words are among the SoC's control registers. Without this entry they
          are taken to be at 0x1a106018.

  reg-names:
    minItems: 1
    items:
      - const: config
      - const: range

required:
  - compatible
  - reg
  - cache-block-size
  - cache-level
  - cache-sets
  - cache-size
  - cache-unified

unevaluatedProperties: false

examples:
  - |
    cache-controller@10401000 {
        compatible = "pulp,axi-llc", "cache";
        reg = <0x10401000 0xc0>, <0x1a106018 0x8>;
        reg-names = "config", "range";
        cache-block-size = <64>;
        cache-level = <2>;
        cache-sets = <1024>;
        cache-size = <0x100000>;
        cache-unified;
    };
