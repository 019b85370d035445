# Shell sort, in the shell. The list is the variables a1 ... a$n.

# shuffle N SEED fills the list with 1 ... N in a random order.
shuffle() {
	n=$1 seed=$(($2 % 2147483646 + 1)) i=1
	while [ $i -le $n ]; do
		: $((seed = seed * 48271 % 2147483647)) $((j = seed % i + 1))
		: $((a$i = i)) $((a$i = a$j)) $((a$j = i)) $((i += 1))
	done
}

# shell_sort makes one pass of insertion sort for each gap in gaps.txt, and counts its comparisons.
shell_sort() {
	read -r gaps <gaps.txt
	comparisons=0
	for gap in $gaps; do
		i=$((gap + 1))
		while [ $i -le $n ]; do
			item=$((a$i)) j=$i
			while [ $((k = j - gap)) -ge 1 ]; do
				comparisons=$((comparisons + 1))
				[ $((a$k)) -gt $item ] || break
				: $((a$j = a$k)) $((j = k))
			done
			: $((a$j = item)) $((i += 1))
		done
	done
}
