package redact

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

var corpus = flag.String("corpus", "", "a folder of real text, in which to count what is redacted as random")

// BenchmarkCorpus counts the places in -corpus that only the rules of randomness redact. With -v it lists them.
func BenchmarkCorpus(b *testing.B) {
	if *corpus == "" {
		b.Skip("name a folder with -corpus")
	}
	var size, places, files, touched float64
	var spent time.Duration
	err := filepath.WalkDir(*corpus, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(name)
		content := string(data)
		if err != nil || !utf8.ValidString(content) || strings.Contains(content, "\x00") {
			return err
		}
		before, began := places, time.Now()
		spans := scan(content)
		spent += time.Since(began)
		for _, sp := range spans {
			if sp.rule != randomRule {
				continue
			}
			places++
			if testing.Verbose() {
				b.Logf("%s\t%q\t%.70s", name, content[max(0, sp.start-30):sp.start], content[sp.start:sp.end])
			}
		}
		size, files, touched = size+float64(len(data))/1e6, files+1, touched+min(1, places-before)
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(size, "MB")
	b.ReportMetric(places/size, "places/MB")
	b.ReportMetric(files, "files")
	b.ReportMetric(touched, "files-touched")
	b.ReportMetric(size/spent.Seconds(), "MB/s")
}
