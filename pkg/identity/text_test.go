package identity

import (
	"strings"
	"testing"
)

func BenchmarkReadHTML(b *testing.B) {
	markup := strings.Repeat(`<p>The old harbour was rebuilt after the storm, and <a href="https://site.example/">Our Council</a> opened it in 1921.</p>`, 11)
	b.SetBytes(int64(len(markup)))
	b.ReportAllocs()
	for b.Loop() {
		readHTML(markup)
	}
}
