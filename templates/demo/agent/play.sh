# Plays one round: applies its patch, and prints the message above the patch's line of dashes.
set -e
patch=agent/round-$AUTOSURE_ROUND.patch
if [ ! -f "$patch" ]; then
	echo "AUTOSURE: blocked: this scripted agent knows only three rounds"
	exit
fi
git apply "$patch"
while read -r line && [ "$line" != --- ]; do
	echo "$line"
done <"$patch"
