package tree_test

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/feedforager/forager/pkg/page/internal/tree"
)

func render(t *testing.T, n *html.Node) string {
	t.Helper()
	var out strings.Builder
	if err := html.Render(&out, n); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOmittedAndStrayTagsAreReadAsTheStandardSays(t *testing.T) {
	for _, markup := range []string{
		"<p>a<p>b<div>c</div></p>d</br>e",
		"<ul><li>a<ul><li>b<li><p>c</ul><li>d</ul>e",
		"<dl><dt>a<dd>b<dt>c</dl>",
		"<div><table><tbody><tr><td>a</div><td><table><tbody><tr><th>b</table>c<tr><td>d</table>e</div>",
		"<h1>a<h2>b</h3>c",
		"<a href=1>a<a href=2>b</a>c",
		"<div/>a<span><p>b</span>c</p></div>d",
		"<svg><title/><path/><g></g></svg>a<svg><g><p>b",
		"<p><my-tag>a</other-tag>b</my-tag>c</body></html>d",
		"<p><textarea><p>a</textarea><select><option>b<option>c</select>",
	} {
		standard, err := html.Parse(strings.NewReader("<!DOCTYPE html>" + markup))
		if err != nil {
			t.Fatal(err)
		}
		doc, err := tree.Parse([]byte(markup), false)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := render(t, doc.Body), render(t, standard.LastChild.LastChild); got != want {
			t.Errorf("%s\n got %s\nwant %s", markup, got, want)
		}
	}
}

func TestNoNestingLosesOrReordersText(t *testing.T) {
	pieces := strings.Fields("x y z <p> </p> <div> </div> <b> </b> <a> </a> <table> </table> <td> <tr> <li> </ul> <ul> <h1> <br> </body>")
	rapid.Check(t, func(t *rapid.T) {
		markup := strings.Repeat(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""), rapid.IntRange(1, 200).Draw(t, "times"))
		doc, err := tree.Parse([]byte(markup), false)
		if err != nil {
			t.Fatal(err)
		}
		onlyText := func(r rune) rune {
			if r < 'x' {
				return -1
			}
			return r
		}
		if got, want := strings.Map(onlyText, tree.Text(doc.Body)), strings.Map(onlyText, strings.ReplaceAll(markup, "</body>", "")); got != want {
			t.Fatalf("text = %q, want %q", got, want)
		}
	})
}
