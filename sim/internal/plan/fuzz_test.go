package plan

import "testing"

func FuzzAPlanReadsWhatItPrints(f *testing.F) {
	for _, s := range Scenarios() {
		f.Add(s.Generate(1).String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse("plan", text)
		if err != nil {
			return
		}
		if again, err := Parse("plan", p.String()); err != nil || again.String() != p.String() {
			t.Errorf("%v\nis read as\n%v\n%v", p, again, err)
		}
	})
}
