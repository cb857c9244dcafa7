package quotas

import "testing"

func TestRatesAreSpeltAsJavaSpellsThem(t *testing.T) {
	for value, want := range map[float64]string{
		0: "0.0", 1024: "1024.0", 12.5: "12.5", 9999999: "9999999.0", 1e7: "1.0E7", 10485760: "1.048576E7", 0.001: "0.001", 0.0005: "5.0E-4",
	} {
		if got := javaDouble(value); got != want {
			t.Errorf("%v is spelt %s, want %s", value, got, want)
		}
	}
}
