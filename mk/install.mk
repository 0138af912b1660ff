# Installing, and the Debian package.

PREFIX ?= /usr/local

.PHONY: install uninstall deb

# $(call copy_tree,from,to) gives the usual modes, whatever the umask of the checkout was.
copy_tree = rm -rf "$2" && install -d "$2" && cp -R $1 "$2" && chmod -R u=rwX,go=rX "$2"

# $(call install_files,root,prefix)
define install_files
install -D -s build/tagloom "$1$2/bin/tagloom"
install -d "$1$2/share/man/man1" "$1$2/share/bash-completion/completions" "$1$2/lib/systemd/system"
env -u TAGLOOM_CONFIG build/tagloom generate man > "$1$2/share/man/man1/tagloom.1"
env -u TAGLOOM_CONFIG build/tagloom generate completion > "$1$2/share/bash-completion/completions/tagloom"
for unit in $(UNIT_FILES); do sed 's|/usr/bin/|$2/bin/|' deploy/systemd/$$unit > "$1$2/lib/systemd/system/$$unit"; done
cd "$1$2" && chmod 644 $(GENERATED_FILES)
$(call copy_tree,examples schemas deploy/monitoring deploy/systemd/environment,$1$2/share/tagloom)
$(call copy_tree,LICENSE CHANGELOG.md docs/*,$1$2/share/doc/tagloom)
endef

UNIT_FILES := $(notdir $(wildcard deploy/systemd/*.service))
GENERATED_FILES := share/man/man1/tagloom.1 share/bash-completion/completions/tagloom \
    $(UNIT_FILES:%=lib/systemd/system/%)

install: build/tagloom
	$(call install_files,$(DESTDIR),$(PREFIX))

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/tagloom $(GENERATED_FILES) share/tagloom share/doc/tagloom

DEB_FOLDER ?= build

deb: build/tagloom | setup-deb
	rm -rf "$(DEB_FOLDER)/deb"
	$(call install_files,$(DEB_FOLDER)/deb/debian/tagloom,/usr)
	deploy/debian/pack.sh "$(DEB_FOLDER)/deb" "$(DEB_FOLDER)"
