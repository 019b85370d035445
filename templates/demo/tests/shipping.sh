expect "a small order pays for shipping" 25 "$(total 2 10)"
expect "a large order ships free" 120 "$(total 2 60)"
