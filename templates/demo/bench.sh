# Counts the comparisons for one list of 200. Each run shuffles anew, so the count is noisy.
. ./sort.sh

shuffle 200 $(($$ * $$ * 7919))
shell_sort
echo "METRIC comparisons=$comparisons"
