package script

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// dateWrapper replaces JavaScript's Date with one that passes a lone argument through exact, and the new date through mark.
var dateWrapper = sync.OnceValue(func() *goja.Program {
	return goja.MustCompile("", `(function (builtin, construct, exact, mark) {
	function Date(time) {
		if (!new.target) return builtin();
		if (arguments.length !== 1) return construct(builtin, arguments, new.target);
		return mark(construct(builtin, [exact(time)], new.target));
	}
	for (const name of ["prototype", "now", "parse", "UTC"]) {
		Object.defineProperty(Date, name, {value: builtin[name], writable: true});
	}
	Date.prototype.constructor = Date;
	globalThis.Date = Date;
})`, false)
})

// instantMark is the hidden property of a JavaScript Date that holds an instant.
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
	exact := native(func(c call) any {
		at, ok := instantOf(c.arg(0))
		if !ok {
			at, ok = r.exactTime(c.arg(0))
		}
		if ok {
			return r.millisOf(at)
		}
		return c.arg(0)
	})
	mark := native(func(c call) any {
		if r.tookInstant {
			date := c.arg(0).ToObject(r.vm)
			r.throw(date.DefineDataPropertySymbol(instantMark, goja.Null(), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
		}
		return c.arg(0)
	})
	r.keepOffsetsInSetters(builtin.Get("prototype").ToObject(r.vm))
	wrapper, _ := r.vm.RunProgram(dateWrapper()) // neither can fail before the interpreter can be stopped
	install, _ := goja.AssertFunction(wrapper)
	_, _ = install(nil, builtin, r.vm.Get("Reflect").ToObject(r.vm).Get("construct"), r.toJS(exact), r.toJS(mark))
}

// keepOffsetsInSetters stops the setters of JavaScript's Date from moving an instant to the other run of a repeated hour.
func (r *runtime) keepOffsetsInSetters(prototype *goja.Object) {
	setTime := prototype.Get("setTime").Export().(builtinMethod)
	for _, name := range []string{"setHours", "setMinutes", "setSeconds", "setMilliseconds"} {
		set := prototype.Get(name).Export().(builtinMethod)
		setMethod(prototype, name, func(c goja.FunctionCall) goja.Value {
			if !isMarkedAsInstant(c.This) {
				return set(c)
			}
			before, wasValid := instantOf(c.This)
			result := set(c)
			after, isValid := instantOf(c.This)
			if !wasValid || !isValid {
				return result
			}
			c.Arguments = []goja.Value{r.toJS(keepingOffset(r.clock, before, r.clock.Wall(after)).Millis())}
			return setTime(c)
		})
	}
}

func isMarkedAsInstant(date goja.Value) bool {
	object, ok := date.(*goja.Object)
	return ok && object.GetSymbol(instantMark) != nil
}

var namesOffset = regexp.MustCompile(`:\d\d(\.\d+)? ?(Z|GMT|UTC|[+-]\d\d)`)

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
	r.tookInstant = !ok && !r.env.Conventions.AreKettles() && namesOffset.MatchString(text)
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
