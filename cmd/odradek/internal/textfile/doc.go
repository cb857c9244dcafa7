// Package textfile reads the files that people write, as their editors and
// shells save them: in UTF-8, or in UTF-16 behind a byte order mark.
package textfile
