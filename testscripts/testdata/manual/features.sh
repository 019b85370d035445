# Changes that the scripted agent makes to the cart project.

# add NAME TEST writes the function on stdin, and a test that the expression TEST holds.
add() {
	file=$(echo "$1" | tr '[:upper:]' '[:lower:]')
	{ printf 'package cart\n\n' && cat; } >"$file.go"
	printf 'package cart\n\nimport "testing"\n\nfunc Test%s(t *testing.T) {\n\tif !(%s) {\n\t\tt.Fail()\n\t}\n}\n' \
		"$1" "$2" >"${file}_test.go"
}

add_discount() {
	echo 'func Discount(total, percent int) int { return total - total*percent/100 }' |
		add Discount 'Discount(500, 10) == 450'
}

add_tax() {
	echo 'func Tax(total int) int { return total / 5 }' | add Tax 'Tax(500) == 100'
}
