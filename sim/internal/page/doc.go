// Package page draws a run as one HTML file that needs nothing else.
//
// It knows lanes, spans and curves, and nothing of Kafka. They are written as
// columns of numbers over a table of texts, compressed, and a script paints the
// part in view on a canvas.
//
// Invariants:
//   - No text of the run is ever part of the markup. It travels in base64, and is shown as text.
//   - The page's content security policy lets it load nothing, and run only its own scripts.
//
// The package is pure. Of Odradek it imports only env.
package page
