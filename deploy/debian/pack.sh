#!/usr/bin/env bash
# pack.sh STAGE FOLDER: makes a package in FOLDER from the files installed under STAGE/debian/tagloom.
set -euo pipefail
umask 022

here=$(cd "$(dirname "$0")" && pwd)
folder=$(realpath "$2")
cd "$1"
root=debian/tagloom

gzip -9n $root/usr/share/man/man1/tagloom.1
mv $root/usr/share/doc/tagloom/{LICENSE,copyright}
install -D -m 600 $root/usr/share/tagloom/environment $root/etc/tagloom/environment
install -D -t $root/DEBIAN "$here/postinst" "$here/prerm"
echo /etc/tagloom/environment >$root/DEBIAN/conffiles
find $root -type d -exec chmod u=rwx,go=rx,g-s {} +

# dpkg-shlibdeps insists on a source package's control file, but needs nothing from it.
touch debian/control
libraries=$(dpkg-shlibdeps -O $root/usr/bin/tagloom)
version=$($root/usr/bin/tagloom --version)

cat >$root/DEBIAN/control <<END
Package: tagloom
Version: ${version#tagloom }
Architecture: $(dpkg --print-architecture)
Maintainer: The Tagloom project
Installed-Size: $(du -sk $root | cut -f1)
Depends: ${libraries#shlibs:Depends=}, ca-certificates, tzdata
Section: database
Priority: optional
Description: turns sensor readings into rows about assets
 Tagloom matches a pattern over an asset model, computes rows from readings in
 files or on Kafka, and writes them to PostgreSQL, topics or files. The one
 program is the command line, the coordinator and the worker.
END
dpkg-deb --root-owner-group --build $root "$folder"
