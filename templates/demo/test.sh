# Fails unless lists of several lengths come out sorted.
. ./sort.sh

for length in 2 17 60; do
	shuffle $length 7
	shell_sort
	place=1
	while [ $place -le $length ]; do
		if [ $((a$place)) -ne $place ]; then
			echo "FAIL: a list of $length is not sorted: place $place holds $((a$place))"
			exit 1
		fi
		place=$((place + 1))
	done
done
echo ok
