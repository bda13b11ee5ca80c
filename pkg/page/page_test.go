package page_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html/charset"

	"github.com/feedforager/forager/pkg/page"
)

func fixture(tb testing.TB, name string) page.Source {
	tb.Helper()
	return source(string(readFile(tb, "testdata/"+name+".html")))
}

func want[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func TestArticleIsReadWithoutItsSurroundings(t *testing.T) {
	reading := read(t, fixture(t, "article"))
	got := reading.Page
	want(t, "text", got.Text, strings.Join([]string{
		"Four turbines were lowered into Skerry Sound on Tuesday, the first use of tidal power on this coast. The turbines stand on the seabed, well below the keel of the ferry.",
		"Tidal power can be forecast years ahead, which wind cannot. The current in Skerry Sound runs at five knots, and the turbines turn on both the flood and the ebb.",
		"What it costs",
		"No more diesel for us. posts.example/1",
		"The island’s café, school and homes burn diesel today. Tidal power should halve their bills within ten years, if the turbines outlast the winter storms.",
	}, "\n\n"))
	want(t, "URL", got.Url, address)
	want(t, "title", got.Title, "Tidal power comes to Skerry Sound")
	want(t, "description", got.Description, "Four turbines will light the island’s homes.")
	want(t, "language", got.Language, "en-GB")
	want(t, "image", got.ImageUrl, "https://www.harbour.example/pictures/turbine.jpg")
	want(t, "canonical URL", got.CanonicalUrl, "https://www.harbour.example/2026/tidal-power")
	want(t, "published", got.Published.AsTime(), time.Date(2026, 3, 4, 8, 30, 0, 0, time.UTC))
	want(t, "best keywords", strings.Join(got.Keywords[:3], ", "), "tidal power, skerry sound, turbines")
	for _, part := range []string{
		`<a href="https://www.harbour.example/notes/seabed">seabed</a>`,
		`<img src="https://www.harbour.example/pictures/crane.jpg" alt="A crane"><figcaption>The crane at dawn.</figcaption>`,
	} {
		if !strings.Contains(got.ContentHtml, part) {
			t.Errorf("no %s in %s", part, got.ContentHtml)
		}
	}
}

func TestPagesThatAreNotArticlesGiveWhatTheyHave(t *testing.T) {
	for name, c := range map[string]struct{ title, has, lacks string }{
		"home":    {"Harbour Post", "Lifeboat crew honoured\n\nRegatta results\nHerring prices fall", "About us"},
		"product": {"Brass storm lantern", "€49\n\nHeight 30 cm\nFuel Paraffin", "basket"},
		"forum":   {"Outboard will not start", "water in it.\n\nIt was the kill cord", "<"},
		"manual":  {"Configuration", "# heights are in metres\nstations:\n  - name: <quay>\n\nDate and time\n\nEvery time", "Contents"},
	} {
		got := read(t, fixture(t, name)).Page
		if got.Title != c.title || !strings.Contains(got.Text, c.has) || strings.Contains(got.Text, c.lacks) {
			t.Errorf("%s: title %q, text %q", name, got.Title, got.Text)
		}
	}
	product := read(t, fixture(t, "product")).Page
	want(t, "description", product.Description, "A brass lantern that stays lit.")
	want(t, "image", product.ImageUrl, "https://www.harbour.example/lantern.jpg")

	bare := readMarkup(t, "<title>Lighthouse tours</title>")
	want(t, "title", bare.Title, "Lighthouse tours")
	want(t, "text", bare.Text, "")
	want(t, "keywords", strings.Join(bare.Keywords, ", "), "lighthouse, tours")
}

func TestArticleInSeveralContainersIsReadWhole(t *testing.T) {
	part := func(name string, n int) string {
		return `<div class="row"><div class="col"><div class="copy">` + strings.Repeat("<p>"+name+". "+sentence, n) + `</div></div></div>`
	}
	got := readMarkup(t, `<meta property="og:type" content="article"><article>`+part("First", 2)+`<div class="slot"></div>`+part("Second", 12))
	want(t, "paragraphs of the first part", strings.Count(got.Text, "First."), 2)
	want(t, "paragraphs of the second part", strings.Count(got.Text, "Second."), 12)
}

func TestTitleLosesOnlyTheSitesName(t *testing.T) {
	for markup, title := range map[string]string{
		`<title>Spring tides - Harbour</title>`:                                                  "Spring tides",
		`<title>harbour.example » Spring tides</title>`:                                          "Spring tides",
		`<title>Spring tides [Harbour]</title>`:                                                  "Spring tides",
		`<title>Spring tides are back | Weather | Coast Daily</title>`:                           "Spring tides are back",
		`<title>Spring tides – Coast Daily</title><h1>Spring tides</h1>`:                         "Spring tides",
		`<title>About - Notes from the Quay</title><h1><a href="/">Notes from the Quay</a></h1>`: "About",
		`<title>Timers | Tidelib manual</title><h1>Tidelib manual</h1><h2>Timers#</h2>`:          "Timers",
		`<title>Dover - Calais in an hour</title>`:                                               "Dover - Calais in an hour",
		`<title>Review: Spring tides</title><h1>Spring tides</h1>`:                               "Review: Spring tides",
		`<title>潮汐发电站今日开工_科技频道_海港网</title>`:                                                      "潮汐发电站今日开工",
		`<meta property="og:title" content="Harbour"><title>Spring tides | Harbour</title>`:      "Spring tides",
		`<meta property="og:title" content="Fish &amp;amp; chips"><title>Something else</title>`: "Fish & chips",
		`<svg><title>Logo</title></svg><h1>The Vec&lt;T&gt; type</h1>`:                           "The Vec<T> type",
	} {
		want(t, markup, readMarkup(t, markup).Title, title)
	}
}

func TestOnlyWebAddressesAreKept(t *testing.T) {
	got := readMarkup(t, `<base href="//cdn.example/a/"><link rel=canonical href="javascript:go()"><meta property=og:image content="b.png">
		<p><a href="javascript:go()">Tides</a><img src=x onerror="go()">`)
	want(t, "canonical URL", got.CanonicalUrl, "")
	want(t, "image", got.ImageUrl, "https://cdn.example/a/b.png")
	want(t, "HTML", got.ContentHtml, `<p>Tides<img src="https://cdn.example/a/x"></p>`)
}

const german = "Die Fähre fährt jeden Morgen um sieben Uhr zur Insel und kommt am Abend wieder zurück, wenn das Wetter es erlaubt und der Wind nicht zu stark ist."

func TestLanguageIsDeclaredOrDetected(t *testing.T) {
	for _, c := range []struct{ attr, header, text, want string }{
		{"pt_br", "", "Olá", "pt-BR"},
		{"", "nl, en", "Hallo", "nl"},
		{"", "", german, "de"},
		{"en", "", german, "de"},
		{"de-AT", "", german, "de-AT"},
		{"de", "", sentence + "They have done so for as long as anyone in the town can remember.", "en"},
		{"{{ lang }}", "", german, "de"},
		{"en", "", "Café menu", "en"},
		{"en", "", "渡轮每天早上七点开往小岛，如果天气允许，傍晚就会返回港口，岛上的居民都依靠它运送货物。", "zh"},
		{"", "", "フェリーは毎朝七時に島へ向かい、天気がよければ夕方に戻ります。", "ja"},
		{"", "", "東京都知事選挙の投開票結果、現職候補が三期目当選。", "ja"},
		{"zh", "", "安装之后运行下面的命令就可以启动服务，然后打开浏览器。 " + sentence, "zh"},
		{"", "", "404", ""},
		{"", "", "Hello world", ""},
	} {
		src := source(`<html lang="` + c.attr + `"><p>` + c.text)
		src.ContentLanguage = c.header
		want(t, c.attr+" "+c.text, read(t, src).Page.Language, c.want)
	}
}

func TestNoindexCountsWhenItAddressesThisCrawler(t *testing.T) {
	for header, noindex := range map[string]bool{
		"noindex": true, "NONE": true, "nofollow, noindex": true, "noindex nofollow": true,
		"Forager-Content: noindex": true, "forager: nofollow, noindex": true, "otherbot: nofollow, forager: none": true,
		"max-snippet: 20, noindex": true, "unavailable_after: Friday, 25 Jun 2027 15:00:00 GMT, noindex": true,
		"otherbot: noindex": false, "otherbot: nofollow, noindex": false, "forager-article: noindex": false,
		"max-image-preview:none": false, "forager: max-image-preview: none": false, "noimageindex": false, "": false,
	} {
		src := source("<p>Tides")
		src.RobotsTags = []string{"otherbot: noarchive", header}
		want(t, header, read(t, src).Page.Noindex, noindex)
	}
	for markup, noindex := range map[string]bool{
		`<meta name="ROBOTS" content="NOINDEX,follow">`:                     true,
		`<meta name=robots content=all><p><meta name=forager content=none>`: true,
		`<meta name="otherbot" content="noindex">`:                          false,
		`<!-- <meta name="robots" content="noindex"> --><p>noindex`:         false,
	} {
		want(t, markup, readMarkup(t, markup).Noindex, noindex)
	}
}

func TestTagsComeFromScriptElementsOnly(t *testing.T) {
	got := read(t, source(`<script data-forager="ads"></script><div data-forager="div"></div><!-- <script data-forager="comment"></script> -->
		<pre>&lt;script data-forager="quoted"></pre><textarea><script data-forager="typed"></script></textarea>
		<script data-forager="Not.A.Name"></script><footer><SCRIPT DATA-FORAGER=my_app-2></SCRIPT><script data-forager='ads'></script>`)).Tags
	if !slices.Equal(got, []string{"ads", "my_app-2"}) {
		t.Errorf("tags = %q", got)
	}
}

func TestEncodingsAreReadAsInABrowser(t *testing.T) {
	const (
		russian  = "Паром уходит на остров каждое утро и возвращается вечером, если позволяет погода."
		japanese = "フェリーは毎朝七時に島へ向かい、天気がよければ夕方に戻ります。"
	)
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for name, c := range map[string]struct{ encoding, contentType, head, text string }{
		"header":            {"koi8-r", "text/html; charset=KOI8-R", `<meta charset="utf-8">`, russian},
		"malformed header":  {"koi8-r", "text/html;; charset=koi8-r, text/html", "", "Да"},
		"meta":              {"shift_jis", "text/html", `<meta charset="Shift_JIS">`, japanese},
		"escapes":           {"iso-2022-jp", "text/html", `<meta charset="iso-2022-jp">`, japanese},
		"late meta":         {"windows-1251", "", padding + `<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">`, "Да"},
		"XML declaration":   {"iso-8859-2", "application/xhtml+xml", `<?xml version="1.0" encoding="iso-8859-2"?>`, "Łódź"},
		"byte order mark":   {"utf-16le", "text/html; charset=latin1", "\ufeff", russian},
		"undeclared UTF-8":  {"utf-8", "text/html", padding, "café"},
		"undeclared Latin":  {"windows-1252", "text/html", "", "Un café à 2 €"},
		"undeclared EUC-JP": {"euc-jp", "text/html", "", japanese},
		"undeclared 1251":   {"windows-1251", "text/html", "", russian},
	} {
		enc, _ := charset.Lookup(c.encoding)
		body, err := enc.NewEncoder().String(c.head + "<html><p>" + c.text)
		if err != nil {
			t.Fatal(err)
		}
		want(t, name, read(t, page.Source{Body: []byte(body), ContentType: c.contentType}).Page.Text, c.text)
	}
}

func TestWhatIsNotHTMLIsRefused(t *testing.T) {
	for _, c := range []struct{ contentType, body string }{
		{"application/pdf", "<p>Tides"},
		{"text/html", "%PDF-1.7 <p>"},
		{"text/html", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"},
		{"text/html", `{"error": "<b>no</b>"}`},
		{"text/html", `<?xml version="1.0"?><rss><channel><title>Tides</title></channel></rss>`},
		{"text/html", " \n"},
		{"text/xml", "<tides><title>High</title></tides>"},
		{"", "Plain words"},
		{"", "<svg></svg>"},
	} {
		if _, err := page.Read(page.Source{Body: []byte(c.body), ContentType: c.contentType}); !errors.Is(err, page.ErrNotAPage) {
			t.Errorf("%q as %q: %v", c.body, c.contentType, err)
		}
	}
	for _, body := range []string{"Plain words", "BMW dealers<p>Plain words", "Notice: x\x08 in index.php<html><p>Plain words"} {
		if got := readMarkup(t, body).Text; !strings.HasSuffix(got, "Plain words") {
			t.Errorf("%q gave %q", body, got)
		}
	}
	for contentType, may := range map[string]bool{
		"": true, "TEXT/HTML;charset=": true, "application/xhtml+xml": true,
		"audio/mpeg": false, "application/pdf": false, "application/octet-stream": false, "application/rss+xml": false,
	} {
		want(t, contentType, page.MayBeHTML(contentType), may)
	}
}
