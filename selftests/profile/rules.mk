# SPDX-License-Identifier: GPL-2.0-only

PROGRAMS += $(O)/profile/subject-fixed $(O)/profile/subject-stripped
DATA := $(filter-out %.S,$(DATA)) $(O)/profile/subject.map

$(O)/profile/functions.o: profile/functions.S
	@mkdir -p $(@D)
	$(CC) -c -o $@ $<

$(O)/profile/subject: $(O)/profile/functions.o

$(O)/profile/subject.map: $(O)/profile/subject-fixed
	$(shell $(CC) -print-prog-name=nm) $< >$@

$(O)/profile/subject-stripped: STRIP_FLAG := -s
$(O)/profile/subject-fixed $(O)/profile/subject-stripped: $(O)/profile/subject.o \
		$(O)/profile/functions.o $(O)/support.a
	$(CC) $(LDFLAGS) -no-pie $(STRIP_FLAG) -o $@ $^ $(LDLIBS)
