package dates

import "strings"

// monthNames has a row of names per language. Servers often write dates in their locale.
var monthNames = []string{
	"january february march april may june july august september october november december",
	"januar februar märz april mai juni juli august september oktober november dezember",
	"janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
	"janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre", //nolint:misspell // French without its accents
	"enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
	"gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
	"janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
	"januari februari maart april mei juni juli augustus september oktober november december",
	"januari februari mars april maj juni juli augusti september oktober november desember",
	"stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
	"ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
	"января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
	"январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
}

// months maps every name, and every beginning of three letters or more, to its
// month. A beginning that two months share maps to 0.
var months = func() map[string]int {
	byName := map[string]int{"mrz": 3, "mrt": 3}
	for _, row := range monthNames {
		for i, name := range strings.Fields(row) {
			for letters := []rune(name); len(letters) >= 3; letters = letters[:len(letters)-1] {
				month := i + 1
				if other, taken := byName[string(letters)]; taken && other != month {
					month = 0
				}
				byName[string(letters)] = month
			}
		}
	}
	return byName
}()

// zoneHours holds offsets east of UTC. Where a name has several meanings, RFC
// 822's wins (CST), and then the commonest (IST is India, BST is Britain).
var zoneHours = map[string]float64{
	"z": 0, "ut": 0, "utc": 0, "gmt": 0,

	"nst": -3.5, "ndt": -2.5, "ast": -4, "adt": -3,
	"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
	"akst": -9, "akdt": -8, "hst": -10, "hdt": -9,
	"eastern standard time": -5, "eastern daylight time": -4,
	"central standard time": -6, "central daylight time": -5,
	"mountain standard time": -7, "mountain daylight time": -6,
	"pacific standard time": -8, "pacific daylight time": -7,
	"brt": -3, "brst": -2, "art": -3, "uyt": -3, "clt": -4, "clst": -3, "vet": -4, "cot": -5, "pet": -5,

	"wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "met": 1, "mest": 2, "mez": 1, "mesz": 2,
	"eet": 2, "eest": 3, "msk": 3, "msd": 4, "trt": 3,
	"wat": 1, "cat": 2, "sast": 2, "eat": 3,

	"idt": 3, "irst": 3.5, "gst": 4, "pkt": 5, "ist": 5.5, "npt": 5.75, "ict": 7, "wib": 7,
	"wita": 8, "hkt": 8, "sgt": 8, "myt": 8, "pht": 8, "wit": 9, "jst": 9, "kst": 9,
	"awst": 8, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
}
