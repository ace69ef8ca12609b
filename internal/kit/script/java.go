package script

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"
	"github.com/google/uuid"
	"golang.org/x/text/encoding"
	"golang.org/x/text/unicode/norm"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
)

// javaMembers holds, by their full names, the constants that scripts may use, and the overloads of the constructors
// and static methods.
var javaMembers = sync.OnceValue(func() map[string]any {
	all := timeConstants()
	maps.Copy(all, map[string]any{
		"java.lang.Integer.MAX_VALUE": math.MaxInt32, "java.lang.Integer.MIN_VALUE": math.MinInt32, "java.lang.Math.PI": math.Pi,
	})
	for form := range normalForms {
		all["java.text.Normalizer.Form."+string(form)] = form
	}
	for _, family := range []map[string]native{
		timeFunctionsOfJava(), boxFunctions(), mathFunctions(), textFunctionsOfJava(), fileFunctionsOfJava(), kettleFunctionsOfJava(),
	} {
		for name, forms := range bySignature(family) {
			all[name] = forms
		}
	}
	return all
})

// boxFunctions are those of Integer, Long, Double and Boolean, which here give plain values of JavaScript.
func boxFunctions() map[string]native {
	all := map[string]native{}
	for class, bits := range map[string]int{"java.lang.Integer": 32, "java.lang.Long": 64} {
		kind, parser := "int", ".parseInt"
		if bits == 64 {
			kind, parser = "long", ".parseLong"
		}
		parse := func(c call) any { return try(scalar.ParseWhole(c.text(0), c.wholeOr(1, 10), bits)) }
		cut := func(c call) any {
			if !parameters[kind](c.arg(0)) {
				return fmt.Errorf("%s does not fit Java's %s", c.text(0), kind)
			}
			return c.whole(0)
		}
		all[class+"(text)"], all[class+"(number)"] = parse, cut
		all[class+".valueOf(text)(String,int)"], all[class+".valueOf(number)"] = parse, cut
		all[class+parser+"(String)(String,int)"] = parse
		all[class+".toString("+kind+")("+kind+",int)"] = func(c call) any {
			radix := c.wholeOr(1, 10)
			if radix < 2 || radix > 36 {
				radix = 10
			}
			return javaString(strconv.FormatInt(c.whole(0), int(radix)))
		}
		all[class+".toHexString("+kind+")"] = func(c call) any {
			return javaString(strconv.FormatUint(uint64(c.whole(0))&(math.MaxUint64>>(64-bits)), 16))
		}
	}
	double := func(c call) any { return try(scalar.ParseDouble(c.text(0))) }
	boolean := func(c call) any { return scalar.EqualIgnoringCase(c.text(0), "true") }
	for _, maker := range []string{"", ".valueOf"} {
		all["java.lang.Double"+maker+"(text)"] = double
		all["java.lang.Double"+maker+"(number)"] = func(c call) any { return c.number(0) }
		all["java.lang.Boolean"+maker+"(text)(boolean)(null)"] = boolean
	}
	all["java.lang.Double.parseDouble(String)"], all["java.lang.Boolean.parseBoolean(Object)"] = double, boolean
	return all
}

func mathFunctions() map[string]native {
	all := map[string]native{
		"java.lang.Math.abs(double)":           func(c call) any { return math.Abs(c.number(0)) },
		"java.lang.Math.round(double)":         func(c call) any { return scalar.RoundToLong(c.number(0)) },
		"java.lang.Math.max(double,double)":    func(c call) any { return max(c.number(0), c.number(1)) },
		"java.lang.Math.min(double,double)":    func(c call) any { return min(c.number(0), c.number(1)) },
		"java.lang.Math.pow(double,double)":    func(c call) any { return scalar.Pow(c.number(0), c.number(1)) },
		"java.lang.Math.random()":              func(call) any { return rand.Float64() },
		"java.lang.System.currentTimeMillis()": func(call) any { return time.Now().UnixMilli() },
	}
	for name, f := range scalar.MathFunctions() {
		all["java.lang.Math."+name+"(double)"] = func(c call) any { return f(c.number(0)) }
	}
	return all
}

func textFunctionsOfJava() map[string]native {
	const codec = "org.apache.commons.codec.binary.Base64."
	text := func(c call) any { return javaString(c.textOr(0, "")) }
	return map[string]native{
		"java.lang.String()(text)(number)(boolean)(Date)": text,
		"java.lang.String(byte[])(byte[],text)":           func(c call) any { return javaString(c.decode(c.bytes(0), 1)) },
		"java.lang.String.valueOf(String)": func(c call) any {
			switch {
			case goja.IsNumber(c.arg(0)): // Rhino passes a number as a double, but a field as the object that it is
				return javaString(javaText(value.Number, c.number(0)))
			case isArray(c.arg(0)):
				return errors.New("valueOf of an array is not supported; use its join")
			}
			return text(c)
		},
		"java.util.UUID.randomUUID()":        func(call) any { return javaString(uuid.NewString()) },
		codec + "encodeBase64(byte[])":       func(c call) any { return byteArray(base64.StdEncoding.AppendEncode(nil, c.bytes(0))) },
		codec + "encodeBase64String(byte[])": func(c call) any { return javaString(base64.StdEncoding.EncodeToString(c.bytes(0))) },
		codec + "decodeBase64(byte[])(text)": decodeBase64,

		"java.lang.System.getProperty(String)(String,Object)": func(c call) any { return asJava(c.variable(c.text(0), c.orNull(1))) },
		"java.net.URLEncoder.encode(String)(String,String)":   encodeURL,
		"java.net.URLDecoder.decode(String)(String,String)":   decodeURL,
		"java.text.Normalizer.normalize(text,Form)": func(c call) any {
			return javaString(normalForms[unwrap(c.arg(1)).(normalForm)].String(c.text(0)))
		},
	}
}

// normalForm is a java.text.Normalizer.Form.
type normalForm string

func (f normalForm) String() string           { return string(f) }
func (normalForm) methods() map[string]native { return nil }

var normalForms = map[normalForm]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

// asciiEncoding reads an argument that names an encoding in which ASCII stands for itself, as URLs need.
func (c call) asciiEncoding(i int) encoding.Encoding {
	named, err := files.Encoding(c.textOr(i, "UTF-8"))
	c.throw(err)
	if letter, _ := named.NewEncoder().String("a"); letter != "a" {
		c.throw(fmt.Errorf("a URL in %s is not supported; use UTF-8", c.text(i)))
	}
	return named
}

func encodeURL(c call) any {
	encoded, err := c.asciiEncoding(1).NewEncoder().String(c.text(0))
	c.throw(err)
	return javaString(strings.ReplaceAll(c.edit(scalar.EscapeURL, encoded), "%20", "+"))
}

// escapedBytes matches the escapes that are decoded together, or a percent sign that starts none.
var escapedBytes = lazy.Regexp(`(?:%[[:xdigit:]]{2})+|[%+]`)

func decodeURL(c call) any {
	from := c.asciiEncoding(1)
	return javaString(escapedBytes().ReplaceAllStringFunc(c.text(0), func(escapes string) string {
		encoded, err := url.QueryUnescape(escapes)
		c.throw(err)
		text, err := from.NewDecoder().String(encoded)
		c.throw(err)
		return text
	}))
}

// decodeBase64 takes either alphabet, skips any other character, and ends at the first padding, as Apache's does.
func decodeBase64(c call) any {
	text, _, _ := strings.Cut(string(c.bytes(0)), "=")
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '-':
			return '+'
		case r == '_':
			return '/'
		case r == '+', r == '/', r >= '0' && r <= '9', r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z':
			return r
		}
		return -1
	}, text)
	if len(text)%4 == 1 { // six bits make no byte
		text = text[:len(text)-1]
	}
	data, err := base64.RawStdEncoding.DecodeString(text)
	return try(byteArray(data), err)
}

// isJavaPath reports whether a name is that of a member, or of a class or a package that holds one.
func isJavaPath(name string) bool {
	for member := range javaMembers() {
		if strings.HasPrefix(member+".", name+".") {
			return true
		}
	}
	return false
}

// javaPath returns what a name stands for. A package or a class finds its members when they are asked for.
func (r *runtime) javaPath(name string) goja.Value {
	member := javaMembers()[name]
	forms, isFunction := member.(overloads)
	if member != nil && !isFunction {
		return r.toJS(member)
	} else if !isJavaPath(name) {
		r.throw(fmt.Errorf("%s is not supported", name))
	}
	members := r.vm.NewDynamicObject(&javaScope{r: r, name: name, known: map[string]goja.Value{}})
	if !isFunction {
		return members
	}
	f := native(forms.call)
	function := r.toJS(f).(*goja.Object)
	if last := name[strings.LastIndexByte(name, '.')+1]; last < 'a' { // a class, which works with or without new
		function = r.vm.ToValue(func(c goja.ConstructorCall) *goja.Object {
			return r.toJS(f(call{r, nil, c.Arguments})).ToObject(r.vm)
		}).(*goja.Object)
		_ = function.SetPrototype(members) // a new object takes any
	}
	return function
}

type javaScope struct {
	wrapper
	r     *runtime
	name  string
	known map[string]goja.Value
}

func (s *javaScope) Get(key string) goja.Value {
	if s.known[key] == nil {
		s.known[key] = s.r.javaPath(s.name + "." + key)
	}
	return s.known[key]
}

// asJava gives a value as a Java method would return it.
func asJava(v any) any {
	if text, ok := v.(string); ok {
		return javaString(text)
	}
	return v
}

// byteArray makes Java's byte[], whose bytes have a sign.
func byteArray(data []byte) []any {
	array := make([]any, len(data))
	for i, b := range data {
		array[i] = int8(b)
	}
	return array
}

func isArray(v goja.Value) bool {
	object, ok := v.(*goja.Object)
	return ok && object.ClassName() == "Array"
}

func (c call) bytes(i int) []byte { return c.bytesOf(c.arg(i)) }

func (r *runtime) bytesOf(v goja.Value) (data []byte) {
	if !isArray(v) {
		return []byte(v.String())
	}
	r.vm.ForOf(v, func(b goja.Value) bool {
		data = append(data, byte(b.ToInteger()))
		return true
	})
	return data
}
