# Installing, the source tarball and the packages. See docs/install.md.

PREFIX ?= $(or $(prefix),/usr/local)
bindir ?= $(PREFIX)/bin
libexecdir ?= $(PREFIX)/libexec
includedir ?= $(PREFIX)/include
datadir ?= $(PREFIX)/share
mandir ?= $(datadir)/man

# The macro that both programs print is the only place where the version is written.
VERSION = $(shell sed -n 's/^.define VERSION "\(.*\)"$$/\1/p' tools/gdrcheck/options.h)
TARBALL = $(BUILD)/gdrcheck-$(VERSION).tar.gz

.PHONY: install uninstall dist deb rpm

quoted = '$(subst ','\'',$1)'
INSTALL_SETTINGS = $(foreach name,BUILD VERSION DESTDIR bindir libexecdir includedir datadir mandir, \
	$(name)=$(call quoted,$($(name))))

install: all
	@$(INSTALL_SETTINGS) ci/packaging/install $(if $(SIM_MISSING)$(WITHOUT_SIM),without-sim,with-sim)
	@$(if $(SIM_MISSING),echo 'gdrcheck-sim is left out: it needs $(SIM_MISSING).' >&2)

uninstall:
	@$(INSTALL_SETTINGS) ci/packaging/install remove

dist:
	@ci/packaging/dist $(VERSION) $(BUILD)

# Both are built from the tarball, so a package holds nothing that a release does not.
deb: dist
	rm -rf $(BUILD)/deb && mkdir $(BUILD)/deb && tar -xzf $(TARBALL) -C $(BUILD)/deb
	cd $(BUILD)/deb/gdrcheck-$(VERSION) && $(OWN_MAKE) dpkg-buildpackage --no-sign $(DEB_ARGS)

rpm: dist
	rm -rf $(BUILD)/rpm
	$(OWN_MAKE) rpmbuild --define '_topdir $(abspath $(BUILD))/rpm' $(RPM_ARGS) -ta $(TARBALL)

# What this make was told is not meant for the one that builds a package.
OWN_MAKE = env $(addprefix -u ,MAKEFLAGS MAKELEVEL MFLAGS BUILD DESTDIR PREFIX prefix EXTRA_SUITES)
