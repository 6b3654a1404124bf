# SPDX-License-Identifier: GPL-2.0-only
# make install      under $(DESTDIR)$(PREFIX)
# make deb          build/shmwatch_VERSION.deb
# make rpm          under build/rpm/RPMS; RPM_ARGS=--nodeps builds it where rpm has no packages
# make static       build/static/shmwatch, one file to copy to nodes
# sudo make portable  install what is missing, and make an RPM and a deb of that file in build/portable

SHARE := $(PREFIX)/share
# Source, mode and place of all that is installed.
PROGRAM ?= $(BUILD)/shmwatch
INSTALLED = $(PROGRAM):755:$(BINDIR)/shmwatch \
	packaging/shmwatch.1:644:$(SHARE)/man/man1/shmwatch.1 \
	packaging/shmwatch.bash:644:$(SHARE)/bash-completion/completions/shmwatch \
	packaging/shmwatch.service:644:$(PREFIX)/lib/systemd/system/shmwatch.service \
	packaging/shmwatch.default:644:$(SHARE)/shmwatch/shmwatch.default \
	packaging/epilog.sh:755:$(SHARE)/shmwatch/epilog.sh \
	packaging/alerts.yml:644:$(SHARE)/shmwatch/alerts.yml
part = $(word $(2),$(subst :, ,$(1)))
place = "$(DESTDIR)$(call part,$(1),3)"

.PHONY: install uninstall deb rpm static portable portable-packages

install: $(PROGRAM)
	$(Q)$(foreach f,$(INSTALLED),install -D -m $(call part,$f,2) $(call part,$f,1) $(call place,$f) &&) true
	$(Q)sed -i 's|@BINDIR@|$(BINDIR)|' $(foreach f,$(filter %.service %.sh,$(INSTALLED)),$(call place,$f))

uninstall:
	$(Q)rm -f $(foreach f,$(INSTALLED),$(call place,$f))

# A tree as the packages have it: $(call stage,DIRECTORY,PROGRAM)
stage = rm -rf $(1) && $(MAKE) --no-print-directory install DESTDIR=$(abspath $(1)) PREFIX=/usr BINDIR=/usr/bin \
	PROGRAM=$(2) && install -D -m 644 packaging/shmwatch.default $(1)/etc/default/shmwatch
RPMBUILD = env -u MAKEFLAGS rpmbuild -bb $(RPM_ARGS) --define '_topdir $(abspath $(BUILD))/rpm' \
	--define 'shmwatch_version $(VERSION)'

deb: $(BUILD)/shmwatch
	+$(Q)$(call stage,$(BUILD)/deb,$<)
	$(Q)packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)/shmwatch_$(VERSION).deb

rpm:
	$(Q)mkdir -p $(BUILD)/rpm/SOURCES
	$(Q)git archive --prefix=shmwatch-$(VERSION)/ -o $(BUILD)/rpm/SOURCES/shmwatch-$(VERSION).tar.gz HEAD
	$(Q)$(RPMBUILD) packaging/shmwatch.spec

static: $(BUILD)/static/shmwatch

# The linker warns that host names need glibc's modules at run time. The hosts file needs none.
$(BUILD)/static/shmwatch: $(USER_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/packaging/static.o
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -static -Wl,--wrap=dlopen $^ $(LDLIBS) -llzma -lbz2 -o $@ 2>$@.log || \
		{ cat $@.log >&2; false; }

# A second make, as for the demo.
portable:
	$(Q)scripts/install-packages.sh build portable
	$(Q)$(MAKE) --no-print-directory -j$$(nproc) portable-packages

portable-packages: $(BUILD)/static/shmwatch
	$(Q)rm -rf $(BUILD)/portable && mkdir $(BUILD)/portable
	+$(Q)$(call stage,$(BUILD)/static/tree,$<)
	$(Q)$(RPMBUILD) --quiet --define 'staged $(abspath $(BUILD))/static/tree' --define 'checkout $(CURDIR)' \
		--define '_rpmdir $(abspath $(BUILD))/portable' \
		--define '_rpmfilename %%{NAME}-%%{VERSION}.%%{ARCH}.rpm' packaging/shmwatch.spec
	$(Q)packaging/deb.sh $(BUILD)/static/tree $(VERSION) $(BUILD)/portable/shmwatch_$(VERSION).deb
	$(Q)ls $(BUILD)/portable/*
