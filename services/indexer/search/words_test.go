package search

import (
	"html"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func folded(text string) string {
	var all []string
	for w := range words(text) {
		all = append(all, norm.NFC.String(string(w.folded)))
	}
	return strings.Join(all, " ")
}

func TestWordsLoseCaseAccentsAndWidth(t *testing.T) {
	for text, want := range map[string]string{
		"Café, CAFE\u0301 d'été":   "cafe cafe d ete",
		"Straße STRAẞE Łódź Søren": "strasse strasse lodz soren",
		"İSTANBUL ıslak ΟΔΌΣ οδός": "istanbul islak οδοσ οδοσ",
		"Việt Đà ﬁn Ｇｏ１ Go™":       "viet da fin go1 go",
		"hy\u00adphen a\u200bb":    "hyphen a b",
		"שָׁלוֹם مَرْحَبـًا":       "שלום مرحبا",
		"किताब कुतुब":              "किताब कुतुब",
		"iPhone发布会2026年":           "iphone 发 布 会 2026 年",
		"ｶﾞｰﾄﾞ ガード か":              "ガ ー ド ガ ー ド か",
		"서울에서":                     "서 울 에 서",
		"\xff\u0301 \x00 §¶":       "",
		strings.Repeat("a", 99):    strings.Repeat("a", maxWordBytes),
	} {
		if got := folded(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestComposedAndDecomposedTextReadAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("aÉñǖ ẞ.Йёがパｶﾞ한글中ệΐ"))).Draw(t, "text")
		if a, b := folded(norm.NFC.String(text)), folded(norm.NFD.String(text)); a != b {
			t.Fatalf("%q and %q", a, b)
		}
	})
}

func TestRangeTagsCoverTheirDatesAndNoFarOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		since := rapid.Int64Range(0, 4e9).Draw(t, "since")
		until := rapid.Int64Range(since, 4e9).Draw(t, "until")
		date := rapid.Int64Range(0, 4e9).Draw(t, "date")
		tags := rangeTags(since, until)
		covered := slices.ContainsFunc(dateTags(date), func(tag string) bool { return slices.Contains(tags, tag) })
		if inside := since <= date && date <= until; inside && !covered || covered && (date <= since-spanSeconds || date >= until+spanSeconds) || len(tags) > 64 {
			t.Fatalf("covered is %v, by %d tags", covered, len(tags))
		}
	})
}

func TestSnippetShowsTheRichestPartAsItWasSpelled(t *testing.T) {
	filler := strings.Repeat("filler ", 60)
	for _, c := range []struct{ query, text, want string }{
		{"creme", "A <b> & Crème brûlée.", "A &lt;b&gt; &amp; <mark>Crème</mark> brûlée."},
		{`"red fox" -dog`, "A red hen, a Red  fox", "A red hen, a <mark>Red fox</mark>"},
		{"北京", "今天北京下雨", "今天<mark>北京</mark>下雨"},
		{"title", "Only the body.", "Only the body."},
		{"red fox", "red " + filler + "fox and red " + filler,
			"…" + filler[:7*7] + "<mark>fox</mark> and <mark>red</mark> " + filler[:19*7-1] + "…"},
	} {
		if _, got := parseQuery(c.query).snippet(readText(c.text)); got != c.want {
			t.Errorf("%s: got\n%s, want\n%s", c.query, got, c.want)
		}
	}
}

func FuzzQueryAgreesWithTheIndexAndItsSnippetIsText(f *testing.F) {
	f.Add(`"a b" -c 北京`, "x a b <i>北京。天")
	f.Add(`-"\ ' 「東`, "\u0301ｶﾞ\u2029")
	f.Add("a北京b 京", "a 北 京 b")
	f.Add("1", "½ ⑴")
	f.Fuzz(func(t *testing.T, typed, text string) {
		q, has := parseQuery(typed), map[string]bool{}
		body := analyse(text, func(token []byte, _ bool) { has[string(token)] = true })
		all, none := q.lookups()
		for _, token := range slices.Concat(all, none) {
			if token == "" || !utf8.ValidString(token) || strings.ContainsAny(token, "\"'\\ \x00"+tagSign+titleSign) {
				t.Fatalf("the token %q is not plain", token)
			}
		}
		if len(q.wanted) == 0 {
			return
		}
		if q.score(nil, body) > 0 && (len(all) == 0 || slices.ContainsFunc(all, func(s string) bool { return !has[s] }) ||
			slices.ContainsFunc(none, func(s string) bool { return has[s] })) {
			t.Fatalf("the index would miss a match: it is asked for %q without %q", all, none)
		}
		plain, marked := q.snippet(readText(strings.ToValidUTF8(text, "")))
		bare := strings.NewReplacer("<mark>", "", "</mark>", "").Replace(marked)
		if strings.Contains(bare, "<") || html.UnescapeString(bare) != plain || utf8.RuneCountInString(plain) > snippetChars+2 {
			t.Fatalf("got %q and %q", plain, marked)
		}
	})
}
