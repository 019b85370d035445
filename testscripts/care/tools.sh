# Fills $WORK/bin with the only programs that a scenario may find, so that it never reaches
# an agent or a service manager of this machine. Stand-ins that are there already stay.
set -eu
mkdir -p "$WORK/bin"
for name in autosure git sh cat chmod cut env find grep head ln ls mkdir mv rm sed sleep touch tr wc; do
  [ -e "$WORK/bin/$name" ] || ln -s "$(command -v "$name")" "$WORK/bin/$name"
done
find "$WORK/bin" -type f -exec chmod +x {} +
