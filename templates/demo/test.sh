# Runs the tests in tests/, and fails if any does.
. ./price.sh

# expect NAME WANT GOT
expect() {
	[ "$2" = "$3" ] && return
	echo "FAIL: $1: got $3, want $2"
	failed=1
}

failed=0
for file in tests/*.sh; do
	. "./$file"
done
exit $failed
