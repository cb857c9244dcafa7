package frozen

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryVersionStaysWhatItWas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		versions, models := []Map[string]{{}}, []map[string]string{{}}
		for range 200 {
			from, key, keep := len(versions)-1-rapid.IntRange(0, min(2, len(versions)-1)).Draw(t, "back"), rapid.StringMatching(`[a-p]{2}`).Draw(t, "key"), rapid.IntRange(0, 5).Draw(t, "keep") > 0
			model := maps.Clone(models[from])
			if model[key] = key; !keep {
				delete(model, key)
			}
			versions, models = append(versions, versions[from].With(key, key, keep)), append(models, model)
		}
		for i, m := range versions {
			if got, want := slices.Collect(m.Values()), slices.Sorted(maps.Values(models[i])); !slices.Equal(got, want) || m.Len() != len(want) {
				t.Fatalf("version %d has %v, want %v", i, got, want)
			}
		}
	})
}
