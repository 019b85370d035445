package redact

// These tables say how surprising each character of a name is after those before it, in bits. They were counted over
// the distinct words and identifiers of Go's standard library, without its tests. Marks are made cheaper than counted,
// as are prefixes of one character, because paths and other languages use them more than Go does.

// The classes of character, as indexes of classBits.
const (
	lowerClass = iota
	upperClass
	digitClass
	markClass
)

// classBits[a][b][c] is the cost of a character of class c after ones of the classes a and b.
var classBits = [4][4][4]float64{
	lowerClass: {{0.2, 3, 5.9, 4}, {0.2, 3.4, 7.4, 4}, {2.4, 3, 0.6, 4}, {1, 1.5, 3, 3}},
	upperClass: {{0.1, 4.7, 8.1, 4}, {5.2, 0.3, 5, 2.9}, {5.4, 3.2, 0.4, 3.4}, {1, 1.5, 3, 3}},
	digitClass: {{1, 2.5, 1.7, 4}, {0.8, 1.6, 3.3, 4}, {2.9, 2, 1.1, 2.8}, {1, 1.5, 3, 3}},
	markClass:  {{0.1, 6, 5.5, 4}, {4.6, 0.1, 5.6, 4}, {6, 5.5, 0.2, 3.2}, {1, 1.5, 3, 3}},
}

// letterBits[a][b] is the cost, as a digit, of the letter b after the letter a in one word.
var letterBits = [26]string{
	"75447759596343959343667669", // a
	"36474789359378459447399949", // b
	"37673763593467368553569979", // c
	"47642677389476478446577769", // d
	"47445669898453766234866469", // e
	"48654389299367369444498969", // f
	"57472764499564369445589999", // g
	"29762899397768389463597979", // h
	"66445459999442459543969795", // i
	"38662678696856368836387888", // j
	"47661757399665668746587979", // k
	"38652779297388379855588959", // l
	"25662999398658439856599989", // m
	"48433538496676479843569979", // n
	"56348569696443549354455899", // o
	"38573685595479349354568979", // p
	"77657987688677765456097889", // q
	"38562669396656369444568959", // r
	"58473864396578558742597949", // s
	"38672784399568459355598746", // t
	"55564569499442749433999797", // u
	"27761678499667548766877699", // v
	"27663885399674469247898899", // w
	"44343487499768639772878679", // x
	"67686989699744729814898999", // y
	"57771997299887589879898865", // z
}

// The costs of a character that the one before says nothing about.
const (
	anyLetterBits = 4.5
	anyDigitBits  = 3.3
	anyMarkBits   = 1
)

func classOf(c byte) int {
	switch {
	case 'a' <= c && c <= 'z':
		return lowerClass
	case 'A' <= c && c <= 'Z':
		return upperClass
	case isDigit(c):
		return digitClass
	}
	return markClass
}

// nameBits gives the cost of s[i], which is not the first character, in something that a person named.
func nameBits(s string, i int) float64 {
	earlier, before, c := byte('_'), s[i-1], s[i]
	if i > 1 {
		earlier = s[i-2]
	}
	from, to := classOf(before), classOf(c)
	bits := classBits[classOf(earlier)][from][to]
	switch {
	case c-before <= 1 && c-before == before-earlier: // padding, or an alphabet written out
		return 2
	case to == markClass:
		return bits + anyMarkBits
	case to == digitClass:
		return bits + anyDigitBits
	case from == upperClass || from == lowerClass && to == lowerClass:
		return bits + float64(letterBits[before|0x20-'a'][c|0x20-'a']-'0')
	}
	return bits + anyLetterBits
}
