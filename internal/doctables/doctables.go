// Package doctables lets a test keep the tables of a page equal to those that the code gives.
package doctables

import (
	"flag"
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the tables in the docs")

// Check fails unless the page has each table between <!-- its name --> and <!-- end -->.
// With -rewrite it puts them there. pkg is the caller's package, as go test takes it.
func Check(t *testing.T, pkg, page string, tables map[string]string) {
	t.Helper()
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	want := string(data)
	for name, rows := range tables {
		begin, end := "<!-- "+name+" -->\n", "<!-- end -->"
		between := regexp.MustCompile("(?s)" + begin + ".*?" + end)
		if !between.MatchString(want) {
			t.Fatalf("the page has no %s", begin)
		}
		want = between.ReplaceAllLiteralString(want, begin+rows+end)
	}
	if *rewrite {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(data)); diff != "" {
		t.Errorf("run `go test %s -rewrite`; -want +got:\n%s", pkg, diff)
	}
}
