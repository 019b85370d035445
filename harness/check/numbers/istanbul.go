package numbers

import (
	"path"
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	istanbulHeading = text.LazyRegexp(`^File +\| % Stmts \| % Branch \| % Funcs \| % Lines \|`)
	istanbulSummary = text.LazyRegexp(`^(Statements|Branches|Functions|Lines) +: (\S+)% \( \d+/\d+ \)`)
)

// istanbulColumns gives each column its names in the summary and in the table.
var istanbulColumns = [][2]string{
	{"Statements", "Stmts"}, {"Branches", "Branch"}, {"Functions", "Funcs"}, {"Lines", "Lines"},
}

// readIstanbul reads the coverage table and summary of Jest, Vitest, nyc and c8. It gives names such as
// "total lines" and "src/cart.js branches". A row's own name stands for its lines.
//
//fact:verbatim the names of a tool's numbers
func readIstanbul(lines []string) []reading {
	var found []reading
	inTable, folder := false, ""
	for i, line := range lines {
		if summary := istanbulSummary().FindStringSubmatch(line); summary != nil {
			for _, column := range istanbulColumns {
				if column[0] == summary[1] {
					found, lines[i] = append(found, istanbulReading("All files", column, summary[2])), ""
				}
			}
		}
		if istanbulHeading().MatchString(line) {
			inTable, lines[i] = true, ""
			continue
		}
		inTable = inTable && strings.Count(line, "|") >= 5
		if !inTable || strings.HasPrefix(line, "--") {
			continue
		}
		cells := strings.Split(line, "|")
		row := strings.TrimSpace(cells[0])
		if strings.HasPrefix(line, "  ") {
			row = path.Join(folder, row)
		} else {
			folder = row
		}
		for n, column := range istanbulColumns {
			found = append(found, istanbulReading(row, column, strings.TrimSpace(cells[n+1])))
		}
		lines[i] = ""
	}
	return found
}

//fact:verbatim the names of a tool's numbers
func istanbulReading(row string, column [2]string, percent string) reading {
	r := reading{name: row + " " + strings.ToLower(column[0]), format: byTool, role: detail}
	r.quantity = withUnit(percent, "%")
	subjects := []string{row}
	if row == "All files" {
		r.name, r.role, subjects = "total "+strings.ToLower(column[0]), result, []string{row, "total", ""}
	}
	for _, subject := range subjects {
		r.aliases = append(r.aliases, subject+" "+column[0], subject+" "+column[1], subject+" % "+column[1])
		if column[0] == "Lines" {
			r.aliases = append(r.aliases, subject)
		}
	}
	return r
}
