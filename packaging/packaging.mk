# SPDX-License-Identifier: GPL-2.0-only
# make install      under $(DESTDIR)$(PREFIX)
# make deb          build/shmwatch_VERSION.deb
# make rpm          under build/rpm/RPMS; RPM_ARGS=--nodeps builds it where rpm has no packages
# make static       build/static/shmwatch, one file to copy to nodes

SHARE := $(PREFIX)/share
# Source, mode and place of all that is installed.
INSTALLED = $(BUILD)/shmwatch:755:$(BINDIR)/shmwatch \
	packaging/shmwatch.1:644:$(SHARE)/man/man1/shmwatch.1 \
	packaging/shmwatch.bash:644:$(SHARE)/bash-completion/completions/shmwatch \
	packaging/shmwatch.service:644:$(PREFIX)/lib/systemd/system/shmwatch.service \
	packaging/epilog.sh:755:$(SHARE)/shmwatch/epilog.sh \
	packaging/alerts.yml:644:$(SHARE)/shmwatch/alerts.yml
part = $(word $(2),$(subst :, ,$(1)))
place = "$(DESTDIR)$(call part,$(1),3)"

.PHONY: install uninstall deb rpm static

install: $(BUILD)/shmwatch
	$(Q)$(foreach f,$(INSTALLED),install -D -m $(call part,$f,2) $(call part,$f,1) $(call place,$f) &&) true
	$(Q)sed -i 's|@BINDIR@|$(BINDIR)|' $(foreach f,$(filter %.service %.sh,$(INSTALLED)),$(call place,$f))

uninstall:
	$(Q)rm -f $(foreach f,$(INSTALLED),$(call place,$f))

deb: $(BUILD)/shmwatch
	$(Q)rm -rf $(BUILD)/deb
	$(Q)$(MAKE) --no-print-directory install DESTDIR=$(abspath $(BUILD))/deb PREFIX=/usr BINDIR=/usr/bin
	$(Q)packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)/shmwatch_$(VERSION).deb

rpm:
	$(Q)mkdir -p $(BUILD)/rpm/SOURCES
	$(Q)git archive --prefix=shmwatch-$(VERSION)/ -o $(BUILD)/rpm/SOURCES/shmwatch-$(VERSION).tar.gz HEAD
	$(Q)env -u MAKEFLAGS rpmbuild -bb $(RPM_ARGS) --define '_topdir $(abspath $(BUILD))/rpm' \
		--define 'shmwatch_version $(VERSION)' packaging/shmwatch.spec

static: $(BUILD)/static/shmwatch

# The linker warns that user and host names need glibc's modules at run time. Files need none.
$(BUILD)/static/shmwatch: $(USER_SOURCES:%.c=$(BUILD)/%.o)
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -static $^ $(LDLIBS) -llzma -lbz2 -o $@ 2>$@.log || { cat $@.log >&2; false; }
