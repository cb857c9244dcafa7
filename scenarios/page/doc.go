// Package page opens the pages of odradek sim run --html in Chromium, and uses
// them as a reader does. Its tests need the build tag peers, and long adds a run of a million events.
//
// The package has only tests.
package page
