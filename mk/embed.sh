#!/usr/bin/env bash
# Writes the C source of tl_embedded(), holding the files that the arguments name.
set -euo pipefail

printf '#include "common/base/embedded.h"\n\n'
number=0
for path; do
    echo "static const unsigned char file_$((number++))[] = {"
    od -An -v -tu1 "$path" | sed -E 's/ +([0-9]+)/\1,/g'
    echo "0};"
done

printf '\nGBytes *\ntl_embedded(const char *path G_GNUC_UNUSED)\n{\n'
number=0
for path; do
    echo "    if (g_str_equal(path, \"$path\"))"
    echo "        return g_bytes_new_static(file_$number, sizeof file_$number - 1);"
    number=$((number + 1))
done
printf '    return NULL;\n}\n'
