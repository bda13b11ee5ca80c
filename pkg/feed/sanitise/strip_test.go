package sanitise

import "testing"

func FuzzStripAgreesWithTextOnSanitisedMarkup(f *testing.F) {
	f.Add(`<p>a<b>b</b> &amp;lt; <a href="https://example.org/?a=>" title="<p>">c</a><br/>d<script>e</script><table><td>f<td>g`)
	f.Add("1 < 2 <!-- > --> <pre>\n x</pre><hr><img alt='x'>")
	f.Fuzz(func(t *testing.T, markup string) {
		sanitised, _ := HTML(markup, nil, 1<<20)
		if got, want := Line(Strip(sanitised)), Text(sanitised); got != want {
			t.Fatalf("%q: got %q, want %q", sanitised, got, want)
		}
	})
}
