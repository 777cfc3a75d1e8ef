# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)

include ../common.mk

SONAME := libapmu.so.1
SHARED := $(SONAME).$(VERSION)
OBJECTS := $(patsubst %.c,$(O)/%.o,$(sort $(wildcard *.c)))

override CFLAGS += -fPIC
override CPPFLAGS += -DVERSION='"$(VERSION)"' -DFIRMWAREDIR='"$(FIRMWAREDIR)"'

all: $(O)/libapmu.a $(O)/$(SHARED)

$(O)/libapmu.a: $(OBJECTS)
	$(RM) $@
	$(AR) rcsD $@ $^

$(O)/$(SHARED): $(OBJECTS) libapmu.map
	$(CC) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script=libapmu.map \
		-Wl,--no-undefined,--no-undefined-version -o $@ $(OBJECTS)

install: all
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(LIBDIR) $(O)/libapmu.a $(O)/$(SHARED)
	ln -sf $(SHARED) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libapmu.so
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) $(TOP)/include/libapmu.h
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(MANDIR)/man3 libapmu.3
	sed 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		libapmu.pc.in >$(O)/libapmu.pc
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(LIBDIR)/pkgconfig $(O)/libapmu.pc
