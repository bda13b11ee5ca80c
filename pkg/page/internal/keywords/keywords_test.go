package keywords_test

import (
	"slices"
	"testing"

	"github.com/feedforager/forager/pkg/page/internal/keywords"
)

func TestSubjectsAreKeptAndGrammarIsNot(t *testing.T) {
	for language, c := range map[string]struct {
		title, text string
		has, lacks  []string
	}{
		"en": {
			"Interest rates rise",
			"The Bank of England raised interest rates on Thursday, Harbour Post has learned. Mortgages follow the interest rate, and a mortgage will cost more. See https://rates.example/a or https://rates.example/b.",
			[]string{"interest rates", "bank of england", "mortgages"},
			[]string{"the", "thursday", "mortgage", "england", "harbour post", "https", "casino"},
		},
		"de": {
			"Neue Wärmepumpe", "Die Wärmepumpe heizt das Haus. Eine Wärmepumpe braucht Strom, und der Strom kommt vom Dach. Sie heizt gut.",
			[]string{"wärmepumpe", "strom"}, []string{"die", "eine", "heizt"},
		},
		"fr": {
			"L’éolien en mer", "Le projet de loi soutient l’éolien. Ce projet de loi divise les pêcheurs, car les pêcheurs craignent l'éolien.",
			[]string{"projet de loi", "éolien", "pêcheurs"}, []string{"les", "l'éolien"},
		},
		"pt-BR": {
			"Energia solar", "A energia solar cresce muito porque os painéis são baratos. Para muitos, a energia solar também compensa, porque os painéis duram.",
			[]string{"energia solar", "painéis"}, []string{"porque", "para"},
		},
		"ru": {
			"Ледокол вышел в море", "Это ледокол, который построили в Мурманске. Ледокол, который идёт на север, очень большой.",
			[]string{"ледокол"}, []string{"который", "это"},
		},
		"zh": {
			"电动汽车销量上升", "今年电动汽车的销量上升了。我们认为电池是电动汽车的关键，因为电池很贵。我们需要充电桩，充电桩还不够。",
			[]string{"电动汽车", "电池", "充电桩"}, []string{"我们", "动汽", "汽车的"},
		},
		"ja": {
			"電気自動車のバッテリー", "電気自動車はバッテリーで走ります。今回の電気自動車は、バッテリーが大きいです。今回は以上です。",
			[]string{"電気自動車", "バッテリー"}, []string{"今回", "です"},
		},
		"ko": {
			"전기차 배터리", "전기차는 배터리로 달린다. 전기차의 배터리가 크다. 그리고 오래 달린다.",
			[]string{"전기차 배터리"}, []string{"전기차는", "달린다", "그리고"},
		},
	} {
		got := keywords.Rank(keywords.Document{
			Title: c.title, Text: c.text, Language: language, Topics: []string{"casino"},
			IsSite: func(name string) bool { return name == "harbour post" },
		})
		for _, keyword := range slices.Concat(c.has, c.lacks) {
			if wanted := slices.Contains(c.has, keyword); slices.Contains(got, keyword) != wanted {
				t.Errorf("%s: %q wanted: %v; got %q", language, keyword, wanted, got)
			}
		}
	}
}
