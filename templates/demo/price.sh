# total COUNT PRICE prints what an order costs.
total() {
	amount=$(goods "$1" "$2")
	echo $((amount + $(shipping "$amount")))
}

# goods COUNT PRICE prints what the items cost.
goods() {
	echo $(($1 * $2))
}

# shipping AMOUNT prints the fee for goods of that amount.
shipping() {
	if [ "$1" -ge 100 ]; then
		echo 0
	else
		echo 5
	fi
}
