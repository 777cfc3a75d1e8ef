# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
"""Add the checks of <apmu/sandbox.h> to GCC's assembly.

This follows the code as the driver's verifier does, adds a check wherever that
would refuse it, and then takes out each check that others have made needless.
Nothing trusts it: a mistake here makes the verifier refuse the policy.
"""

from __future__ import annotations

import collections
import re
from collections.abc import Callable, Generator, Iterator

RESERVED = ("s7", "s8", "s9", "s10", "s11")
CHECK_LABEL, FAULT_LABEL = "apmu.check.", "apmu.fault."

LOADS = {"lb", "lbu", "lh", "lhu", "lw"}
STORES = {"sb", "sh", "sw"}
OPPOSITES = {"beq": "bne", "blt": "bge", "bgt": "ble", "bltu": "bgeu", "bgtu": "bleu",
             "beqz": "bnez", "bltz": "bgez", "bgtz": "blez"}
OPPOSITES |= {opposite: branch for branch, opposite in OPPOSITES.items()}
BRANCHES = set(OPPOSITES)
CHANGED_BY_EMIT = {"ra"} | {f"t{n}" for n in range(7)} | {f"a{n}" for n in range(8)}

# No less than the verifier counts, even if the assembler makes two instructions of one.
CYCLES = {"branch": 16, "jump": 8, "call": 8, "return": 8, "emit": 150, "divide": 40, "wide": 10}
PLAIN_CYCLES, CHECK_CYCLES = 5, 24
# The compiler may add up to a frame's size to a pointer that has been checked.
LARGEST_FRAME = 512
OWN_COUNTER = "counter"

# By register: how far it is above a checked address, or OWN_COUNTER.
Facts = dict[str, int | str]
# An instruction, and where the calls that led to it return.
Place = tuple["Insn", tuple["Insn | None", ...]]
# Yields the label of a check, and returns that of its new fault.
NewFault = Callable[[int], Generator[str, None, str]]


class Refusal(Exception):
    """The policy cannot be sandboxed."""


class Insn:
    """One instruction, and what is to be done to it."""

    def __init__(self, text: str, function: str) -> None:
        self.text, self.function = text, function
        self.next: Insn | None = None
        self.target: Insn | None = None
        self.slot: int | None = None
        self.label = self.rd = self.base = ""
        self.offset = self.fault = 0
        self.op, *rest = text.split(None, 1)
        self.args = [arg.strip() for arg in rest[0].split(",")] if rest else []
        self.kind = self.classify(self.op, self.args)

    def classify(self, op: str, args: list[str]) -> str:
        memory = re.fullmatch(r"(-?\w*)\((\w+)\)", args[-1]) if args else None
        if memory:
            self.offset, self.base = int(memory[1] or "0", 0), memory[2]
        if op == ".insn":
            return self.classify_raw(args)
        if op in ("unimp", "ebreak"):
            return "fault"
        if op in BRANCHES or op in ("j", "tail", "call", "jal"):
            self.label = args[-1].removesuffix("@plt")
            return "branch" if op in BRANCHES else "jump" if op in ("j", "tail") else "call"
        if op in ("ret", "jr", "jalr"):
            return "emit" if self.base == "gp" else "return" if args in ([], ["ra"]) else "stop"
        if op in STORES:
            return "store"
        self.rd = args[0] if args else ""
        if op in LOADS:
            return "load"
        if op == "mv" or (op == "addi" and re.fullmatch(r"-?\d+", args[2])):
            self.base, self.offset = args[1], int(args[2]) if op == "addi" else 0
            return "add"
        return "divide" if op[:3] in ("div", "rem") else "wide" if op == "li" else "other"

    def classify_raw(self, args: list[str]) -> str:
        if args[0] == "2":
            self.fault = int(args[1], 0) // 4
            return "fault"
        if args[0].startswith("s "):
            return "counter"
        self.rd = args[3] if len(args) > 3 else ""
        return "other"


class Unit:
    """One assembly file. Its lines are text, or an Insn."""

    def __init__(self, assembly: str) -> None:
        self.lines: list[str | Insn] = []
        self.labels: dict[str, Insn] = {}
        self.hooks: list[str] = []
        self.waiting: list[str] = []
        self.last: Insn | None = None
        self.section = self.function = ""
        for line in assembly.split("\n"):
            self.parse(line)

    def parse(self, line: str) -> None:
        words = line.split()
        if words[:1] in ([".section"], [".text"]):
            self.section, self.last = words[-1] if len(words) == 1 else words[1], None
        if self.section.startswith(".apmu.header") and words[:1] == [".word"]:
            self.hooks.append(words[1])

        text = line.split("#")[0].strip()
        if not self.section.startswith(".text") or not text:
            self.lines.append(line)
        elif label := re.match(r"([\w.$]+):(.*)", text):
            if not label[1].startswith(".L") and not label[1].isdigit():
                self.function = label[1]
            self.waiting.append(label[1])
            self.lines.append(label[1] + ":")
            self.parse(label[2])
        elif text.startswith(".") and not text.startswith(".insn"):
            self.lines.append(line)
        elif ";" in text:
            for part in text.split(";"):
                self.parse(part)
        else:
            self.add(Insn(text, self.function))

    def add(self, insn: Insn) -> None:
        self.labels.update((label, insn) for label in self.waiting)
        if self.last:
            self.last.next = insn
        self.waiting, self.last = [], insn
        self.lines.append(insn)

    def insns(self) -> list[Insn]:
        return [line for line in self.lines if isinstance(line, Insn)]


def successors(insn: Insn) -> list[Insn]:
    """Within one call: a jump to another function is part of it."""
    onward = [] if insn.kind in ("jump", "return", "fault", "stop") else [insn.next]
    sideways = [insn.target] if insn.kind in ("jump", "branch") else []
    return [other for other in onward + sideways if other]


class Program:
    """A policy's assembly files, and the checks that their instructions need."""

    def __init__(self, assemblies: list[str], macros: dict[str, str]) -> None:
        self.macros = macros
        self.units = [Unit(assembly) for assembly in assemblies]
        self.insns = [insn for unit in self.units for insn in unit.insns()]
        self.hooks = [self.units[0].labels[name] for name in self.units[0].hooks
                      if name in self.units[0].labels]
        self.checked: set[Insn] = set()
        self.timed: set[Insn] = set()
        self.heights: dict[Insn, int] = {}
        self.nr_faults = 0
        for unit in self.units:
            self.link(unit)
        self.skipped = self.find_skipped_faults()

    def constant(self, name: str) -> int:
        return int(self.macros["APMU_" + name])

    def link(self, unit: Unit) -> None:
        for insn in unit.insns():
            if insn.label:
                insn.target = unit.labels.get(insn.label) or self.units[-1].labels.get(insn.label)
                if not insn.target:
                    raise Refusal(f"'{insn.function}' jumps to '{insn.label}', "
                                  "which the sandbox cannot follow")

    def time_loops(self, entry: Insn) -> list[Insn]:
        """Give each loop a time check. Return the instructions that a call of entry runs."""
        latches = collections.defaultdict(list)
        seen, path = {entry: True}, [(entry, iter(successors(entry)))]
        while path:
            insn, others = path[-1]
            other = next(others, None)
            if not other:
                seen[path.pop()[0]] = False
            elif other not in seen:
                seen[other] = True
                path.append((other, iter(successors(other))))
            elif seen[other]:
                latches[other].append(insn)
        self.timed.update(ends[0] if len(ends) == 1 else head for head, ends in latches.items())
        return list(seen)

    def visit_function(self, entry: Insn, callers: tuple[Insn, ...] = ()) -> int:
        """Return how many slots a call of entry needs, and give its functions theirs."""
        if entry in callers:
            raise Refusal(f"'{entry.function}' is recursive, which a policy cannot be; use a loop")
        if entry not in self.heights:
            body = self.time_loops(entry)
            height = max((self.visit_function(insn.target, (*callers, entry))
                          for insn in body if insn.kind == "call" and insn.target), default=0)
            saves = [insn for insn in body if insn.args[:1] == ["ra"] and insn.base == "sp" and
                     insn.op in ("sw", "lw")]
            self.move_to_slot(saves, height)
            self.heights[entry] = max((insn.slot + 1 for insn in saves if insn.slot is not None),
                                      default=height)
        if self.heights[entry] > self.constant("SANDBOX_SLOTS"):
            raise Refusal(f"calls from '{entry.function}' nest more than "
                          f"{self.constant('SANDBOX_SLOTS')} deep")
        return self.heights[entry]

    @staticmethod
    def move_to_slot(saves: list[Insn], slot: int) -> None:
        """The return address is at the top of its frame. Below, ra is spilled like any other."""
        for insn in saves:
            top = max(other.offset for other in saves if other.function == insn.function)
            if insn.offset == top and insn.slot is None:
                insn.slot = slot

    def in_reach(self, offset: int | None) -> bool:
        return offset is not None and 0 <= offset <= self.constant("SANDBOX_GUARD") - 4

    def execute(self, insn: Insn, facts: Facts) -> bool:
        """Bring facts past insn. Return False if it lacks a check."""
        fact = facts.get(insn.base)
        total = fact + insn.offset if isinstance(fact, int) else None
        if insn.kind == "add" and insn.rd == "sp" and total is not None and total < LARGEST_FRAME:
            raise Refusal(f"'{insn.function}' and its callers need more than "
                          f"{self.constant('SANDBOX_STACK') - LARGEST_FRAME} bytes of stack")

        if insn.kind == "counter":
            if insn in self.checked:
                facts[insn.base] = OWN_COUNTER
            return facts.get(insn.base) == OWN_COUNTER
        if insn.kind in ("load", "store") and insn.slot is None:
            if insn not in self.checked and not self.in_reach(total):
                return False
            if insn in self.checked and self.in_reach(insn.offset):
                facts[insn.base] = 0

        for register in CHANGED_BY_EMIT if insn.kind in ("emit", "call") else ():
            if insn.kind == "emit" or register == "ra":
                facts.pop(register, None)
        facts.pop(insn.rd, None)
        if insn.kind == "add" and total is not None and abs(total) <= 4096:
            facts[insn.rd] = total
        elif insn.kind == "add" and fact == OWN_COUNTER and not insn.offset:
            facts[insn.rd] = OWN_COUNTER
        return True

    def find_gap(self) -> tuple[Insn, set[Insn]] | None:
        """Return the first instruction that lacks a check, and the set to add it to."""
        start: Facts = {"a0": 0, "tp": 0, "sp": self.constant("SANDBOX_STACK")}
        known: dict[Place, tuple[Facts, int]] = {(hook, ()): (start, 0) for hook in self.hooks}
        queue = collections.deque(known)
        while queue:
            insn, stack = place = queue.popleft()
            facts, cycles = dict(known[place][0]), known[place][1]
            cycles = CHECK_CYCLES if insn in self.timed else cycles
            cycles += CYCLES.get(insn.kind, PLAIN_CYCLES) + CHECK_CYCLES * (insn in self.checked)
            if cycles > self.constant("SANDBOX_UNTIMED") - 2 * CHECK_CYCLES:
                return insn, self.timed
            if not self.execute(insn, facts):
                return insn, self.checked

            places: list[Place]
            if insn.kind == "call" and insn.target:
                places = [(insn.target, (*stack, insn.next))]
            elif insn.kind == "return":
                places = [(back, stack[:-1]) for back in stack[-1:] if back]
            else:
                places = [(other, stack) for other in successors(insn)]
            for place in places:
                old = known.get(place, (facts, -1))
                new = (dict(old[0].items() & facts.items()), max(old[1], cycles))
                if new != old and place[0].kind != "fault":
                    known[place] = new
                    queue.append(place)
        return None

    def place_checks(self) -> None:
        for hook in self.hooks:
            self.visit_function(hook)
        while gap := self.find_gap():
            gap[1].add(gap[0])
        for checks in self.checked, self.timed:
            for insn in [insn for insn in reversed(self.insns) if insn in checks]:
                checks.remove(insn)
                if self.find_gap():
                    checks.add(insn)

    def fault_of(self, insn: Insn) -> int:
        return self.constant("FAULT_INDEX") if insn.op == "ebreak" else insn.fault

    def find_skipped_faults(self) -> set[Insn]:
        """Return the faults that only lie in the way of a branch, which is dear when taken."""
        entered = {*self.hooks, *(insn.target for insn in self.insns if insn.kind != "branch")}
        return {insn.next for insn in self.insns
                if insn.kind == "branch" and insn.next and insn.next.kind == "fault" and
                insn.target and insn.target is insn.next.next and insn.target.kind != "fault" and
                self.fault_of(insn.next) and insn.next not in entered}

    def rewrite_insn(self, insn: Insn, new_fault: NewFault) -> Iterator[str]:
        if insn in self.timed:
            yield from ("csrr s11, mcycle", "add s11, s11, s10")
            label = yield from new_fault(self.constant("FAULT_TIME"))
            yield f"bgez s11, {label}"

        if insn.slot is not None:
            yield f"{insn.op} ra, {-4 * (insn.slot + 1)}(s8)"
        elif insn in self.skipped:
            return
        elif insn.kind == "branch" and insn.next and insn.next in self.skipped:
            label = yield from new_fault(self.fault_of(insn.next))
            yield f"{OPPOSITES[insn.op]} {', '.join(insn.args[:-1])}, {label}"
        elif insn.kind == "fault":
            yield f".insn 2, {4 * self.fault_of(insn)}"
        elif (insn.kind == "branch" and insn.target and insn.target.kind == "fault" and
              self.fault_of(insn.target)):
            # The compiler merges such faults, which would lose their lines.
            label = yield from new_fault(self.fault_of(insn.target))
            yield f"{insn.op} {', '.join(insn.args[:-1])}, {label}"
        elif insn not in self.checked:
            yield insn.text
        elif insn.kind == "counter":
            label = yield from new_fault(self.constant("FAULT_COUNTER"))
            yield from (f"sll s11, s7, {insn.base}", f"bltz s11, {label}", insn.text)
        else:
            base, text = insn.base, insn.text
            if not self.in_reach(insn.offset):
                yield f"addi s11, {base}, {insn.offset}"
                base, text = "s11", f"{insn.op} {insn.args[0]}, 0(s11)"
            label = yield from new_fault(self.constant("FAULT_ADDRESS"))
            yield from (f"bltu {base}, s8, {label}", f"bgeu {base}, s9, {label}", text)

    def rewrite_unit(self, unit: Unit) -> Iterator[str]:
        """Each check gets a fault of its own, at the end of its function."""
        faults: list[str] = []
        location: list[str] = []

        def new_fault(reason: int) -> Generator[str, None, str]:
            self.nr_faults += 1
            label = f"{FAULT_LABEL}{self.nr_faults}"
            faults.extend([*location, f"{label}:", f".insn 2, {4 * reason}"])
            yield f"{CHECK_LABEL}{self.nr_faults}:"
            return label

        for line in unit.lines:
            if isinstance(line, Insn):
                yield from self.rewrite_insn(line, new_fault)
                continue
            words = line.split()
            if words[:1] == [".loc"]:
                location[:] = [" ".join(words[:3])]
            elif words[:1] in ([".cfi_endproc"], [".size"], [".section"]):
                yield from faults
                faults.clear()
            yield line


def rewrite(assemblies: list[str], macros: dict[str, str]) -> list[str]:
    """Return the assembly files with their checks. The policy's own comes first."""
    program = Program(assemblies, macros)
    program.place_checks()
    return ["\n".join(program.rewrite_unit(unit)) + "\n" for unit in program.units]
