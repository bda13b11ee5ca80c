package main

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize/english"
)

var expectations = map[reflect.Type]string{
	reflect.TypeFor[time.Duration](): "a time with its unit, such as 500ms, 90s, 15m or 48h",
	reflect.TypeFor[int]():           "a whole number",
	reflect.TypeFor[uint32]():        "a whole number from 0 up",
	reflect.TypeFor[*uint32]():       "a whole number from 0 up",
	reflect.TypeFor[float64]():       "a number such as 0.5",
}

// wordBadValues has each flag refuse a value in a person's words, where kong would name Go's types.
func wordBadValues(parser *kong.Kong) error {
	for _, flag := range allFlags(parser.Model.Node) {
		if decoder := flag.Mapper; !flag.IsBool() {
			flag.Mapper = kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
				typed := ctx.Scan.Peek()
				return refusal(flag, typed, decoder.Decode(ctx, target))
			})
		}
	}
	return nil
}

func refusal(flag *kong.Flag, typed kong.Token, err error) error {
	switch expected := expectations[flag.Target.Type()]; {
	case typed.IsEOL() || typed.InferredType() == kong.FlagToken:
		return errors.New("it needs a value")
	case flag.Enum != "" && !flag.EnumMap()[typed.String()]:
		return fmt.Errorf("%q is not %s", typed.String(), english.WordSeries(flag.EnumSlice(), "or"))
	case err != nil && expected != "":
		return fmt.Errorf("%q is not %s", typed.String(), expected)
	}
	return err
}
