package accessreport

import (
	"encoding/csv"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

var columns = []string{"host", "crawler", "url", "feed_id", "cause", "reason", "fix", "attempts", "first", "last"}

// WriteCSV writes a heading and a row for each problem, up to any error.
// If the error comes first, it writes nothing.
func WriteCSV(w io.Writer, problems iter.Seq2[*foragerv1.AccessProblem, error]) error {
	out := csv.NewWriter(w)
	_ = out.Write(columns) // It is buffered, and a later call reports any failure.
	for problem, err := range problems {
		if err != nil {
			return err
		}
		row := []string{
			problem.Host, problem.Crawler.String(), problem.Url, problem.FeedId, problem.Cause.String(), problem.Reason, problem.Fix,
			strconv.Itoa(int(problem.Attempts)), problem.First.AsTime().Format(time.RFC3339), problem.Last.AsTime().Format(time.RFC3339),
		}
		for i, cell := range row {
			row[i] = asText(cell)
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// formulaStart finds where a spreadsheet would start a formula: at the start of a
// cell, and after a semicolon, at which it splits rows in many locales.
var formulaStart = regexp.MustCompile(`(^|;)([\s\p{Z}\p{Cf}"]*[=+\-@＝＋－＠])`)

// asText keeps a cell from being run by a spreadsheet, or by the terminal that it is printed on.
func asText(cell string) string {
	cell = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, cell)
	return formulaStart.ReplaceAllString(cell, "$1'$2")
}
