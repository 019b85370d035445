//go:build ruleguard

// Package ruleguard holds the style rules that no stock linter has. gocritic loads it.
package ruleguard

import "github.com/quasilyte/go-ruleguard/dsl"

// A header may declare what its condition tests, or assign an error and test that. Anything else
// hides a lasting effect in what reads as a test.
func workInHeader(m dsl.Matcher) {
	m.Match(`if $init; $cond { $*_ }`,
		`if $init; $cond { $*_ } else { $*_ }`,
		`if $init; $cond { $*_ } else if $*_ { $*_ }`,
		`if $init; $cond { $*_ } else if $*_ { $*_ } else { $*_ }`,
		`if $init; $cond { $*_ } else if $*_ { $*_ } else if $*_ { $*_ }`).
		Where(!m["init"].Text.Matches(`^[\w, ]+ := `) &&
			!(m["init"].Text.Matches(`^(_, )*err = `) && m["cond"].Text.Matches(`\berr\b`))).
		Report(`this statement is no part of the test; move it above the if`)
	m.Match(`switch $init; $*_ { $*_ }`).
		Where(!m["init"].Text.Matches(`^[\w, ]+ := `)).
		Report(`this statement is no part of the test; move it above the switch`)
}
