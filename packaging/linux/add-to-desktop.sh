#!/bin/sh
# Adds this bundle, where it lies, to your application menu, and lets it open .gdstudio files.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
install -D -m 644 "$here/gdstudio.svg" "$data/icons/hicolor/scalable/apps/gdstudio.svg"
install -D -m 644 "$here/gdstudio.xml" "$data/mime/packages/gdstudio.xml"
mkdir -p "$data/applications"
# The quoting that the desktop entry specification asks for in Exec.
program=$(printf '%s' "$here/gdstudio" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
{
    grep -v '^Exec=' "$here/gdstudio.desktop"
    printf 'Exec="%s" %%f\n' "$program"
} > "$data/applications/gdstudio.desktop"
update-mime-database "$data/mime" 2>/dev/null || true
update-desktop-database "$data/applications" 2>/dev/null || true
echo "Added to $data/applications. Run this again if you move the folder."
