package script

import (
	"strings"
	"time"

	"github.com/dop251/goja"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// instantMark is a hidden property that each JavaScript Date which holds an instant inherits.
var instantMark = goja.NewSymbol("instant")

// defineDate lets JavaScript's Date take Java's times. By itself it would read their text, which has no milliseconds and
// names its zone by an abbreviation that may stand for several.
func (r *runtime) defineDate() {
	builtin := r.vm.Get("Date").ToObject(r.vm)
	parse := builtin.Get("parse").Export().(builtinMethod)
	setMethod(builtin, "parse", func(c goja.FunctionCall) goja.Value {
		if at, ok := r.exactTime(c.Argument(0)); ok {
			return r.toJS(r.millisOf(at))
		}
		return parse(c)
	})
	prototype := builtin.Get("prototype").ToObject(r.vm)
	ofInstants := r.newInstantPrototype(prototype)
	var proxy *goja.Object
	construct := func(_ *goja.Object, args []goja.Value, class *goja.Object) *goja.Object {
		if len(args) == 1 {
			args = []goja.Value{r.dateArgument(args[0])}
		}
		date, thrown := r.vm.New(builtin, args...)
		if thrown != nil {
			panic(thrown)
		}
		if class != proxy { // a class of the script's that extends Date
			r.throw(date.SetPrototype(class.Get("prototype").ToObject(r.vm)))
		} else if len(args) == 1 && r.tookInstant {
			r.throw(date.SetPrototype(ofInstants))
		}
		return date
	}
	proxy = r.vm.ToValue(r.vm.NewProxy(builtin, &goja.ProxyTrapConfig{Construct: construct})).ToObject(r.vm)
	_ = prototype.Set("constructor", proxy) // the property is writable
	// The standard test of instanceof fails on a proxy in goja.
	_ = builtin.DefineDataPropertySymbol(goja.SymHasInstance, r.toJS(native(hasInstance)), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	r.define("Date", proxy)
}

// hasInstance reports whether the argument inherits from the prototype of the class on which it is called.
func hasInstance(c call) any {
	object, ok := c.arg(0).(*goja.Object)
	if !ok {
		return false
	}
	wanted := c.this.ToObject(c.vm).Get("prototype")
	for prototype := object.Prototype(); prototype != nil; prototype = prototype.Prototype() {
		if prototype.SameAs(wanted) {
			return true
		}
	}
	return false
}

// dateArgument gives the milliseconds of a time, and any other value as it is.
func (r *runtime) dateArgument(v goja.Value) goja.Value {
	at, ok := instantOf(v)
	if !ok {
		at, ok = r.exactTime(v)
	}
	if !ok {
		return v
	}
	return r.vm.ToValue(r.millisOf(at))
}

// newInstantPrototype makes the prototype of the Dates that hold instants. Its setters never move one to the other run
// of a repeated hour.
func (r *runtime) newInstantPrototype(ofDates *goja.Object) *goja.Object {
	prototype := r.vm.CreateObject(ofDates)
	_ = prototype.SetSymbol(instantMark, true) // a new object takes any property
	setTime := ofDates.Get("setTime").Export().(builtinMethod)
	for _, name := range []string{"setHours", "setMinutes", "setSeconds", "setMilliseconds"} {
		set := ofDates.Get(name).Export().(builtinMethod)
		keepOffset := r.vm.ToValue(func(c goja.FunctionCall) goja.Value {
			before, wasValid := instantOf(c.This)
			result := set(c)
			after, isValid := instantOf(c.This)
			if !wasValid || !isValid {
				return result
			}
			c.Arguments = []goja.Value{r.toJS(keepingOffset(r.clock, before, r.clock.Wall(after)).Millis())}
			return setTime(c)
		})
		_ = prototype.DefineDataProperty(name, keepOffset, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
	return prototype
}

// namesOffset reports whether the text of a time has an offset from UTC after its time of day.
func namesOffset(text string) bool {
	_, rest, _ := strings.Cut(text, ":")
	return strings.ContainsAny(rest, "Z+-") || strings.Contains(rest, "GMT") || strings.Contains(rest, "UTC")
}

// exactTime gives the time in one of Java's objects, or in the text of a java.util.Date. Any other text is left to
// JavaScript, and exactTime only notes whether it names an instant.
func (r *runtime) exactTime(v goja.Value) (value.Instant, bool) {
	if at, ok := timeIn(unwrap(v)); ok {
		return at, true
	}
	if lengthOf(v) == 0 {
		return value.Instant{}, false
	}
	text := v.String()
	at, ok := parseJavaText(r.clock, text)
	r.tookInstant = !ok && !r.env.Conventions.AreKettles() && namesOffset(text)
	return at, ok
}

// timeIn gives the time that a Date, a Calendar or a Value holds.
func timeIn(object hosted) (value.Instant, bool) {
	switch object := object.(type) {
	case *javaDate:
		return object.read(), true
	case *calendar:
		return object.instant(), true
	case *cell:
		at, ok := object.v.(value.Instant)
		return at, ok && at.IsFinite()
	}
	return value.Instant{}, false
}

func isDateOrCalendar(object hosted) bool {
	switch object.(type) {
	case *javaDate, *calendar:
		return true
	}
	return false
}

// timeValue gives the milliseconds of a Date or a Calendar.
func timeValue(c call) any {
	at, ok := timeIn(unwrap(c.this))
	if !ok {
		return c.this
	}
	return c.millisOf(at)
}

// parseJavaText reads what a java.util.Date writes in the machine's zone, such as Mon Jul 01 18:00:00 CST 2024.
func parseJavaText(clock value.Clock, text string) (value.Instant, bool) {
	if strings.Count(text, " ") != 5 {
		return value.Instant{}, false
	}
	words := strings.Split(text, " ")
	wall, err := time.Parse("Mon Jan 02 15:04:05 2006", strings.Join(append(words[:4], words[5]), " "))
	if err != nil {
		return value.Instant{}, false
	}
	later := clock.Showing(wall)
	earlier := keepingOffset(clock, clock.Instant(wall.AddDate(0, 0, -1)), wall)
	for _, at := range []value.Instant{later, earlier} {
		if javaText(value.Date, at) == text {
			return at, true
		}
	}
	return value.Instant{}, false
}

// toJSON gives what JSON.stringify writes for one of Java's objects. A time is in ISO 8601, and only an instant is in UTC.
func toJSON(c call) any {
	this := unwrap(c.this)
	if at, ok := timeIn(this); ok {
		layout := "2006-01-02T15:04:05.000"
		if at != at.WholeMillis() {
			layout += "000000"
		}
		if markIfAmbiguous(c.clock, at).HasOffset() {
			return at.In(time.UTC).Format(layout + "Z07:00")
		}
		return c.clock.Wall(at).Format(layout)
	}
	if own, ok := this.(*cell); ok {
		return own.v
	}
	return c.this.String()
}

// keepingOffset returns when the clock shows wall, for a time that is moved there from another. If the clock shows it
// twice, the time keeps its offset from UTC. An instant stays one.
func keepingOffset(clock value.Clock, from value.Instant, wall time.Time) value.Instant {
	offset := clock.Wall(from).Unix() - from.Sec
	to := value.Instant{Sec: wall.Unix() - offset, Nano: int32(wall.Nanosecond())}
	if clock.IsZoneless() || !clock.Wall(to).Equal(wall) {
		to = clock.Instant(wall)
	}
	return to.WithOffset(from.HasOffset())
}

// markInstants marks each value of a field that holds instants as one, since it may be put in a field of no kind.
var markInstants = batch.Each(func(at value.Instant) (value.Instant, error) { return at.WithOffset(true), nil })

// markIfAmbiguous makes an instant of a time in the first run of a repeated hour. Written with no offset, it would be
// read back as the second.
func markIfAmbiguous(clock value.Clock, at value.Instant) value.Instant {
	if clock.Later(at).Sec != at.Sec {
		return at.WithOffset(true)
	}
	return at
}
