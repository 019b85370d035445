package templates

import (
	"embed"
	"strings"
	"text/template"
)

//go:embed setup
var setup embed.FS

// Setup gives one of the files that `autosure init` and `autosure service` write, filled in with
// values that are already quoted for its format. The name is its path below setup/.
func Setup[T any](name string, values T) (string, error) {
	parsed, err := template.ParseFS(setup, "setup/"+name)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, values)
	return out.String(), err
}
